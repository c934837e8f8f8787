"""The classical statistics that reviewers ask for, in windows along the genome."""
