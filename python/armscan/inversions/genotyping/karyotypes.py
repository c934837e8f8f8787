"""From tag SNPs to a karyotype and a confidence for each sample."""

from dataclasses import dataclass, replace

import numpy as np

from armscan.inversions.genome import MIN_CARRIERS
from armscan.inversions.statistics.tags import Scores, peak_r2, regress, score_samples
from armscan.store.calls import heterozygosity, is_called, ploidy_of

# A karyotype with a lower posterior probability is NA.
MIN_CONFIDENCE = 0.9
# Scores scatter about their group as Student's t: gene flux gives heavier tails than the normal's.
_DEGREES_OF_FREEDOM = 8
# This is in copies. With perfect tags the scatter is 0, and one miscalled allele must not look impossible.
MIN_SCATTER = 0.06
# A continuum scatters by 0.29 copies about any evenly spaced groups, and three groups explain 81% of a
# normal one's variance.
_MAX_SCATTER, _MIN_EXPLAINED = 0.22, 0.85
# Double crossovers give up to this share of the carriers another karyotype in one part of an inversion.
GENE_FLUX = 0.05


@dataclass(frozen=True)
class Karyotypes:
    """All arrays are (samples,), and count the rarer arrangement unless they were mirrored."""

    ploidy: np.ndarray
    score: np.ndarray  # estimated copies, continuous; NaN without calls
    copies: np.ndarray  # the likeliest number, or -1 where the data do not decide
    confidence: np.ndarray  # its posterior probability
    share: np.ndarray  # posterior mean of copies / ploidy: the axis that SNPs are tested against
    discrete: bool  # the samples do fall into groups
    scatter: float = np.nan  # of the scores about their groups, in copies

    @property
    def carriers(self) -> int:
        return int(np.count_nonzero(self.copies > 0))

    @property
    def form_groups(self) -> bool:
        """Whether there are groups, and enough carriers to tell them from a few relatives."""
        return self.discrete and self.carriers >= MIN_CARRIERS

    @property
    def heterozygous(self) -> np.ndarray:
        return (self.copies > 0) & (self.copies < self.ploidy)

    @property
    def frequency(self) -> float:
        called = self.copies >= 0
        return float(self.copies[called].sum() / self.ploidy[called].sum()) if called.any() else np.nan

    def mirrored(self) -> Karyotypes:
        """The same, counting the other arrangement."""
        copies = np.where(self.copies >= 0, self.ploidy - self.copies, -1)
        return replace(self, score=self.ploidy - self.score, copies=copies, share=1 - self.share)

    def same_as(self, other: Karyotypes) -> bool:
        """Whether they differ in no more samples than the errors of genotyping explain."""
        both = (self.copies >= 0) & (other.copies >= 0)
        differing = min(np.count_nonzero(both & (self.copies != k.copies)) for k in (other, other.mirrored()))
        doubt = np.nansum((2 - self.confidence - other.confidence)[both])
        return bool(differing <= 2 * doubt + GENE_FLUX * min(self.carriers, other.carriers))


def genotype(calls: np.ndarray, slices: np.ndarray, axis: np.ndarray) -> Karyotypes:
    """Karyotypes from tags' `calls`, starting from a rough `axis` (samples,)."""
    ploidy = np.maximum(ploidy_of(calls).max(0), 1).astype(int)
    for _ in range(2):
        axis = score_samples(calls, slices, axis).value
    for _ in range(3):
        found = _classify(score_samples(calls, slices, axis), ploidy)
        axis = found.share if found.share.std() > 1e-3 else axis
    return found


def _classify(scores: Scores, ploidy: np.ndarray) -> Karyotypes:
    seen = scores.coverage > 0
    weight = scores.coverage / max(scores.coverage.sum(), 1e-9)
    low, high = _fit_groups(scores.value, weight, ploidy)
    score = (scores.value - low) / (high - low) * ploidy
    nearest = np.clip(np.rint(score), 0, ploidy)
    if weight @ (nearest / ploidy) > 0.5:
        score, nearest = ploidy - score, ploidy - nearest
    unexplained = weight @ (score - nearest) ** 2
    scatter = max(np.sqrt(unexplained), MIN_SCATTER) / np.sqrt(np.maximum(scores.coverage, 1e-9))

    copies = np.arange(ploidy.max() + 1)
    # The root of each group's size: a rare karyotype needs more evidence, without assuming random mating.
    prior = np.empty((len(ploidy), len(copies)))
    for level in np.unique(ploidy):
        sizes = np.bincount(nearest[seen & (ploidy == level)].astype(int), minlength=len(copies))
        prior[ploidy == level] = np.sqrt(sizes + 0.1)
    posterior = karyotype_chances(score, scatter, ploidy, prior)
    confidence = np.where(seen, posterior.max(1), np.nan)
    share = score / ploidy
    explained = 1 - weight @ (share - nearest / ploidy) ** 2 / max(
        weight @ (share - weight @ share) ** 2, 1e-9
    )
    return Karyotypes(
        ploidy=ploidy,
        score=np.where(seen, score, np.nan),
        copies=np.where(confidence >= MIN_CONFIDENCE, posterior.argmax(1), -1),
        confidence=confidence,
        share=posterior @ copies / ploidy,
        discrete=bool(unexplained <= _MAX_SCATTER**2 and explained >= _MIN_EXPLAINED and nearest[seen].any()),
        scatter=float(np.sqrt(unexplained)),
    )


def karyotype_chances(
    score: np.ndarray, scatter: np.ndarray, ploidy: np.ndarray, prior: np.ndarray
) -> np.ndarray:
    """(samples, copies) posterior, for scores and their scatter in copies."""
    copies = np.arange(prior.shape[1])
    deviation = (np.clip(score, 0, ploidy)[:, None] - copies) / scatter[:, None]
    posterior = (
        prior
        * (copies <= ploidy[:, None])
        * (1 + deviation**2 / _DEGREES_OF_FREEDOM) ** (-(_DEGREES_OF_FREEDOM + 1) / 2)
    )
    return posterior / posterior.sum(1, keepdims=True)


def _fit_groups(value: np.ndarray, weight: np.ndarray, ploidy: np.ndarray) -> tuple[float, float]:
    """Scores of the two homokaryotypes, with the other karyotypes evenly spaced between them.

    Perfect tags put them at 0 and 1. Keeping near that decides whether two groups are a homokaryotype
    and heterozygotes, as for a rare inversion, or both homokaryotypes, as in inbred lines.
    """
    keys, group = np.unique(ploidy * 1000 + np.rint(np.clip(value, -1, 2) * 100) + 100, return_inverse=True)
    levels, points, mass = keys // 1000, keys % 1000 / 100 - 1, np.bincount(group, weight)
    ends = np.arange(-0.06, 0.41, 0.02)
    low, high = (grid.ravel() for grid in np.meshgrid(ends, 1 - ends))
    low, high = low[high - low >= 0.55], high[high - low >= 0.55]
    score = (points - low[:, None]) / (high - low)[:, None] * levels
    misfit = (score - np.clip(np.rint(score), 0, levels)) ** 2 @ mass
    best = np.argmin(np.log(misfit + 0.1**2) + 3 * (low**2 + (1 - high) ** 2))
    start, step = low[best], high[best] - low[best]
    for _ in range(2):
        share = np.clip(np.rint((value - start) / step * ploidy), 0, ploidy) / ploidy
        deviation = share - weight @ share
        if weight @ deviation**2 > 1e-9:
            step = (weight * deviation) @ value / (weight @ deviation**2)
            start = weight @ (value - step * share)
    return float(start), float(start + step)


def heterozygote_excess(calls: np.ndarray, karyotypes: Karyotypes, inbreeding: float) -> float:
    """1 if the middle groups carry haplotypes of both kinds, 0 if they are only a population in between.

    This is the best tags' heterozygosity above that of a random mixture, over the excess that
    heterokaryotypes would have. `inbreeding` allows for heterozygous calls lost to low depth.
    NaN without middle groups, or if their calls could not show a heterozygote.
    """
    middle = karyotypes.heterozygous
    if not middle.any():
        return np.nan
    fit = regress(calls, karyotypes.share)
    best = fit.r2 >= 0.7 * peak_r2(fit.r2)
    share, ploidy = karyotypes.share[middle], karyotypes.ploidy[middle]
    slope, (observed, visible) = fit.slope[best, None], heterozygosity(calls[best][:, middle])
    if not visible.any():
        return np.nan
    mixture = np.clip(fit.level[best, None] + slope * (share - karyotypes.share.mean()), 0, 1)
    excess = observed / (1 - np.clip(inbreeding, 0, 0.8)) - visible * 2 * mixture * (1 - mixture)
    expected = visible * 2 * slope**2 * share * (1 - share) / (ploidy - 1)
    return float(excess.sum() / max(expected.sum(), 1e-9))


def groups_by_missing_calls(calls: np.ndarray, panel_samples: np.ndarray, members: np.ndarray) -> Karyotypes:
    """Sort every sample into a poorly called group or out of it, given its `members` in the panel."""
    rate = (~is_called(calls)).mean(0)
    rest, poor = (rate[panel_samples][group].mean() for group in (~members, members))
    ploidy = ploidy_of(calls).max(0).astype(int)
    ploidy[ploidy == 0] = np.median(ploidy[ploidy > 0])
    excess = (rate - rest) / max(poor - rest, 1e-9)
    inside = excess > 0.5
    return Karyotypes(
        ploidy, excess * ploidy, inside * ploidy, np.full(len(rate), np.nan), inside * 1.0, discrete=True
    )
