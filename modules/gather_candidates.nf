include { options ; stageOptions } from '../workflow/shell'

process GATHER_CANDIDATES {
    label 'threaded'

    input:
    path store
    path parts
    tuple val(settings), path(side, stageAs: 'option?/*')
    val code

    output:
    path 'inversions'

    script:
    """
    armscan inversions ${store} --outdir inversions ${stageOptions(settings, side)} ${options(gather: parts, threads: task.cpus)}
    """

    stub:
    """
    mkdir inversions
    """
}
