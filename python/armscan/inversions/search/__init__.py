"""The search of each arm for long haplotypes."""
