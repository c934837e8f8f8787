process EXPORT {
    tag "${model}"
    label 'small'

    input:
    tuple val(model), path(trained)
    val code

    output:
    tuple val(model), path('exported/model.onnx')

    script:
    """
    armscan export ${trained} --outdir exported
    """

    stub:
    """
    mkdir exported
    touch exported/model.onnx
    """
}
