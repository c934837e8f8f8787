#!/usr/bin/env nextflow

include { CHECK } from './modules/check'
include { DEMO } from './modules/demo'
include { REPORT } from './modules/report'
include { GENOTYPES } from './workflow/genotypes'
include { INVERSIONS } from './workflow/inversions'
include { SWEEPS } from './workflow/sweeps'
include { ARCHITECTURES } from './workflow/search'
include { checkFolders ; variantFiles ; sideFiles ; searchOf } from './workflow/inputs'
include { readParameters ; helpText ; runOptions ; stageSettings ; recordedOptions } from './workflow/parameters'
include { earlyObstacle ; expectedFiles ; publish ; writeRunInfo } from './workflow/publish'

workflow {
    def schema = new groovy.json.JsonSlurper().parseText(projectDir.resolve('nextflow_schema.json').text)
    if (params.help.toString() != 'false') {
        log.info(helpText(schema))
        return null
    }
    def given = readParameters(params, schema, args, workflow.commandLine)
    checkFolders(workflow.workDir, projectDir)
    // Without a shared file system each task copies its inputs, so more tasks would only mean more copies.
    def copies = workflow.workDir.scheme != 'file' && !workflow.fusion?.enabled
    def cutsFiles = given.split == 'auto' ? !copies : given.split == 'yes'
    // Where tasks run one at a time, as conf/resources.config describes, more of them would only add start-ups.
    def local = (workflow.session.config.process?.executor ?: 'local') == 'local'
    def split = cutsFiles && !(given.split == 'auto' && local && (given.threads || Runtime.runtime.availableProcessors() <= 4))
    def vcfs = given.demo || given.search ? [] : variantFiles(given.input)
    def side = sideFiles(runOptions(schema), given)
    def settings = stageSettings(schema, given, side)
    def outdir = file(given.outdir, glob: false)
    def target = given.search ? outdir.resolve('search') : outdir
    def model = side.subMap('model').values().toList()
    def inputs = vcfs + side.findAll { name, _path -> name != 'model' }.values()
    def refusal = earlyObstacle(target, expectedFiles(given.search), inputs, model)
    if (refusal) {
        error(refusal)
    }

    // Imported code is not part of a task's cache key, so every task takes what CHECK found as an input.
    def code = CHECK(projectDir.resolve('python/armscan'), settings.check).map { report ->
        def found = new groovy.json.JsonSlurper().parseText(report.text)
        if (!found.matches_sources) {
            log.warn('Tasks run an armscan that differs from this workflow\'s. Rebuild the image, or reinstall.')
        }
        writeRunInfo(outdir, given, found.versions + [nextflow: nextflow.version.toString(), digest: found.digest])
        "${found.digest} ${found.versions}".toString()
    }

    def finished = null
    if (given.search) {
        def source = searchOf(given.search)
        def training = given.subMap('recipe', 'epochs', 'device', 'seed')
        finished = ARCHITECTURES(source[0], source[1], given.searchParts, training, code)
    }
    else {
        finished = CALLS(given, cutsFiles, split, vcfs, settings, model, recordedOptions(schema, given, side, vcfs), code)
    }

    finished.subscribe { results, summary ->
        def lateRefusal = publish(results, target, model)
        if (lateRefusal) {
            error(lateRefusal)
        }
        // The summary's last line names a file in the task's folder.
        log.info(summary.text.replaceFirst(/results\/(?=\S+\s*\z)/) { _folder -> target.toUriString() + '/' })
    }
}

workflow CALLS {
    take:
    given
    cutsFiles
    split
    vcfs
    settings
    model
    recorded
    code

    main:
    inputs = given.demo ? DEMO(code) : channel.value(vcfs)
    store = GENOTYPES(inputs, settings, given.ingestChunk, cutsFiles, code)
    inversions = INVERSIONS(store, settings.inversions, split, code)
    fit = channel.value([])
    scans = channel.value([])
    if (given.only != 'inversions') {
        SWEEPS(store, inversions, model, !model && (given.train || given.network == 'fast-nn'), settings, split, code)
        fit = SWEEPS.out.fit
        scans = SWEEPS.out.scans
    }
    reported = REPORT(store, inversions, fit, scans, settings.report, recorded, code)

    emit:
    reported
}
