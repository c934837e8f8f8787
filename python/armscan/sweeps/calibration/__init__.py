"""The null distribution of a network's scores in one population."""
