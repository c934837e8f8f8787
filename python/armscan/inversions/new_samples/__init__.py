"""Karyotypes for samples that an earlier run did not have."""
