include { options ; stageOptions ; words } from '../workflow/shell'

process INGEST {
    label 'threaded'

    input:
    path vcfs, stageAs: 'input?/*', arity: '1..*'
    tuple val(settings), path(side, stageAs: 'option?/*')
    val code

    output:
    path 'store'

    script:
    """
    armscan ingest ${words(vcfs)} --outdir store \\
        ${stageOptions(settings, side)} ${options(threads: task.cpus)}
    """

    stub:
    """
    mkdir store
    echo '{"batches": 2}' > store/batches.json
    """
}
