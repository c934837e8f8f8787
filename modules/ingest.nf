include { options ; words } from '../workflow/shell'

process INGEST {
    label 'threaded'

    input:
    path vcfs, stageAs: 'input?/*', arity: '1..*'
    tuple path(samples, stageAs: 'samples/*'), path(arms, stageAs: 'arms/*'), path(mask, stageAs: 'mask/*'), path(usable, stageAs: 'callable/*'), path(ancestral, stageAs: 'ancestral/*')
    val code

    output:
    path 'store'

    script:
    """
    armscan ingest ${words(vcfs)} --outdir store \\
        ${options(samples: samples, arms: arms, mask: mask, callable: usable, ancestral: ancestral, threads: task.cpus)}
    """

    stub:
    """
    mkdir store
    echo '{"batches": 2}' > store/batches.json
    """
}
