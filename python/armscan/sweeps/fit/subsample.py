"""Which of a group's samples show its haplotypes, and what faults their calls have."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from armscan.core.sharing import CALLED, FIRST, SECOND, Subsample
from armscan.simulation.subsample import CallFaults, subsample_samples
from armscan.store.reading import Store
from armscan.sweeps.fit.observed import Counted, SampleSummary

# Phase is used if at least this share of heterozygotes have it.
PHASED_SHARE = 0.9
_SURVEYED_SNPS = 16_384


def add_subsample(
    store: Store,
    summary: SampleSummary,
    counted: Sequence[Counted],
    samples: Sequence[int],
    ploidy: np.ndarray,
) -> SampleSummary:
    """`summary` with a subsample from `samples`, which have this `ploidy` and were `counted`."""
    uncertain = store.uses_likelihoods or bool(set(samples) & set(store.traits.one_read))
    ploidy = np.where(np.isin(samples, store.traits.one_read), 2, ploidy)
    usual = int(np.bincount(ploidy, ploidy).argmax())
    inbred = float(np.clip(round(summary.inbreeding, 2), 0, 1))
    # Ordered by a hash of their names, neighbours are unrelated, and the order of the input does not matter.
    eligible = sorted(
        np.array(samples)[ploidy == usual].tolist(), key=lambda s: zlib.crc32(store.samples[s].encode())
    )
    chosen = tuple(eligible[: subsample_samples(summary.sampling.haplotypes, usual, inbred)])

    def surveyed(phased: bool) -> np.ndarray:
        """(3, snps, samples) bits."""
        parts, most = [], max(256, _SURVEYED_SNPS // len(counted))
        for part in counted[:: max(1, most * len(counted) // _SURVEYED_SNPS)]:
            rows = part.seen_rows(summary.sampling, summary.fewest_called)[:most]
            for alleles in store.alleles(
                store.arms[part.segment.arm], part.segment.first + rows, chosen, usual, phased
            ):
                parts.append(np.unpackbits(alleles, axis=0, bitorder="little")[: len(rows), :, : len(chosen)])
        return np.concatenate(parts).transpose(1, 0, 2).astype(bool)

    bits, phased = surveyed(False), usual == 1
    heterozygous = np.count_nonzero(bits[FIRST] ^ bits[SECOND])
    if usual == 2 and not uncertain:
        ordered = surveyed(True)
        each_way = [
            np.count_nonzero(ordered[one] & ~ordered[other])
            for one, other in ((FIRST, SECOND), (SECOND, FIRST))
        ]
        # Some programs write every heterozygote as 0|1, which is no phase. Inbred lines need none.
        phased = bool(sum(each_way) >= PHASED_SHARE * heterozygous and 3 * min(each_way) >= max(each_way))
    faults = CallFaults(missed=round(1 - float(bits[CALLED].mean()), 3), inbred=inbred)
    if uncertain and usual == 2:
        called, alt = 2 * bits[CALLED].sum(1), bits[FIRST].sum(1) + bits[SECOND].sum(1)
        expected = (1 - inbred) * np.sum(alt * (called - alt) / np.maximum(called - 1, 1))
        faults = replace(faults, dropped=round(float(np.clip(1 - heterozygous / max(expected, 1), 0, 1)), 2))
    sampling = replace(summary.sampling, subsample=Subsample(len(chosen), usual, phased))
    return replace(summary, sampling=sampling, damage=replace(summary.damage, calls=faults), subsample=chosen)
