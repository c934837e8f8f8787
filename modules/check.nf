include { stageOptions } from '../workflow/shell'

// Runs every time, where the tasks run: names a missing extra or GPU before any work.
process CHECK {
    label 'small'
    label 'accelerated'
    cache false

    input:
    path sources, stageAs: 'sources'
    tuple val(settings), path(side, stageAs: 'option?/*')

    output:
    path 'installation.json'

    script:
    """
    armscan check --sources sources ${stageOptions(settings, side)} > installation.json
    """

    stub:
    """
    echo '{"versions": {}, "digest": "stub", "matches_sources": true}' > installation.json
    """
}
