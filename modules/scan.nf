include { options ; stageOptions } from '../workflow/shell'

// Scans one population, or several in turn from one copy of the store.
process SCAN {
    tag "${populations.join(', ')}"
    label 'threaded'
    label 'accelerated'

    input:
    tuple val(indices), val(populations), path(models, stageAs: 'model?/*', arity: '1..*')
    path store
    path fit
    tuple val(settings), path(side, stageAs: 'option?/*')
    val code

    output:
    tuple val(indices), path('*.scan', arity: '1..*')

    script:
    def shared = "--fit ${fit} ${stageOptions(settings, side)} ${options(threads: task.cpus)}"
    [populations, models]
        .transpose()
        .collect { population, model -> "armscan scan ${store} ${model} --outdir ${population}.scan --population ${population} ${shared}" }
        .join('\n')

    stub:
    """
    mkdir ${populations.collect { population -> population + '.scan' }.join(' ')}
    """
}
