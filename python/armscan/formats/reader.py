"""What ingest needs of a file of genotypes. A format is one subclass, listed in `registry`."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from armscan.core.errors import InputError
from armscan.core.options import RunOptions
from armscan.formats.blocks import Block

# Large enough to hide Python's work on each chunk of a file, and small enough to stay in the CPU's cache.
CHUNK_BYTES = 4 << 20
# Twice the largest cohort sequenced so far, and 512 bytes for each of 500,000 samples.
MAX_SAMPLES = 1_000_000
MAX_LINE_BYTES = 256 << 20
LINE_TOO_LONG = (
    f"it is longer than the limit of {MAX_LINE_BYTES >> 20} MB. If the file is a VCF, drop the fields "
    "that armscan does not read: bcftools annotate -x INFO,^FORMAT/GT"
)


class GenotypeFile(ABC):
    """An input whose header has been read. A subclass is made from the path alone."""

    # PLINK writes the contig 0 for markers that have no place in the genome.
    is_from_plink = False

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


def checked_samples(names: Sequence[bytes], where: str) -> tuple[str, ...]:
    """The names of a file's samples, which must be distinct, in UTF-8, and not too many."""
    if len(names) > MAX_SAMPLES:
        raise InputError(
            f"{where}: there are more samples than the limit of {MAX_SAMPLES:,}. Take some of them."
        )
    try:
        samples = tuple(name.decode() for name in names)
    except UnicodeDecodeError as error:
        raise InputError(f"{where}: a sample's name is not UTF-8 text. Rename the samples.") from error
    name, count = Counter(samples).most_common(1)[0]
    if count > 1:
        raise InputError(
            f"{where}: duplicate sample {name!r}, {count} times. Give each sample a name of its own."
        )
    return samples
