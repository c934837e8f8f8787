include { options ; stageOptions ; words } from '../workflow/shell'

process TRAIN {
    tag "${model}"
    label 'serial'
    label 'accelerated'

    input:
    tuple val(model), path(simulations, arity: '1..*')
    tuple val(settings), path(side, stageAs: 'option?/*')
    val code

    output:
    tuple val(model), path('trained')

    script:
    """
    armscan train ${words(simulations)} --outdir trained ${stageOptions(settings, side)} ${options(threads: task.cpus)}
    """

    stub:
    """
    mkdir trained
    """
}
