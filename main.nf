#!/usr/bin/env nextflow

include { CHECK } from './modules/check'
include { DEMO } from './modules/demo'
include { REPORT } from './modules/report'
include { GENOTYPES } from './workflow/genotypes'
include { INVERSIONS } from './workflow/inversions'
include { SWEEPS } from './workflow/sweeps'
include { variantFiles ; optionalFile ; demographyOf } from './workflow/inputs'
include { readParameters ; helpText ; recordedOptions } from './workflow/parameters'
include { obstacle ; publish ; writeRunInfo } from './workflow/publish'

workflow {
    def schema = new groovy.json.JsonSlurper().parseText(projectDir.resolve('nextflow_schema.json').text)
    if (params.help.toString() != 'false') {
        log.info(helpText(schema))
        return null
    }
    def given = readParameters(params, schema, args, workflow.commandLine)
    def vcfs = given.demo ? [] : variantFiles(given.input)
    def files = ['samples', 'arms', 'mask', 'callable', 'ancestral', 'genes', 'geneticMap', 'model']
        .collectEntries { name -> [name, optionalFile(given[name])] }
    def demography = demographyOf(given.demography)
    def outdir = file(given.outdir, glob: false)
    def refusal = obstacle(outdir, null)
    if (refusal) {
        error(refusal)
    }

    // Imported code is not part of a task's cache key, so every task takes what CHECK found as an input.
    def sources = projectDir.resolve('python/armscan')
    def code = CHECK(sources, files.model, given.only ?: '', given.device).map { report ->
        def found = new groovy.json.JsonSlurper().parseText(report.text)
        if (!found.matches_sources) {
            log.warn('Tasks run an armscan that differs from this workflow\'s. Rebuild the image, or reinstall.')
        }
        writeRunInfo(outdir, given, found.versions + [nextflow: nextflow.version.toString(), digest: found.digest])
        "${found.digest} ${found.versions}".toString()
    }

    def inputs = given.demo ? DEMO(code) : channel.value(vcfs)
    def cohort = [files.samples, files.arms, files.mask, files.callable, files.ancestral]
    def store = GENOTYPES(inputs, cohort, given.ingestChunk, code)
    def inversions = INVERSIONS(store, given.region, given.seed, code)
    def fit = channel.value([])
    def scans = channel.value([])
    if (given.only != 'inversions') {
        SWEEPS(store, inversions, demography, files.geneticMap, files.model, given.subMap('network', 'device', 'seed'), code)
        fit = SWEEPS.out.fit
        scans = SWEEPS.out.scans
    }

    REPORT(store, inversions, fit, scans, files.genes, recordedOptions(given, vcfs), code).subscribe { results, summary ->
        def lateRefusal = obstacle(outdir, results)
        if (lateRefusal) {
            error(lateRefusal)
        }
        publish(results, outdir)
        log.info(summary.text.replaceFirst(/(?m)^Report: .*\s*\z/, '') + "Report: ${outdir.resolve('report.html').toUriString()}")
    }
}
