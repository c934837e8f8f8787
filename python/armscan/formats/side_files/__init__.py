"""Sample tables, BED files, genetic maps and gene annotations."""
