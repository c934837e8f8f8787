"""The genotype store. Only this package knows how a call is packed."""
