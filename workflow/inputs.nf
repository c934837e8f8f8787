// From what --input and the other file parameters say, to files that exist.

def variantFiles(input) {
    if (!input) {
        error("Give --input: a VCF, BCF, PLINK or Beagle file, a quoted glob or a samplesheet. --help lists the parameters.")
    }
    if (input ==~ /(?i).*\.(csv|tsv|txt)/) {
        return samplesheet(existingFile(input))
    }
    def isGlob = input ==~ /.*[*?\[{].*/ && !(input ==~ /(?i)(https?|ftp):.*/)
    if (!isGlob) {
        return [existingFile(input)]
    }
    def found = files(input).findAll { match -> !(match.name ==~ /.*\.(tbi|csi|gzi|idx|bim|fam|pvar|psam|log|nosex)/) }
    if (!found) {
        error("--input: no file matches ${input}")
    }
    found.toSorted { match -> match.toString() }.collect { match -> stageable(match) }
}

// The tables of samples and variants that lie beside a PLINK file. armscan names any that is missing.
def plinkTables(input) {
    def suffixes = input.extension in ['bed', 'pgen'] ? ['bim', 'fam', 'pvar', 'psam', 'pvar.zst'] : []
    suffixes.collect { suffix -> input.resolveSibling("${input.baseName}.${suffix}") }.findAll { table -> table.exists() }
}

// A table whose column `vcf` names one file a row, from the table's own folder if the path is relative.
def samplesheet(sheet) {
    def header = sheet.readLines().find { line -> line.trim() } ?: ''
    def separator = ['\t', ',', ';'].find { mark -> header.contains(mark) } ?: '\t'
    def rows = sheet.splitCsv(sep: separator, quote: '"', strip: true).findAll { row -> row.any { cell -> cell } }
    // A spreadsheet may put a byte order mark before the first name.
    def column = rows ? rows[0].findIndexOf { name -> name ==~ /(?i)\W*vcf\W*/ } : -1
    if (column < 0) {
        error("${sheet.name}: the first line names no column `vcf`. Add that header above the variant files.")
    }
    def found = rows.tail().collect { row ->
        def path = row[column]
        if (!path) {
            error("${sheet.name}: the row ${row} names no file in the column `vcf`.")
        }
        existingFile(path ==~ /(\/|\w+:\/\/).*/ ? path : "${sheet.parent.toUriString()}/${path}")
    }
    if (!found) {
        error("${sheet.name} lists no variant file under its header.")
    }
    found
}

// The files that options name, by option. --demography is either a file or the name of a model.
def sideFiles(rules, given) {
    rules
        .findAll { name, rule -> given[name] && (rule.format == 'file-path' || (name == 'demography' && isDemesFile(given[name]))) }
        .collectEntries { name, _rule -> [name, existingFile(given[name])] }
}

def isDemesFile(value) {
    value ==~ /(?i).*\.(ya?ml|json)/ || file(value, glob: false).isFile()
}

def existingFile(path) {
    def found = file(path.toString(), glob: false)
    if (!found.exists() || found.isDirectory()) {
        error("${path} is not a file that can be read.")
    }
    stageable(found)
}

// Nextflow writes a file's path into each task's wrapper script, and does not escape these characters.
def stageable(path) {
    def special = (path.scheme == 'file' ? path.toString() : path.name).find(/[$*?\[\]{}\p{Cntrl}]/)
    if (special) {
        error("Nextflow cannot safely hand ${path} to a task, because of the ${special.inspect()} in its path. Rename it, or give a link to it.")
    }
    path
}

// The same goes for the folders that every wrapper script names.
def checkFolders(work, project) {
    [[work, 'Give another with -work-dir.'], [project, 'Move the clone.']].each { folder, advice ->
        if (folder.scheme == 'file' && folder.toString().contains('$')) {
            error("Nextflow cannot run tasks with ${folder}, because of the '\$' in its path. ${advice}")
        }
    }
}

// [a scenario's name or none, a folder of simulations or none]
def searchOf(value) {
    if (value ==~ /(?i)D[1-6]/) {
        return [value, []]
    }
    def folder = file(value, glob: false)
    if (!folder.isDirectory()) {
        error("--search is ${value}. Give a scenario from D1 to D6, or a folder from armscan simulate.")
    }
    ['', stageable(folder)]
}
