"""SNPs as the sweep scan sees them, whether real or simulated."""

from dataclasses import dataclass, field

import numpy as np

from armscan.core.kernels import bare_kernel, integer
from armscan.core.sharing import Subsample


@dataclass(frozen=True)
class Snps:
    position: np.ndarray  # (snps,) float64, ascending, in callable bases
    frequency: np.ndarray  # (snps,) float32, of the derived allele; of the rarer one where folded
    sharing: np.ndarray | None = None  # from `core.sharing.shared_runs`; a selection of SNPs has none

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, rows: slice | np.ndarray) -> Snps:
        return Snps(self.position[rows], self.frequency[rows])

    @property
    def minor(self) -> np.ndarray:
        return np.minimum(self.frequency, 1 - self.frequency)


@dataclass(frozen=True)
class Sampling:
    """How allele counts become frequencies."""

    haplotypes: int  # independent ones that the frequencies stand for
    projected: bool = (
        False  # frequencies of a larger or inbred sample are rounded to multiples of 1/haplotypes
    )
    folded: bool = False
    subsample: Subsample = field(default_factory=Subsample)

    def frequencies(self, derived: np.ndarray, called: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Frequencies among called alleles: 0 or 1 where the SNP does not vary.

        Where the ancestral allele is not `known`, the rarer one counts as derived.
        """
        frequency = np.empty(len(derived), np.float32)
        _frequencies(derived, called, known & (not self.folded), self.steps, frequency)
        return frequency

    @property
    def steps(self) -> int:
        """Frequencies are multiples of one over this; 0 where they are not rounded."""
        return self.haplotypes * self.projected

    @property
    def bin_edges(self) -> np.ndarray:
        """Minor allele counts at which the bins of the spectrum start: ever wider, as counts fall off."""
        edges = np.unique(np.rint(1.4 ** np.arange(30))).astype(int)
        return edges[edges <= max(2, 0.4 * self.haplotypes)]

    def bins(self, minor: np.ndarray) -> np.ndarray:
        """The spectrum bin of each minor allele frequency."""
        table = np.searchsorted(self.bin_edges[1:], np.arange(self.haplotypes + 1), side="right")
        return table[np.rint(minor * self.haplotypes).astype(np.intp)]

    def spectrum(self, minor: np.ndarray) -> np.ndarray:
        """SNPs in each bin."""
        return np.bincount(self.bins(minor), minlength=len(self.bin_edges))


def varies(frequency: np.ndarray) -> np.ndarray:
    return (frequency > 0) & (frequency < 1)


@bare_kernel
def frequency_of(derived: int, called: int, polarised: bool, steps: int) -> float:
    frequency = (derived if polarised else min(derived, called - derived)) / max(called, 1)
    return np.rint(frequency * steps) / steps if steps else frequency


@bare_kernel
def _frequencies(
    derived: np.ndarray, called: np.ndarray, polarised: np.ndarray, steps: int, frequency: np.ndarray
) -> None:
    for snp in range(len(derived)):
        frequency[snp] = frequency_of(integer(derived[snp]), integer(called[snp]), polarised[snp], steps)
