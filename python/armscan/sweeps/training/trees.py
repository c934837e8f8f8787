"""Tree sequences, as msprime and SLiM write them."""

from pathlib import Path

import numpy as np
import tskit

from armscan.core.errors import InputError
from armscan.core.snps import Snps, varies
from armscan.simulation.prior import SimulatedRegion


def read_trees(path: Path) -> SimulatedRegion:
    try:
        trees = tskit.load(path)
    except (OSError, EOFError, tskit.TskitException) as error:
        raise InputError(f"{path} is not a tree sequence that tskit can load: {error}") from error
    if not trees.num_mutations:
        raise InputError(f"{path} has no mutations. Add them first, as with msprime.sim_mutations.")
    return region_of(trees)


def region_of(trees: tskit.TreeSequence) -> SimulatedRegion:
    """Frequencies of anything but the ancestral state, with the site in the middle."""
    variants = trees.variants(copy=False, isolated_as_missing=False)
    frequency = np.array([np.count_nonzero(v.genotypes) for v in variants], np.float32) / trees.num_samples
    return SimulatedRegion(
        Snps(trees.sites_position, frequency)[varies(frequency)], trees.sequence_length / 2
    )
