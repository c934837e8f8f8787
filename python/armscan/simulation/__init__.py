"""Histories, sweeps, the fit to a cohort, and the damage that real calls suffer."""
