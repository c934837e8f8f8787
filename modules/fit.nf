include { options ; stageOptions } from '../workflow/shell'

process FIT {
    label 'threaded'

    input:
    path store
    path inversions
    tuple val(settings), path(side, stageAs: 'option?/*')
    val code

    output:
    path 'fit'

    script:
    """
    armscan fit ${store} --outdir fit --inversions ${inversions} \\
        ${stageOptions(settings, side)} ${options(threads: task.cpus)}
    """

    stub:
    """
    mkdir fit
    echo '{"models": [{"id": "m1", "shards": 2}],
        "populations": [{"id": "p1", "model": "m1", "null": "p1"}, {"id": "p2", "model": "m1", "null": "p2"},
            {"id": "p3", "model": "m1", "null": "p1"}]}' > fit/plan.json
    """
}
