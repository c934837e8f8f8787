process DEMO {
    label 'small'

    input:
    val code

    output:
    path 'demo/cohort.vcf.gz', arity: '1..*'

    script:
    """
    armscan demo --outdir demo
    """

    stub:
    """
    mkdir demo
    touch demo/cohort.vcf.gz
    """
}
