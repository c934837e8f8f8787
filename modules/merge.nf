include { stageOptions ; words } from '../workflow/shell'

process MERGE {
    label 'serial'

    input:
    path parts, arity: '1..*'
    tuple val(settings), path(side, stageAs: 'option?/*')
    val code

    output:
    path 'store'

    script:
    """
    armscan merge ${words(parts)} --outdir store \\
        ${stageOptions(settings, side)}
    """

    stub:
    """
    mkdir store
    echo '{"batches": 2}' > store/batches.json
    """
}
