include { options } from '../workflow/shell'

process FIT {
    label 'threaded'

    input:
    path store
    path inversions
    tuple path(demes, stageAs: 'demography/*'), val(catalogued)
    path map, stageAs: 'map/*'
    val seed
    val code

    output:
    path 'fit'

    script:
    """
    armscan fit ${store} --outdir fit --inversions ${inversions} \\
        ${options(demography: catalogued ?: demes, 'genetic-map': map, seed: seed, threads: task.cpus)}
    """

    stub:
    """
    mkdir fit
    echo '{"models": [{"id": "m1", "shards": 2}],
        "populations": [{"id": "p1", "model": "m1"}, {"id": "p2", "model": "m1"}]}' > fit/plan.json
    """
}
