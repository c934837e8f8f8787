"""Scores at two scales: of every SNP and, where those are dense, of thinned ones.

The network sees about 2,000 SNPs at once. In sequence data a strong sweep is wider than that, and its core
then looks like a stretch that does not recombine. With the SNPs thinned, the network sees the flanks too.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armscan.core.sharing import THINNING
from armscan.core.snps import Sampling, Snps
from armscan.sweeps.network.background import WINDOW, GenomeBackground, window_means
from armscan.sweeps.network.features import SnpStretch
from armscan.sweeps.network.model import Model, ScoreTrack

# With SNPs this many bases apart the network sees 3 Mb, which holds even the sweep of human lactase.
_DENSE_SPACING = 1500
# The background of the thinned SNPs needs this many windows of them.
_FEWEST_WINDOWS = 3
# The log of the weight of the thinned SNPs' likelihood ratio. Sweeps that need them are the rarer ones.
_THINNED_LOG_WEIGHT = np.float32(np.log(0.5))


@dataclass(frozen=True)
class Backgrounds:
    every: GenomeBackground
    thinned: GenomeBackground | None  # None where only every SNP is read

    @classmethod
    def of(cls, stretches: Sequence[Snps], spacing: float, sampling: Sampling) -> Backgrounds:
        """At each scale for which `stretches` have the sharing."""

        def background(parts: list[SnpStretch]) -> GenomeBackground:
            return GenomeBackground.of(window_means(parts, spacing), spacing, sampling)

        thinned = [SnpStretch.thinned(snps) for snps in stretches if snps.thinned_sharing is not None]
        return cls(background(list(map(SnpStretch.of, stretches))), background(thinned) if thinned else None)


def needs_thinning(stretches: Sequence[Snps], spacing: float) -> bool:
    windows = sum(len(snps) // (THINNING * WINDOW) for snps in stretches)
    return bool(spacing < _DENSE_SPACING and windows >= _FEWEST_WINDOWS)


def track_at_both_scales(
    model: Model, parts: Sequence[Snps], backgrounds: Backgrounds, threads: int | None = 1
) -> ScoreTrack:
    """The track of `parts` laid end to end. Its score is that of the two likelihood ratios added."""
    every = model.track(SnpStretch.join(list(map(SnpStretch.of, parts))), backgrounds.every, threads)
    if not (backgrounds.thinned and model.architecture.haplotypes):
        return every
    stretch = SnpStretch.join(list(map(SnpStretch.thinned, parts)))
    if len(stretch) < model.architecture.window:
        return every
    thinned = model.track(stretch, backgrounds.thinned, threads)
    score, *descriptions = (
        np.interp(every.snp, THINNING * thinned.snp, values).astype(np.float32)
        for values in (thinned.score + _THINNED_LOG_WEIGHT, *thinned.descriptions)
    )
    described = np.where(score > every.score, descriptions, every.descriptions)
    return ScoreTrack(every.snp, np.logaddexp(every.score, score), described)
