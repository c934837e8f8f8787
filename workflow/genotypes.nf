include { INGEST } from '../modules/ingest'
include { INGEST_PART } from '../modules/ingest_part'
include { MERGE } from '../modules/merge'
include { plinkTables } from './inputs'

// Variant files to one store: in one task, or in one for every `megabytes` of each file. Unless it
// `cuts` files, each is one task, which reads all that it is given.
// A PLINK file always gets tasks of its own, so that its tables are staged beside it.
workflow GENOTYPES {
    take:
    inputs
    settings
    megabytes
    cuts
    code

    main:
    chunk = megabytes * 1000000
    sized = inputs.branch { vcfs ->
        whole: vcfs.sum { vcf -> vcf.size() } <= chunk && !vcfs.any { vcf -> plinkTables(vcf) }
        split: true
    }
    planned = sized.split.flatMap { vcfs ->
        vcfs.withIndex().collectMany { vcf, index ->
            def count = cuts ? Math.max(1, Math.ceil(vcf.size() / chunk) as int) : 1
            (0..<count).collect { part -> [index, part, count, vcf, plinkTables(vcf)] }
        }
    }
    parts = INGEST_PART(planned, settings.part, code)
        .toSortedList { a, b -> a[0] <=> b[0] ?: a[1] <=> b[1] }
        .filter { rows -> rows.size() > 0 }
        .map { rows -> rows.collect { row -> row[2] } }
    store = INGEST(sized.whole, settings.ingest, code).mix(MERGE(parts, settings.merge, code)).first()

    emit:
    store
}
