"""What ingest found out about the samples, and which of them each method uses."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class SampleTraits:
    """Samples are given by their numbers in the store. A store of format 1 has these defaults."""

    # Each set of duplicates or clones, with the best-called sample first.
    duplicates: list[list[int]] = field(default_factory=list)
    one_read: list[int] = field(default_factory=list)  # diploids whose every call is a single read
    haploid: dict[str, list[int]] = field(default_factory=dict)  # by contig: haploids written as diploids
    not_recombining: list[str] = field(default_factory=list)  # PLINK's codes that are a Y or a mitochondrion
    outliers: list[int] = field(default_factory=list)
    barely_called: list[int] = field(default_factory=list)

    def representatives(self, samples: int) -> np.ndarray:
        """(samples,) the sample that stands for each in the inversion search: itself, unless it is a
        duplicate.
        """
        standing = np.arange(samples)
        for members in self.duplicates:
            standing[members] = members[0]
        return standing

    def scanned(self, members: np.ndarray) -> np.ndarray:
        """Those of a population's `members` that the sweep scan uses."""
        kept = set(members.tolist()).difference(self.outliers, self.barely_called)
        for duplicates in self.duplicates:
            kept.difference_update([sample for sample in duplicates if sample in kept][1:])
        return np.array(sorted(kept), int)
