include { options ; stageOptions ; word } from '../workflow/shell'

// Without a model, the one that comes with armscan is calibrated.
process CALIBRATE {
    tag "${population}"
    label 'threaded'
    label 'accelerated'

    input:
    tuple val(population), path(model, stageAs: 'model/*')
    path fit
    tuple val(settings), path(side, stageAs: 'option?/*')
    val code

    output:
    tuple val(population), path('calibrated/model.onnx')

    script:
    """
    armscan calibrate ${word(model ?: 'shipped')} ${fit} --outdir calibrated \\
        ${stageOptions(settings, side)} ${options(population: population, threads: task.cpus)}
    """

    stub:
    """
    mkdir calibrated
    touch calibrated/model.onnx
    """
}
