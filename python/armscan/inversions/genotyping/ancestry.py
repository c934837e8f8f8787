"""What the rest of the genome says about a candidate's groups."""

import numpy as np

from armscan.inversions.statistics.association import squared_correlation
from armscan.inversions.statistics.dosage import centred, unit, unit_rows

# With fewer informative SNPs outside a candidate, there is no rest of the genome to ask.
MIN_OUTSIDE_SNPS = 50


def ancestry_r2(outside: np.ndarray, share: np.ndarray) -> float:
    """How well ridge regression on unlinked SNPs predicts each sample's `share` from the other samples'."""
    if len(outside) < MIN_OUTSIDE_SNPS:
        return np.nan
    values, samples = unit_rows(centred(outside)), len(share)
    kinship = (values.T @ values).astype(float) * samples / len(values)
    # The constant leaves the mean unpenalised.
    inverse = np.linalg.inv(kinship + 1e3 + np.eye(samples))
    predicted = share - inverse @ share / inverse.diagonal()
    return max(float(unit(predicted) @ unit(share)), 0.0) ** 2


def outside_ratio(inside: np.ndarray, outside: np.ndarray, axis: np.ndarray) -> float:
    """SNPs' mean r2 with an axis elsewhere over that `inside`, both above chance.

    It is near 1 for populations and families. An inversion may follow a cline closely, but its own SNPs
    follow it far better than the rest. A few other inversions along the same cline do not move the median.
    """
    if len(outside) < MIN_OUTSIDE_SNPS or not len(inside):
        return np.nan
    chance = 1 / (len(axis) - 1)
    here, elsewhere = (
        squared_correlation(calls, axis[:, None])[0][:, 0] - chance for calls in (inside, outside)
    )
    parts = np.array_split(elsewhere, min(8, len(elsewhere) // MIN_OUTSIDE_SNPS))
    return float(np.clip(np.median([part.mean() for part in parts]) / max(here.mean(), 1e-6), 0, 1))
