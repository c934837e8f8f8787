"""Users' files. Each format of genotypes has one reader, which `registry` lists."""
