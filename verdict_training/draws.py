"""Draws that the priors share."""

import math

from numpy.random import Generator


def log_uniform(low: float, high: float, rng: Generator) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def sometimes(chance: float, low: float, high: float, rng: Generator) -> float:
    """A log-uniform value with this chance, and otherwise 0."""
    return log_uniform(low, high, rng) if rng.random() < chance else 0.0
