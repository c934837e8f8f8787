include { SIMULATE_SCENARIO } from '../modules/simulate_scenario'
include { SEARCH } from '../modules/search'
include { RANK } from '../modules/rank'

// The FAST-NN paper's grid of models, on a scenario or on a folder of simulations.
workflow ARCHITECTURES {
    take:
    scenario
    folder
    parts
    settings
    code

    main:
    simulations = scenario ? SIMULATE_SCENARIO(scenario, settings.seed, code) : channel.value(folder)
    tried = SEARCH(channel.fromList((0..<parts).toList()), parts, simulations, settings, code)
        .toSortedList { a, b -> a[0] <=> b[0] }
        .map { rows -> rows.collect { row -> row[1] } }
    ranked = RANK(tried, code)

    emit:
    ranked
}
