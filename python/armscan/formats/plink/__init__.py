"""PLINK 1 and 2: a .bed or .pgen file, which pgenlib reads, and its tables of variants and samples."""
