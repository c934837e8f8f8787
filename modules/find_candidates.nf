include { options } from '../workflow/shell'

process FIND_CANDIDATES {
    tag "batch ${batch}"
    label 'serial'

    input:
    val batch
    path store
    val regions
    val seed
    val code

    output:
    tuple val(batch), path("batch${batch}")

    script:
    """
    armscan inversions ${store} --outdir batch${batch} ${options(batch: batch, region: regions, seed: seed, threads: task.cpus)}
    """

    stub:
    """
    mkdir batch${batch}
    """
}
