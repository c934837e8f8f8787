include { options ; word } from '../workflow/shell'

process CALIBRATE {
    tag "${population}"
    label 'threaded'
    label 'accelerated'

    input:
    tuple val(index), val(population), path(model, stageAs: 'model/*')
    path fit
    val device
    val seed
    val code

    output:
    tuple val(index), val(population), path('calibrated/model.onnx')

    script:
    """
    armscan calibrate ${word(model)} ${fit} --outdir calibrated \\
        ${options(population: population, device: device, seed: seed, threads: task.cpus)}
    """

    stub:
    """
    mkdir calibrated
    touch calibrated/model.onnx
    """
}
