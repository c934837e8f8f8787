"""Scoring a genome, and turning its peaks into regions with p-values."""
