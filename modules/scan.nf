include { options } from '../workflow/shell'

process SCAN {
    tag "${population}"
    label 'threaded'
    label 'accelerated'

    input:
    tuple val(index), val(population), path(model)
    path store
    path fit
    val device
    val seed
    val code

    output:
    tuple val(index), path("${population}.scan")

    script:
    """
    armscan scan ${store} ${model} --outdir ${population}.scan --fit ${fit} \\
        ${options(population: population, device: device, seed: seed, threads: task.cpus)}
    """

    stub:
    """
    mkdir ${population}.scan
    """
}
