"""What the genotypes say about the samples: relatives, outliers, single reads and sex chromosomes."""
