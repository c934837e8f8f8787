include { FIND_CANDIDATES } from '../modules/find_candidates'
include { GATHER_CANDIDATES } from '../modules/gather_candidates'

// Candidates in each batch of arms, then one judgement of them all.
workflow INVERSIONS {
    take:
    store
    settings
    code

    main:
    batches = store.flatMap { folder ->
        (0..<new groovy.json.JsonSlurper().parseText(folder.resolve('batches.json').text).batches).toList()
    }
    parts = FIND_CANDIDATES(batches, store, settings, code)
        .toSortedList { a, b -> a[0] <=> b[0] }
        .map { rows -> rows.collect { row -> row[1] } }
    inversions = GATHER_CANDIDATES(store, parts, settings, code)

    emit:
    inversions
}
