include { options } from '../workflow/shell'

// Runs every time, where the tasks run: names a missing extra or GPU before any work.
process CHECK {
    label 'small'
    label 'accelerated'
    cache false

    input:
    path sources, stageAs: 'sources'
    path model, stageAs: 'model/*'
    val only
    val device

    output:
    path 'installation.json'

    script:
    """
    armscan check --sources sources ${options(only: only, model: model, device: device)} > installation.json
    """

    stub:
    """
    echo '{"versions": {}, "digest": "stub", "matches_sources": true}' > installation.json
    """
}
