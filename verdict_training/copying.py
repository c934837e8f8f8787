"""Haplotypes as mosaics of each other: the copying model of Li and Stephens (2003), with times.

A whole chromosome takes a twentieth of a second, where an exact coalescent with inversions takes several
seconds, and the fit needs thousands. Time is in units of 2N generations, and distance is 4Nr.
"""

import numpy as np
from numpy.random import Generator

from armscan.core.kernels import kernel

# 4Nu at each site. About a fifth of the sites come to vary, which leaves room for an inversion's mutations.
MUTATION = 0.04


@kernel
def copy_among(
    alleles: np.ndarray,
    varies: np.ndarray,
    distance: np.ndarray,
    members: np.ndarray,
    held: np.ndarray,
    size: float,
    age: float,
    founded: bool,
    rng: Generator,
) -> None:
    """Give the `members` of (haplotypes, sites) `alleles` a history of their own, in a group of this `size`.

    Each member in turn copies stretches of earlier ones, and mutates at sites that do not vary yet. Where its
    lineage meets no other within the group's `age`, it copies the first member if the group was `founded` by
    one chromosome, and otherwise keeps its alleles. It also keeps them wherever its row of `held` is False.
    """
    sites = len(distance)
    for rank in range(1, len(members)):
        own, takes_part = alleles[members[rank]], held[rank]
        time, site, reached = rng.exponential(size / rank), 0, distance[0]
        wait = rng.standard_exponential()
        while site < sites:
            branch = min(time, age)
            reached += rng.standard_exponential() / branch
            if distance[site] < reached:
                donor = alleles[members[int(rng.random() * rank)]] if time < age else own
                donor = alleles[members[0]] if founded and time >= age else donor
                while site < sites and distance[site] < reached:
                    if takes_part[site]:
                        own[site] = donor[site]
                        wait -= MUTATION * branch
                        if wait < 0:
                            own[site] |= not varies[site]
                            varies[site], wait = True, rng.standard_exponential()
                    site += 1
            time = rng.random() * branch + rng.exponential(size / rank)
