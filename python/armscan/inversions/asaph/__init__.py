"""Asaph's method, as Nowling et al. (2022) give it."""
