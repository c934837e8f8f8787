include { options ; stageOptions } from '../workflow/shell'

process FIND_CANDIDATES {
    tag "batch ${batch}"
    label 'serial'

    input:
    val batch
    path store
    tuple val(settings), path(side, stageAs: 'option?/*')
    val code

    output:
    tuple val(batch), path("batch${batch}")

    script:
    """
    armscan inversions ${store} --outdir batch${batch} ${stageOptions(settings, side)} ${options(batch: batch, threads: task.cpus)}
    """

    stub:
    """
    mkdir batch${batch}
    """
}
