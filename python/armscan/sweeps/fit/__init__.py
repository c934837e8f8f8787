"""Fitting simulations to each population of a cohort."""
