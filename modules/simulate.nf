include { options } from '../workflow/shell'

process SIMULATE {
    tag "${model}, shard ${shard}"
    label 'small'

    input:
    tuple val(model), val(shards), val(shard)
    path fit
    val network
    val seed
    val code

    output:
    tuple val(model), val(shards), val(shard), path("shard${shard}")

    script:
    """
    armscan simulate ${fit} --outdir shard${shard} \\
        ${options(model: model, shard: shard, network: network, seed: seed, threads: task.cpus)}
    """

    stub:
    """
    mkdir shard${shard}
    """
}
