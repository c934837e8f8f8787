include { options } from '../workflow/shell'

process SIMULATE_SCENARIO {
    label 'threaded'

    input:
    val scenario
    val seed
    val code

    output:
    path 'simulations'

    script:
    """
    armscan simulate --outdir simulations ${options(scenario: scenario, seed: seed, threads: task.cpus)}
    """

    stub:
    """
    mkdir simulations
    """
}
