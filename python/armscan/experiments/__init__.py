"""The papers' experiments, and tools for method developers. A run on a cohort uses none of this."""
