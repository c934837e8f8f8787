include { options } from '../workflow/shell'

process SIMULATE {
    tag "${model}, shard ${shard}"
    label 'small'

    input:
    tuple val(model), val(shards), val(shard)
    path fit
    val seed
    val code

    output:
    tuple val(model), val(shards), val(shard), path("shard${shard}")

    script:
    """
    armscan simulate ${fit} --outdir shard${shard} \\
        ${options(model: model, shard: shard, seed: seed, threads: task.cpus)}
    """

    stub:
    """
    mkdir shard${shard}
    """
}
