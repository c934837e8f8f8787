// Checks and converts the parameters by nextflow_schema.json, which also gives --help its text.

def definitions(schema) {
    schema['$defs'].values().collectEntries { group -> group.properties }
}

// Nextflow 25.04 and later turn --genetic-map into geneticMap.
def flag(name) {
    '--' + name.replaceAll(/([a-z])([A-Z])/, '$1-$2').toLowerCase()
}

def helpText(schema) {
    def groups = schema['$defs'].values().collect { group ->
        def lines = group.properties.findAll { _name, rule -> !rule.hidden }.collect { name, rule ->
            def choices = rule['enum'] ? " One of: ${rule['enum'].join(', ')}." : ''
            def fallback = rule['default'] ? " Default: ${rule['default']}." : ''
            "  ${flag(name).padRight(16)}${rule.description}${choices}${fallback}"
        }
        ([group.title] + lines).join('\n')
    }
    def usage = "nextflow run . --input 'calls/*.vcf.gz' --outdir results [-profile docker,slurm,gpu]"
    ([schema.description, usage] + groups).join('\n\n') + '\n'
}

def readParameters(given, schema, stray, commandLine) {
    def rules = definitions(schema)
    def flags = rules.keySet().collect { name -> flag(name) }
    // A site's configuration may set parameters of its own, as nf-core's do. So a name that is not ours is a
    // mistake only on the command line, or where it is one slip away from one of ours.
    given.keySet().findAll { name -> !rules.containsKey(name) && !flags.contains('--' + name) }.each { unknown ->
        def nearest = flags.min { known -> editDistance(known, flag(unknown)) }
        def typed = commandLine.tokenize(' =').any { word -> flag(word.replaceFirst('^--', '')) == flag(unknown) && word.startsWith('--') }
        if (typed || editDistance(nearest, flag(unknown)) <= 1) {
            error("Unknown parameter ${flag(unknown)}. Did you mean ${nearest}? --help lists them all.")
        }
        if (commandLine.contains('-params-file')) {
            log.warn("armscan has no parameter ${unknown}, and ignores it.")
        }
    }
    // Nextflow would go on with the first file of an unquoted glob, and with the last of a repeated option.
    // Its own switches, such as -stub, leave a `true` behind.
    def loose = stray.find { word -> word != 'true' }
    if (loose) {
        error("${loose} belongs to no parameter. Quote a glob, as in --input 'calls/*.vcf.gz'.")
    }
    def repeated = flags.find { name -> commandLine.findAll(" ${name}(?=[ =])").size() > 1 }
    if (repeated) {
        error("${repeated} is given twice. Give it once; --region and --trait take lists with commas.")
    }
    def values = rules.collectEntries { name, rule ->
        def key = [name, flag(name).drop(2)].find { spelling -> given.containsKey(spelling) }
        [name, converted(name, key ? given[key] : rule['default'], rule)]
    }
    if (values.search && values.input) {
        error('--search takes the place of --input. Give one of them.')
    }
    if (values.input) {
        values.demo = false
    }
    values + [region: regionList(values.region), trait: values.trait?.tokenize(',')?.collect { name -> name.trim() } ?: []]
}

// A value on the command line is a string or not, depending on the engine, so each is read as text.
def converted(name, value, rule) {
    if (value == null) {
        return null
    }
    def text = value instanceof List && name in ['region', 'trait'] ? value.join(',') : value.toString()
    if (rule.type == 'boolean') {
        return text == 'true'
    }
    if (text in ['', 'true'] || value instanceof Map || text.find(/\p{Cntrl}/)) {
        error("${flag(name)} needs one value, on one line.")
    }
    if (rule['enum'] && !rule['enum'].contains(text)) {
        error("${flag(name)} is ${text}. Give one of: ${rule['enum'].join(', ')}.")
    }
    if (rule.type == 'string') {
        return text
    }
    def whole = rule.type == 'integer'
    def number = whole ? (text.isLong() ? text.toLong() : null) : (text.isBigDecimal() ? text.toBigDecimal() : null)
    def limits = [
        "from ${rule.minimum}": rule.minimum == null ? null : number >= rule.minimum,
        "above ${rule.exclusiveMinimum}": rule.exclusiveMinimum == null ? null : number > rule.exclusiveMinimum,
        "up to ${rule.maximum}": rule.maximum == null ? null : number <= rule.maximum,
    ].findAll { _limit, holds -> holds != null }
    if (number == null || limits.containsValue(false)) {
        error("${flag(name)} is ${text}. Give a ${whole ? 'whole ' : ''}number ${limits.keySet().join(' ')}.")
    }
    number
}

// Commas also group digits, so only one that follows a whole region separates two.
def regionList(text) {
    if (!text) {
        return []
    }
    def region = /(.+?:[\d,]+-(?:\d{1,3}(?:,\d{3})+|\d+))\s*(?:,\s*|$)/
    def found = text.findAll(region) { _all, one -> one }
    if (text.replaceAll(region, '')) {
        error("--region is ${text}. Give CHROM:START-END, with commas between regions.")
    }
    found
}

def editDistance(a, b) {
    def last = a.toList().inject((0..b.size()).toList()) { above, letter ->
        (0..<b.size()).inject([above[0] + 1]) { row, j ->
            row + [[row[j] + 1, above[j + 1] + 1, above[j] + (letter == b[j] ? 0 : 1)].min()]
        }
    }
    last[-1]
}

// The options that the workflow shares with `armscan run`. `make schema` writes them from their declaration.
def runOptions(schema) {
    schema['$defs'].run.properties
}

// For each command: [its options' values and the names of its file options, those files].
def stageSettings(schema, given, side) {
    def rules = runOptions(schema)
    rules.values().collectMany { rule -> rule.commands.tokenize() }.unique().collectEntries { command ->
        def names = rules.keySet().findAll { name -> rules[name].commands.tokenize().contains(command) }.toList()
        def filed = names.findAll { name -> side.containsKey(name) }
        def plain = (names - filed).collectEntries { name -> [flag(name).drop(2), given[name]] }
        [command, [[plain: plain, filed: filed.collect { name -> flag(name).drop(2) }], filed.collect { name -> side[name] }]]
    }
}

// What summary.json records, as `armscan run` does: files by name, without their folders.
def recordedOptions(schema, given, side, vcfs) {
    def values = runOptions(schema).keySet().collectEntries { name ->
        def value = side.containsKey(name) ? given[name].replaceFirst(/\?.*/, '').tokenize('/').last() : given[name]
        [flag(name).drop(2).replace('-', '_'), value]
    }
    [input: vcfs.collect { vcf -> vcf.name }] + values
}
