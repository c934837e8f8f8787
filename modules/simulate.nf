include { options ; stageOptions } from '../workflow/shell'

process SIMULATE {
    tag "${model}, shard ${shard}"
    label 'small'

    input:
    tuple val(model), val(shards), val(shard)
    path fit
    tuple val(settings), path(side, stageAs: 'option?/*')
    val code

    output:
    tuple val(model), val(shards), val(shard), path("shard${shard}")

    script:
    """
    armscan simulate ${fit} --outdir shard${shard} \\
        ${stageOptions(settings, side)} ${options(model: model, shard: shard, threads: task.cpus)}
    """

    stub:
    """
    mkdir shard${shard}
    """
}
