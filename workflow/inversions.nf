include { FIND_CANDIDATES } from '../modules/find_candidates'
include { GATHER_CANDIDATES } from '../modules/gather_candidates'

// Candidates in each batch of arms, then one judgement of them all. Given no batches, that task also searches.
workflow INVERSIONS {
    take:
    store
    settings
    split
    code

    main:
    batches = store.flatMap { folder ->
        def count = new groovy.json.JsonSlurper().parseText(folder.resolve('batches.json').text).batches
        split && count > 1 ? (0..<count).toList() : []
    }
    parts = FIND_CANDIDATES(batches, store, settings, code)
        .toSortedList { a, b -> a[0] <=> b[0] }
        .map { rows -> rows.collect { row -> row[1] } }
    inversions = GATHER_CANDIDATES(store, parts, settings, code)

    emit:
    inversions
}
