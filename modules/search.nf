include { options } from '../workflow/shell'

process SEARCH {
    tag "part ${part + 1} of ${parts}"
    label 'serial'
    label 'accelerated'

    input:
    val part
    val parts
    path simulations, stageAs: 'simulations'
    val settings
    val code

    output:
    tuple val(part), path("part${part}")

    script:
    """
    armscan search simulations --outdir part${part} --part ${part} ${parts} ${options(settings)}
    """

    stub:
    """
    mkdir part${part}
    """
}
