include { options ; stageOptions ; word } from '../workflow/shell'

process INGEST_PART {
    tag "file ${index + 1}, part ${part + 1} of ${parts}"
    label 'small'

    input:
    tuple val(index), val(part), val(parts), path(vcf, stageAs: 'input/*'), path(tables, stageAs: 'input/*')
    tuple val(settings), path(side, stageAs: 'option?/*')
    val code

    output:
    tuple val(index), val(part), path("file${index}.part${part}")

    script:
    """
    armscan ingest ${word(vcf)} --outdir file${index}.part${part} --part ${part} ${parts} \\
        ${stageOptions(settings, side)} ${options(threads: task.cpus)}
    """

    stub:
    """
    mkdir file${index}.part${part}
    """
}
