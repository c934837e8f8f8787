include { FIT } from '../modules/fit'
include { SIMULATE } from '../modules/simulate'
include { TRAIN } from '../modules/train'
include { EXPORT } from '../modules/export'
include { CALIBRATE } from '../modules/calibrate'
include { SCAN } from '../modules/scan'

// The fit plans the rest: the shards of each model, if any is to be trained, and the populations.
workflow SWEEPS {
    take:
    store
    inversions
    model
    trains
    settings
    split
    code

    main:
    fit = FIT(store, inversions, settings.fit, code)
    plans = fit.map { folder -> new groovy.json.JsonSlurper().parseText(folder.resolve('plan.json').text) }
    populations = plans.flatMap { plan ->
        plan.populations.withIndex().collect { population, index -> [population['null'], index, population.id] }
    }
    // Populations that are much alike are scanned with the calibration of the first of them.
    lenders = plans.flatMap { plan ->
        plan.populations.findAll { population -> population['null'] == population.id }.collect { population -> [population.model, population.id] }
    }

    shards = plans.flatMap { plan ->
        (trains ? plan.models : []).collectMany { planned ->
            (0..<planned.shards).collect { shard -> [planned.id, planned.shards, shard] }
        }
    }
    simulations = SIMULATE(shards, fit, settings.simulate, code)
        .map { id, count, shard, folder -> [groupKey(id, count), [shard, folder]] }
        .groupTuple()
        .map { id, rows -> [id.toString(), rows.toSorted { row -> row[0] }.collect { row -> row[1] }] }
    trained = EXPORT(TRAIN(simulations, settings.train, code), code)

    paired = trains ? lenders.combine(trained, by: 0) : lenders.map { row -> row + [model] }
    nulls = CALIBRATE(paired.map { row -> row.tail() }, fit, settings.calibrate, code)
    calibrated = populations.combine(nulls, by: 0).map { row -> row.tail() }
    together = split ? calibrated.map { row -> [row] } : calibrated.toSortedList { a, b -> a[0] <=> b[0] }
    grouped = together.filter { rows -> rows.size() > 0 }.map { rows -> rows.transpose() }
    scans = SCAN(grouped, store, fit, settings.scan, code)
        .toSortedList { a, b -> a[0][0] <=> b[0][0] }
        .map { rows -> rows.collectMany { row -> row[1] } }

    emit:
    fit
    scans
}
