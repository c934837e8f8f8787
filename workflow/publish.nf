// Results reach --outdir by the rule and the manifest of python/armscan/outputs.py: only files that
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
    path.withInputStream { stream -> crc.update(stream.readNBytes(16 * 1024 * 1024)) }
    [path.size(), crc.value]
}

def isInside(path, folder) {
    path.scheme == 'file' ? path.toRealPath().startsWith(folder.toRealPath()) : path.normalize().startsWith(folder)
}

def ownFiles(outdir) {
    listedFiles(outdir)
        .findAll { name, written ->
            def path = outdir.resolve(name)
            path.isFile() && isInside(path, outdir) && signature(path) == written
        }
        .keySet()
}

def isThere(path) {
    path.exists() || (path.scheme == 'file' && path.isLink())
}

// The files that are checked for before any work.
def expectedFiles(searching) {
    def usual = ['call_genes.tsv', 'sweeps.tsv', 'sweeps.bed', 'inversions.tsv', 'karyotypes.tsv', 'inversions.bed', 'summary.json', 'report.html']
    searching ? ['search.tsv'] : usual
}

// Why files of these names cannot go to `outdir`, or null.
def obstacle(outdir, names) {
    if (outdir.isFile()) {
        return "${outdir} is a file, not a folder. Choose another --outdir."
    }
    def own = ownFiles(outdir)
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

def publish(results, outdir) {
    def names = [manifestOf(results).name] + listedFiles(results).keySet()
    def scratch = outdir.resolve(".armscan-partial-${java.util.UUID.randomUUID()}")
    names.each { name -> results.resolve(name).copyTo(madeRoom(scratch.resolve(name))) }
    ownFiles(outdir).each { name -> outdir.resolve(name).delete() }
    names.each { name -> scratch.resolve(name).moveTo(madeRoom(outdir.resolve(name))) }
    scratch.deleteDir()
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
