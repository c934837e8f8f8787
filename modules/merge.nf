include { options ; words } from '../workflow/shell'

process MERGE {
    label 'serial'

    input:
    path parts, arity: '1..*'
    tuple path(samples, stageAs: 'samples/*'), path(arms, stageAs: 'arms/*'), path(mask, stageAs: 'mask/*'), path(usable, stageAs: 'callable/*'), path(ancestral, stageAs: 'ancestral/*')
    val code

    output:
    path 'store'

    script:
    """
    armscan merge ${words(parts)} --outdir store \\
        ${options(samples: samples, arms: arms, mask: mask, callable: usable, ancestral: ancestral)}
    """

    stub:
    """
    mkdir store
    echo '{"batches": 2}' > store/batches.json
    """
}
