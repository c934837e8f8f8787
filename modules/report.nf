include { options ; stageOptions ; word } from '../workflow/shell'

process REPORT {
    label 'threaded'

    input:
    path store
    path inversions
    path fit
    path scans
    tuple val(settings), path(side, stageAs: 'option?/*')
    val recorded
    val code

    output:
    tuple path('results'), path('summary.txt')

    script:
    """
    printf '%s' ${word(groovy.json.JsonOutput.toJson(recorded))} > options.json
    armscan report ${store} --outdir results --inversions ${inversions} --options options.json \\
        ${stageOptions(settings, side)} ${options(fit: fit, scan: scans, threads: task.cpus)} > summary.txt
    """

    stub:
    """
    mkdir results
    touch results/report.html summary.txt
    echo '{"report.html": [0, 0]}' > results/.armscan-files.json
    """
}
