// Results reach --outdir by the rule and the manifest of python/armscan/core/outputs.py: only files that
// armscan wrote, and that nobody has edited, are replaced. publishDir can only overwrite all or keep
// stale results, and --outdir may be a bucket that only Nextflow can reach.

def manifestOf(folder) {
    folder.resolve('.armscan-files.json')
}

def listedFiles(folder) {
    try {
        def listed = new groovy.json.JsonSlurper().parseText(manifestOf(folder).getText('UTF-8'))
        return listed instanceof Map ? listed : [:]
    }
    catch (Exception _unreadable) {
        return [:]
    }
}

def signature(path) {
    def crc = new java.util.zip.CRC32()
    path.withInputStream { stream ->
        new java.util.zip.CheckedInputStream(stream, crc).transferTo(java.io.OutputStream.nullOutputStream())
    }
    [path.size(), crc.value]
}

def isInside(path, folder) {
    path.scheme == 'file' ? path.toRealPath().startsWith(folder.toRealPath()) : path.normalize().startsWith(folder)
}

def presentFiles(outdir) {
    listedFiles(outdir).findAll { name, _written -> outdir.resolve(name).isFile() && isInside(outdir.resolve(name), outdir) }
}

def ownFiles(outdir) {
    presentFiles(outdir).findAll { name, written -> signature(outdir.resolve(name)) == written }
}

def isSameFile(one, other) {
    one.scheme == 'file' && other.scheme == 'file' ? one.toRealPath() == other.toRealPath() : one.normalize() == other.normalize()
}

// Those of `names` in `outdir` that are among the files `paths`.
def namesOf(paths, names, outdir) {
    names.findAll { name -> outdir.resolve(name).exists() && paths.any { path -> isSameFile(path, outdir.resolve(name)) } }
}

def isThere(path) {
    path.exists() || (path.scheme == 'file' && path.isLink())
}

// The files that are checked for before any work.
def expectedFiles(searching) {
    def usual = ['call_genes.tsv', 'samples.tsv', 'windows.tsv.gz', 'sweeps.tsv', 'sweep_candidates.tsv', 'sweeps.bed', 'inversions.tsv', 'karyotypes.tsv', 'inversions.bed', 'summary.json', 'report.html', 'figures/genome.svg', 'figures/genome.png', 'figures/pca.svg', 'figures/pca.png', 'inversions/inversions.json']
    searching ? ['search.tsv'] : usual
}

// Why a run that reads `inputs` must not start, or null. A `model` in `outdir` is no reason, since it stays there.
def earlyObstacle(outdir, names, inputs, model) {
    def listed = presentFiles(outdir).keySet()
    def lost = namesOf(inputs, listed, outdir)
    // Which figures a run writes is known only at its end, so any result that was edited counts as in the way.
    def edited = listed - ownFiles(outdir).keySet() - namesOf(model, listed, outdir)
    obstacle(outdir, names + edited) ?: (lost ? "${outdir.resolve(lost.first())} is an input, and this run would replace or remove it. Copy it elsewhere, or choose another --outdir." : null)
}

// Why files of these names cannot go to `outdir`, or null.
def obstacle(outdir, names) {
    if (outdir.isFile()) {
        return "${outdir} is a file, not a folder. Choose another --outdir."
    }
    def own = ownFiles(outdir).keySet()
    if (own && own.disjoint(names)) {
        return "${outdir} holds the files of another armscan command. Choose another --outdir."
    }
    def blocked = names.findResult { name ->
        def parts = name.tokenize('/')
        def folders = (1..<parts.size()).collect { depth -> outdir.resolve(parts.take(depth).join('/')) }
        !own.contains(name) && isThere(outdir.resolve(name))
            ? outdir.resolve(name)
            : folders.find { folder -> isThere(folder) && !folder.isDirectory() }
    }
    blocked == null
        ? null
        : "${blocked} is in the way, and armscan did not write it, or it has been edited since. Move it, or choose another --outdir, and add -resume."
}

// Copies `results` to `outdir`, and leaves the file `model` as it is. Returns why it could not, or null.
def publish(results, outdir, model) {
    def own = ownFiles(outdir)
    def kept = namesOf(model, own.keySet() + listedFiles(results).keySet(), outdir)
    def written = listedFiles(results).findAll { name, _signature -> !kept.contains(name) }
    def refusal = obstacle(outdir, written.keySet())
    if (refusal) {
        return refusal
    }
    // The name is fixed, so that whatever a killed run left here is removed.
    def scratch = outdir.resolve('.armscan-publishing')
    scratch.deleteDir()
    written.each { name, _signature -> results.resolve(name).copyTo(madeRoom(scratch.resolve(name))) }
    madeRoom(manifestOf(scratch)).setText(groovy.json.JsonOutput.toJson(written + own.subMap(kept)), 'UTF-8')
    (own.keySet() - kept).each { name -> outdir.resolve(name).delete() }
    ([manifestOf(scratch).name] + written.keySet()).each { name -> scratch.resolve(name).moveTo(madeRoom(outdir.resolve(name))) }
    scratch.deleteDir()
    null
}

def madeRoom(path) {
    path.parent.mkdirs()
    path
}

// Each run's files carry its start time, so none replaces another's.
def writeRunInfo(outdir, given, versions) {
    def parameters = given
        .findAll { name, value -> value != null && value != [] && !(name in ['help', 'infoSuffix']) }
        .collectEntries { name, value -> [name, value instanceof String ? withoutSecrets(value) : value] }
    [parameters: parameters, versions: versions].each { name, content ->
        def path = madeRoom(outdir.resolve("pipeline_info/${name}_${given.infoSuffix}.json"))
        if (!isThere(path)) {
            path.text = groovy.json.JsonOutput.prettyPrint(groovy.json.JsonOutput.toJson(content)) + '\n'
        }
    }
}

// Results get shared, and a URL may hold a password or a signed token.
def withoutSecrets(text) {
    text ==~ /(?i)(https?|ftp):.*/ ? text.replaceFirst('//[^/]*@', '//').replaceFirst(/\?.*/, '') : text
}
