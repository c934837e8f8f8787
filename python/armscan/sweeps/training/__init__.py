"""Labelled simulations, and training and testing a network on them."""
