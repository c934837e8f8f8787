include { options ; words } from '../workflow/shell'

process TRAIN {
    tag "${model}"
    label 'serial'
    label 'accelerated'

    input:
    tuple val(model), path(simulations, arity: '1..*')
    val settings
    val code

    output:
    tuple val(model), path('trained')

    script:
    """
    armscan train ${words(simulations)} --outdir trained ${options(settings + [threads: task.cpus])}
    """

    stub:
    """
    mkdir trained
    """
}
