"""Which populations are alike enough to share a trained network, and which to share simulations too."""

import numpy as np

from armscan.simulation.prior import Profile
from armscan.sweeps.fit.populations import FittedGroup

# Populations share a model while they differ by less than these ratios in haplotypes, in recombination
# between neighbouring SNPs and in mean minor allele frequency.
_ALIKE_FOR_TRAINING = np.log([2.5, 4.0, 1.5])
# They share a null within these ratios in haplotypes and in SNPs, and within this root mean square difference
# between their backgrounds. Their thresholds then differ about as much as those from two seeds do.
_ALIKE_FOR_A_NULL, _BACKGROUND_DISTANCE = np.log([1.3, 1.5]), 0.07


def share_a_model(one: Profile, other: Profile) -> bool:
    def traits(profile: Profile) -> np.ndarray:
        sampling = profile.sampling
        frequency = np.arange(1, sampling.haplotypes) / sampling.haplotypes
        minor = np.minimum(frequency, 1 - frequency)
        seen = (
            profile.history.spectrum(sampling.haplotypes)
            * np.array(profile.damage.kept)[sampling.bins(minor)]
        )
        return np.log(
            [sampling.haplotypes, profile.recombination * profile.spacing, np.average(minor, weights=seen)]
        )

    return one.sampling.folded == other.sampling.folded and bool(
        (abs(traits(one) - traits(other)) < _ALIKE_FOR_TRAINING).all()
    )


def share_a_null(one: FittedGroup, other: FittedGroup) -> bool:
    """Whether a network can hardly tell the two genomes apart. A history that was given is never replaced."""
    groups = one, other
    sizes = np.log([(group.profile.sampling.haplotypes, group.snps) for group in groups])
    apart = np.subtract(one.background.values, other.background.values)
    given = {group.profile.history if group.account == "given" else None for group in groups}
    return bool(
        len(given) == 1
        and (np.ptp(sizes, axis=0) < _ALIKE_FOR_A_NULL).all()
        and np.sqrt(np.mean(apart**2)) < _BACKGROUND_DISTANCE
    )
