"""The haplotypes around a sweep's peak, in its own population and in the others."""

import numpy as np

from armscan.core.sharing import CALLED, FIRST, SECOND, SUBSAMPLE_SAMPLES
from armscan.core.spacing import evenly
from armscan.report.figures import svg
from armscan.report.figures.chart import FULL_WIDTH, Figure
from armscan.report.figures.colours import LIGHT_GREY, VERMILION
from armscan.report.figures.svg import Drawing, shortened
from armscan.report.results import Results, SweepCall
from armscan.store.arms import Arm

_SNPS, _SURVEYED_SNPS, _POPULATIONS = 160, 4000, 4
# Rarer alleles would fill the picture with columns that say nothing.
_COMMON = 0.05
# The swept population's commoner allele, both, the other one, and a missing call.
_SHADES = np.array([(255, 255, 255), (120, 176, 214), (8, 48, 107), (205, 205, 205)], np.uint8)
_MISSING = 3
_LEFT, _TOP, _HEIGHT, _GAP = 20, 44, 190, 16


def haplotype_figure(results: Results, sweep: SweepCall, start: int, end: int) -> list[Figure]:
    """Empty where too few SNPs are common."""
    store, populations = results.store, results.windows.populations
    arms = [arm for arm in store.arms if arm.chrom == sweep.chrom and arm.start <= sweep.peak <= arm.end]
    if not arms or sweep.population not in populations:
        return []
    # Populations that lack this sweep are the contrast, so they come before those that share it.
    others = sorted(
        populations.keys() - {sweep.population},
        key=lambda p: (p in sweep.shared_with, -len(populations[p]), p),
    )
    shown = [sweep.population, *others[: _POPULATIONS - 1]]
    first, stop = store.rows_before(arms[0], [start, end + 1])
    rows = first + evenly(stop - first, _SURVEYED_SNPS)
    states = [_states(results, arms[0], rows, populations[name]) for name in shown] if len(rows) else []
    shares = np.array(
        [
            np.where(own == _MISSING, 0, own).sum(0) / np.maximum(2 * (own != _MISSING).sum(0), 1)
            for own in states
        ]
    )
    common = np.flatnonzero(abs(shares.mean(0) - 0.5) <= 0.5 - _COMMON) if states else rows
    common = common[evenly(len(common), _SNPS)]
    if len(common) < 2:
        return []
    position = store.sites_at(store.first_site[arms[0].index] + rows[common]).position
    peak, flipped = int(np.searchsorted(position, sweep.peak)), shares[0, common] > 0.5

    title = "Haplotypes around the peak" if results.windows.found.phased else "Genotypes around the peak"
    drawing = Drawing(FULL_WIDTH, _TOP + _HEIGHT + 24, title, [svg.heading(_LEFT, 17, title)])
    width = (FULL_WIDTH - _LEFT) / len(shown) - _GAP
    for number, (name, own) in enumerate(zip(shown, states, strict=True)):
        own, left = own[:, common], _LEFT + number * (width + _GAP)
        own = sorted_around(np.where(flipped & (own != _MISSING), 2 - own, own), peak)
        mark = np.full(2, left + width * peak / len(common))
        drawing.elements += [
            svg.text(left, _TOP - 7, f"{shortened(name, 30)} ({len(own)} rows)"),
            svg.boxes(np.array([[left - 1, _TOP - 1, left + width + 1, _TOP + _HEIGHT + 1]]), LIGHT_GREY),
            svg.picture(left, _TOP, width, _HEIGHT, own, _SHADES),
            svg.lines(mark, np.array([_TOP - 3, _TOP + _HEIGHT + 3]), VERMILION, dashed=True),
            svg.text(left, _TOP + _HEIGHT + 15, f"{position[0]:,}"),
            svg.text(left + width, _TOP + _HEIGHT + 15, f"{position[-1]:,}", "end"),
        ]
    rows_are = "haplotype" if results.windows.found.phased else "sample (light blue is heterozygous)"
    note = (
        f"A row for each {rows_are} and a column for each of {len(common)} common SNPs, sorted outwards "
        "from the "
        "dashed peak. White is the swept population's commoner allele, and grey a missing call. A sweep is "
        "a block "
        "of like rows that narrows away from the peak."
    )
    return [Figure(drawing, note)]


def _states(results: Results, arm: Arm, rows: np.ndarray, members: np.ndarray) -> np.ndarray:
    """(haplotypes or samples, rows): 0 for REF, 1 for both alleles, 2 for ALT, or _MISSING."""
    samples, phased = members[evenly(len(members), SUBSAMPLE_SAMPLES)], results.windows.found.phased
    packed = np.concatenate(list(results.store.alleles(arm, rows, samples.tolist(), 1, phased)))
    bits = np.unpackbits(packed, axis=0, bitorder="little")[: len(rows), :, : len(samples)].transpose(1, 2, 0)
    if not phased:
        return np.where(bits[CALLED], bits[FIRST] + bits[SECOND], _MISSING)
    first, second = np.where(bits[CALLED], 2 * bits[[FIRST, SECOND]], _MISSING)
    ploidy = results.store.ploidy(arm, int(rows[0]), min(int(rows[0]) + _SNPS, arm.snps))[samples]
    return np.r_[first, second[ploidy > 1]]


def sorted_around(states: np.ndarray, peak: int) -> np.ndarray:
    """Rows by their states at the peak's column, then at its neighbours, and so on outwards."""
    outwards = np.argsort(abs(np.arange(states.shape[1]) - peak + 0.25))
    # A missing call must not part a row from those that it resembles.
    return states[np.lexsort(np.where(states == _MISSING, 0, states).T[outwards[::-1]])]
