"""Tree sequences, as msprime and SLiM write them."""

from pathlib import Path

import numpy as np
import tskit

from armscan.core.errors import InputError
from armscan.core.sharing import SUBSAMPLE_HAPLOTYPES, sharing_among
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
    frequency = np.empty(trees.num_sites, np.float32)
    subsample = np.empty((trees.num_sites, min(trees.num_samples, SUBSAMPLE_HAPLOTYPES)), bool)
    for site, variant in enumerate(trees.variants(copy=False, isolated_as_missing=False)):
        frequency[site] = np.count_nonzero(variant.genotypes) / trees.num_samples
        subsample[site] = variant.genotypes[:SUBSAMPLE_HAPLOTYPES]
    keep = varies(frequency)
    snps = Snps(trees.sites_position[keep], frequency[keep], sharing_among(subsample[keep]))
    return SimulatedRegion(snps, trees.sequence_length / 2)
