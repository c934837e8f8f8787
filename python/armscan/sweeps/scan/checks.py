"""How well simulations resemble a population's data, the power reached, and what should raise doubt."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from armscan.store.reading import Store
from armscan.sweeps.calibration.neutral_scores import SPACING_QUANTILES, Calibration, resemblance
from armscan.sweeps.calibration.null import WIDEST_SWEEP_WINDOWS
from armscan.sweeps.calibration.recombination import UNMAPPED
from armscan.sweeps.fit.observed import count_sample
from armscan.sweeps.network.model import Model
from armscan.sweeps.scan.scoring import NEUTRAL_SCORE, ScannedGroup

# The reader is warned beyond these limits, which are for the share of SNPs in another bin of the spectrum
# than simulated, the ratio of median distances between SNPs, and the power for complete sweeps.
SPECTRUM_MISMATCH, SPACING_MISMATCH, LOW_POWER = 0.1, 2.0, 0.3
# The reader is warned if adjusting the null moved its 99th percentile to where the original has this p-value.
RAISED_P = 0.002
# The null counts as unchanged if its 99th percentile moved by less than this, in log odds.
_NOTABLE_MOVE = 0.01
# Sampling alone seldom takes the inbreeding coefficient below this.
EXCESS_HETEROZYGOTES = -0.15


def check_scan(
    store: Store, calibration: Calibration, main: ScannedGroup, threshold: float
) -> dict[str, Any]:
    """The largest group against its simulations, and the share of simulated sweeps that pass `threshold`."""
    fitted, null = main.fitted, calibration.nulls[0][UNMAPPED]
    sampling = fitted.profile.sampling
    counted = count_sample(store, fitted.group.segments, fitted.group.samples, 100_000)
    data = resemblance([part.seen(sampling, fitted.fewest_called) for part in counted], fitted.profile)
    axes = {"spectrum": sampling.bin_edges / sampling.haplotypes, "spacing": SPACING_QUANTILES}
    compared = {
        name: {"x": x, "data": data[name], "simulated": calibration.simulated[name]}
        for name, x in axes.items()
    }
    compared["scores"] = {
        "x": SPACING_QUANTILES,
        "data": np.quantile(main.maxima, SPACING_QUANTILES),
        "simulated": null.score(1 - SPACING_QUANTILES),
    }
    moved = float(main.null.score(0.01) - null.of_peaks().score(0.01))
    p_values = np.geomspace(1, 1e-12, 121)
    passing = max(float(main.null.score(threshold)), NEUTRAL_SCORE)
    return {
        "threshold": {"p_value": p_values, "score": np.maximum(main.null.score(p_values), NEUTRAL_SCORE)},
        "resemblance": compared,
        "null": "unchanged" if abs(moved) < _NOTABLE_MOVE else "raised" if moved > 0 else "lowered",
        "misfits": dict(_misfits(compared, calibration, main)),
        "power": {kind: np.mean(np.array(scores) >= passing) for kind, scores in calibration.sweeps.items()},
    }


def _misfits(
    compared: dict[str, Any], calibration: Calibration, main: ScannedGroup
) -> Iterator[tuple[str, str]]:
    """Each comparison in which the simulations differ from the data, and what follows from that."""
    spectrum, spacing = compared["spectrum"], compared["spacing"]
    apart = np.abs(np.subtract(spectrum["data"], spectrum["simulated"])).sum() / 2
    ratio = (np.median(spacing["data"]) + 1) / (np.median(spacing["simulated"]) + 1)
    if apart > SPECTRUM_MISMATCH:
        yield (
            "spectrum",
            (
                f"Simulations put {apart:.0%} of SNPs in another frequency class than the data do, so "
                "p-values are rough."
            ),
        )
    if abs(np.log(ratio)) > np.log(SPACING_MISMATCH):
        yield (
            "spacing",
            f"The median distance between SNPs is {ratio:.2g} times the simulated one, which costs power.",
        )
    if calibration.nulls[0][UNMAPPED].p_value(main.null.score(0.01)) < RAISED_P:
        yield (
            "scores",
            "The genome scores above its simulations, so the threshold was raised, which costs power.",
        )


def doubts(model: Model, main: ScannedGroup, checks: dict[str, Any]) -> Iterator[str]:
    yield from checks["misfits"].values()
    folded = main.fitted.profile.sampling.folded
    if model.folded != folded and not model.architecture.haplotypes:
        yield (
            f"The model was trained {'without' if model.folded else 'with'} ancestral alleles, and the data "
            f"{'lack' if folded else 'have'} them, which costs power. Leave out --model to use the shipped "
            "network."
        )
    if (power := checks["power"]["complete"]) < LOW_POWER:
        yield f"Only {power:.0%} of simulated complete sweeps would be called, so real ones may be missed."
    if len(main.maxima) < 3 * WIDEST_SWEEP_WINDOWS:
        yield "Too little genome was scanned to check the simulations, so p-values rest on the fit alone."
    if main.fitted.inbreeding < EXCESS_HETEROZYGOTES:
        yield (
            f"Heterozygotes are in excess (F = {main.fitted.inbreeding:.2f}), as with clones, hybrids or "
            "collapsed repeats, which the simulations lack."
        )
