"""VCF and BCF in, a compact store out: samples, arms, masks and ancestral alleles."""
