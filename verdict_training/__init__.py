"""Simulated cohorts with inversions and their look-alikes, and the fit of the verdict's model to them."""
