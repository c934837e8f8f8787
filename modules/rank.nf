include { words } from '../workflow/shell'

process RANK {
    label 'small'

    input:
    path parts, arity: '1..*'
    val code

    output:
    tuple path('results'), path('summary.txt')

    script:
    """
    armscan rank ${words(parts)} --outdir results > summary.txt
    """

    stub:
    """
    mkdir results
    touch results/search.tsv summary.txt
    echo '{"search.tsv": [0, 0]}' > results/.armscan-files.json
    """
}
