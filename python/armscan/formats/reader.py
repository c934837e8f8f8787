"""What ingest needs of a file of genotypes. A format is one subclass, listed in `registry`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from armscan.core.options import RunOptions
from armscan.formats.records import Block

# Large enough to hide Python's work on each chunk of a file, and small enough to stay in the CPU's cache.
CHUNK_BYTES = 4 << 20


class GenotypeFile(ABC):
    """An input whose header has been read. A subclass is made from the path alone."""

    def __init__(self, path: Path, samples: Sequence[str], contig_lengths: dict[str, int]) -> None:
        """`contig_lengths` holds the contigs that the file declares, with 0 for an unknown length."""
        self.path, self.size = path, path.stat().st_size
        self.samples, self.contig_lengths = samples, contig_lengths

    @staticmethod
    @abstractmethod
    def recognises(start: bytes) -> bool:
        """Whether a file that starts with these bytes, once any gzip is undone, has this format."""

    def cut(self, offset: int) -> int:
        """The first byte from `offset` on, which is inside the file, at which a part may start."""
        return self.size

    @abstractmethod
    def read(self, columns: np.ndarray, span: range, chosen: RunOptions) -> Iterator[tuple[Block, int]]:
        """Yield the records in a `span` of bytes between two cuts, for the samples number `columns`.

        Each block comes with the byte of the file that has been reached.
        """
