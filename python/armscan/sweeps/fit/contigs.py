"""Contigs unlike the rest of a genome, such as sex chromosomes, which need a null of their own."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from armscan.core.names import is_named_x_or_z
from armscan.core.snps import Sampling
from armscan.store.reading import Store
from armscan.sweeps.fit.groups import Group, Segment
from armscan.sweeps.fit.observed import count_sample, inbreeding_of
from armscan.sweeps.fit.profile import window_spacing
from armscan.sweeps.network.background import WINDOW

# One sweep can change the diversity of a whole contig with fewer SNPs, so such a contig is not set apart.
JUDGED_SNPS = 8192
# Contigs are compared by alleles a site, inbreeding, SNP spacing and mean minor allele frequency. These are
# the units of those four differences, each 1.5 times what autosomes differ by.
STEPS = np.array([np.log(1.15), 0.25, np.log(1.6), np.log(1.35)])
_SAMPLED_SITES = 65_536


def contig_groups(
    store: Store, segments: Sequence[Segment], samples: np.ndarray, ploidy: dict[int, np.ndarray]
) -> list[Group]:
    """`segments` in groups of like contigs, the largest first."""
    by_arm = defaultdict(list)
    for segment in segments:
        by_arm[segment.arm].append(segment)
    if not by_arm:
        return []
    traits = np.array([_traits(store, here, samples, ploidy[arm][samples]) for arm, here in by_arm.items()])
    sizes = np.array([sum(map(len, here)) for here in by_arm.values()])
    usual = [_weighted_median(column, sizes) for column in traits.T]
    kinds = defaultdict(list)
    for here, steps, size in zip(
        by_arm.values(), np.nan_to_num((traits - usual) / STEPS), sizes, strict=True
    ):
        named = size >= JUDGED_SNPS and is_named_x_or_z(store.arms[here[0].arm].chrom)
        # Beyond the first step, one kind spans two steps, so that like contigs are seldom parted.
        kinds[named, *np.rint(steps / 2).tolist()].extend(here)
    groups: list[Group] = []
    for here in sorted(kinds.values(), key=lambda found: -sum(map(len, found))):
        chroms = list(dict.fromkeys(store.arms[segment.arm].chrom for segment in here))
        name = ", ".join(chroms[:3]) + (f" and {len(chroms) - 3} more" if len(chroms) > 3 else "")
        groups.append(Group(name if groups else "genome", tuple(samples.tolist()), tuple(here)))
    return groups


def _traits(
    store: Store, segments: Sequence[Segment], samples: np.ndarray, ploidy: np.ndarray
) -> list[float]:
    """An arm's place on each of STEPS' scales; NaN where it is too short to say."""
    alleles = max(1, int(ploidy.sum()))
    traits = [np.log(alleles), np.nan, np.nan, np.nan]
    if sum(map(len, segments)) >= JUDGED_SNPS:
        counted = count_sample(store, segments, samples.tolist(), _SAMPLED_SITES)
        stretches = [part.seen(Sampling(alleles), 0) for part in counted]
        traits[1] = inbreeding_of(counted, ploidy)
        if sum(len(stretch) // WINDOW for stretch in stretches) * WINDOW >= JUDGED_SNPS:
            minor = np.concatenate([stretch.minor for stretch in stretches])
            traits[2:] = np.log([np.median(window_spacing(stretches)), minor.mean()])
    return traits


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    known = ~np.isnan(values)
    if not known.any():
        return np.nan
    return float(np.quantile(values[known], 0.5, weights=weights[known], method="inverted_cdf"))
