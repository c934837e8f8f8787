include { options } from '../workflow/shell'

process GATHER_CANDIDATES {
    label 'threaded'

    input:
    path store
    path parts
    val regions
    val seed
    val code

    output:
    path 'inversions'

    script:
    """
    armscan inversions ${store} --outdir inversions ${options(gather: parts, region: regions, seed: seed, threads: task.cpus)}
    """

    stub:
    """
    mkdir inversions
    """
}
