include { options ; stageOptions } from '../workflow/shell'

process SCAN {
    tag "${population}"
    label 'threaded'
    label 'accelerated'

    input:
    tuple val(index), val(population), path(model)
    path store
    path fit
    tuple val(settings), path(side, stageAs: 'option?/*')
    val code

    output:
    tuple val(index), path("${population}.scan")

    script:
    """
    armscan scan ${store} ${model} --outdir ${population}.scan --fit ${fit} \\
        ${stageOptions(settings, side)} ${options(population: population, threads: task.cpus)}
    """

    stub:
    """
    mkdir ${population}.scan
    """
}
