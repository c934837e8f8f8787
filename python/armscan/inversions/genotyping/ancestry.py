"""What the rest of the genome says about a candidate's groups."""

from dataclasses import dataclass

import numpy as np

from armscan.inversions.genome import MIN_CARRIERS
from armscan.inversions.statistics.dosage import centred, unit, unit_rows

# With fewer informative SNPs outside a candidate, there is no rest of the genome to ask.
MIN_OUTSIDE_SNPS = 50
# Three quarters of the genome must follow the groups this much more than by chance, so that a linked
# flank or a few stray scaffolds do not pass for ancestry.
_MIN_INFLATION = 1.25
_MIN_R2 = 0.5
# Share of samples whose group may differ from their ancestry's, as through mislabelling.
_MAX_EXCEPTIONS = 0.03


@dataclass(frozen=True)
class Ancestry:
    r2: float  # of the groups with their prediction from unlinked SNPs; NaN without such SNPs
    explains: bool  # the groups are populations or families


def ancestry(outside: np.ndarray, share: np.ndarray, ploidy: np.ndarray) -> Ancestry:
    """Predict each sample's `share` of the rarer arrangement from the others', by ridge regression.

    An inversion may follow a cline closely, but it segregates: some samples contradict their ancestry.
    """
    if len(outside) < MIN_OUTSIDE_SNPS:
        return Ancestry(np.nan, explains=False)
    values, samples = unit_rows(centred(outside)), len(share)
    chi_square = np.minimum(np.square(values @ unit(share)) * (samples - 1), 8)
    parts = np.array_split(chi_square, min(8, len(values) // MIN_OUTSIDE_SNPS))
    inflation = np.quantile([part.mean() for part in parts], 0.25)
    kinship = (values.T @ values).astype(float) * samples / len(values)
    # The constant leaves the mean unpenalised.
    inverse = np.linalg.inv(kinship + 1e3 + np.eye(samples))
    predicted = share - inverse @ share / inverse.diagonal()
    r = max(float(unit(predicted) @ unit(share)), 0.0)
    fitted = share.mean() + r * unit(predicted) * share.std() * np.sqrt(samples)
    exceptions = np.count_nonzero(np.abs(share - fitted) > np.maximum(0.7 / ploidy, 0.35))
    few = exceptions < max(MIN_CARRIERS - 1, _MAX_EXCEPTIONS * samples)
    return Ancestry(r**2, bool(inflation >= _MIN_INFLATION and r**2 >= _MIN_R2 and few))
