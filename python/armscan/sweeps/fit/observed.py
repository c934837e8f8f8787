"""A group's real SNPs, and what can be counted from them before any fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from armscan.core.sharing import shared_runs
from armscan.core.snps import Sampling, Snps, varies
from armscan.simulation.damage import Damage
from armscan.store.counts import Counts, inbreeding
from armscan.store.reading import Store
from armscan.sweeps.fit.groups import Segment

# Above this many haplotypes the frequencies are projected down, as more would add cost but no power.
MOST_HAPLOTYPES, PROJECTED_HAPLOTYPES = 400, 200
# Frequencies are also projected where inbreeding leaves under this share of the alleles.
PROJECT_BELOW = 0.85
# Simulations hold at most this many times the chromosomes that are called at a usual site.
MOST_UNCALLED = 4


@dataclass(frozen=True)
class Counted:
    """Every site of a segment, counted in some samples."""

    segment: Segment
    position: np.ndarray  # (sites,) int64 on the contig
    callable: np.ndarray  # (sites,) the same, less the excluded bases before each
    derived: np.ndarray  # (sites,) copies of the derived allele; of ALT where that is unknown
    known: np.ndarray  # (sites,) whether the ancestral allele is
    counts: Counts

    def seen_rows(self, sampling: Sampling, fewest_called: float) -> np.ndarray:
        """The sites that vary and are called well enough."""
        frequency = sampling.frequencies(self.derived, self.counts.called, self.known)
        return np.flatnonzero(varies(frequency) & (self.counts.called >= fewest_called))

    def snps(self, sampling: Sampling, rows: np.ndarray) -> Snps:
        frequency = sampling.frequencies(self.derived[rows], self.counts.called[rows], self.known[rows])
        return Snps(self.callable[rows].astype(float), frequency)

    def seen(self, sampling: Sampling, fewest_called: float) -> Snps:
        return self.snps(sampling, self.seen_rows(sampling, fewest_called))

    def with_sharing(
        self, store: Store, sampling: Sampling, rows: np.ndarray, subsample: Sequence[int]
    ) -> Snps:
        """The SNPs of `rows`, with the sharing among the samples `subsample`."""
        alleles = store.alleles(
            store.arms[self.segment.arm],
            self.segment.first + rows,
            subsample,
            sampling.subsample.ploidy,
            sampling.subsample.phased,
        )
        return replace(self.snps(sampling, rows), sharing=shared_runs(alleles, sampling.subsample))


@dataclass(frozen=True)
class SampleSummary:
    sampling: Sampling
    damage: Damage  # missing calls and unknown ancestral alleles; the fit adds the rest
    inbreeding: float
    fewest_called: float  # alleles, for a site to be used
    subsample: tuple[int, ...] = ()  # the samples whose haplotypes are compared


def count_segment(store: Store, segment: Segment, samples: Sequence[int]) -> Counted:
    arm = store.arms[segment.arm]
    sites, counts = (
        store.sites(arm, segment.first, segment.stop),
        store.counts(arm, samples, segment.first, segment.stop),
    )
    if store.uses_likelihoods:
        # The simulations draw whole alleles, so the data are put on the same footing.
        called = np.rint(counts.called)
        alt = np.rint(counts.alt * called / np.maximum(counts.called, 1e-6))
        counts = Counts(alt.astype(np.int32), called.astype(np.int32), counts.heterozygous)
    position, ancestral = sites.position, sites.ancestral
    derived = np.where(ancestral == 1, counts.called - counts.alt, counts.alt)
    return Counted(
        segment,
        position,
        position - store.excluded_before(arm.chrom, position),
        derived,
        ancestral >= 0,
        counts,
    )


def count_sample(
    store: Store, segments: Sequence[Segment], samples: Sequence[int], sites: int
) -> list[Counted]:
    """Evenly spread stretches of `segments` that hold about so many `sites` together."""
    every = max(1, round(sum(map(len, segments)) / sites))
    # Segments are cut only to leave some out, since no shared run can be seen to cross a cut.
    length = max(2048, sites // 32) if every > 1 else max(map(len, segments))
    stretches = [
        replace(segment, first=first, stop=min(first + length, segment.stop))
        for segment in segments
        for first in range(segment.first, segment.stop, length)
    ]
    return [count_segment(store, stretch, samples) for stretch in stretches[::every]]


def inbreeding_of(counted: Sequence[Counted], ploidy: np.ndarray) -> float:
    """The shortfall of heterozygotes at common SNPs, among samples of this `ploidy`; 0 for haploids."""
    return float(np.nan_to_num(inbreeding(((part.counts, ploidy) for part in counted), rarest=0.1)))


def summarise_sample(counted: Sequence[Counted], ploidy: np.ndarray, folded: bool) -> SampleSummary:
    """How many independent haplotypes the samples hold, and how completely they are called."""
    derived, known = (
        np.concatenate([getattr(part, name) for part in counted]) for name in ("derived", "known")
    )
    called = np.concatenate([part.counts.called for part in counted])
    variable = (derived > 0) & (derived < called)
    if not variable.any():
        return SampleSummary(Sampling(0), Damage(), 0.0, 0.0)
    alleles, usual = int(ploidy.sum()), float(np.median(called[variable]))
    inbred = inbreeding_of(counted, ploidy)
    # Copies that are identical by descent within a sample add nothing to a frequency.
    copies = 1 + max(inbred, 0) * (alleles / np.count_nonzero(ploidy) - 1)
    # Other chromosomes are missing at every site, so even SNPs in perfect LD differ in frequency. Simulations
    # show that only if they hold all the chromosomes, and call a different part at each SNP.
    available = min(alleles, MOST_UNCALLED * usual)
    haplotypes, projected = alleles, bool(available / copies < PROJECT_BELOW * alleles)
    if projected:
        haplotypes, called = round(available / copies), called / copies
    if haplotypes > MOST_HAPLOTYPES:
        haplotypes, projected = PROJECTED_HAPLOTYPES, True
    # A site called in under half the usual samples is mostly noise.
    used = variable & (np.concatenate([part.counts.called for part in counted]) >= usual / 2)
    shares = np.quantile(np.minimum(called[used] / max(haplotypes, 1), 1), (np.arange(32) + 0.5) / 32)
    damage = Damage(tuple(shares.round(4).tolist()), 0.0 if folded else float(1 - known[used].mean()))
    return SampleSummary(Sampling(haplotypes, projected, folded), damage, inbred, usual / 2)
