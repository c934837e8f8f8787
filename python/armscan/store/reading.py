"""The genotype store: sorted biallelic SNPs and their calls, read a few megabytes at a time.

store.json     samples, populations, contigs, arms, and the samples' traits
sites.bin      a SITE for each SNP, arm after arm
calls.bin      rows of calls, as `packing` describes, in the order of the input; some belong to no site
excluded.npy   masked and uncallable stretches, as genome keys
ingest.json    what was kept and left out, and each sample's statistics, for the report
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from armscan.core.errors import InputError
from armscan.core.intervals import genome_key
from armscan.core.names import match_contigs
from armscan.core.provenance import digest_of_files
from armscan.core.sharing import STEP_SNPS
from armscan.core.tables import read_document
from armscan.store import packing
from armscan.store.arms import Arm, batches_of
from armscan.store.calls import (
    MAX_PLOIDY,
    as_expected,
    as_haploid,
)
from armscan.store.counts import Counts
from armscan.store.disk import read_items, read_ranges, search_items
from armscan.store.haplotype_bits import sample_bits
from armscan.store.likelihoods import count_expected, expect_rows
from armscan.store.phase import Phase, count_phased, unpack_phase
from armscan.store.subsample import subsample_alleles
from armscan.store.traits import SampleTraits

FORMAT_VERSION = 2
# Format 1 lacks only what format 2 adds: phase, likelihoods and what is known of the samples.
_READABLE = (1, 2)
SITE = np.dtype(
    [
        ("position", "<i8"),
        ("offset", "<i8"),
        ("ref", "u1"),
        ("alt", "u1"),
        ("ancestral", "i1"),
        ("layout", "u1"),
    ]
)
WORD = np.dtype("<i8")
_BLOCK_CALLS = 4 << 20
# Reading through a gap of this many bytes is cheaper than another system call.
_GAP_BYTES = 8192
_TAKEN_ROWS = 1024


@dataclass(frozen=True)
class Sites:
    """Arrays of shape (snps,)."""

    position: np.ndarray  # int64, 1-based, rising
    ref: np.ndarray  # uint8, ASCII
    alt: np.ndarray  # uint8, ASCII
    ancestral: np.ndarray  # int8: 0 REF, 1 ALT, -1 unknown


def read_description(folder: Path, name: str, readable: Sequence[int]) -> dict[str, Any]:
    """The JSON file that describes a store or a part, if it has the format that this version reads."""
    description = read_document(folder, name, "ingest")
    if (version := description.pop("format", None)) not in readable:
        raise InputError(
            f"{folder} has format {version}, and this armscan reads format {readable[-1]}. Run armscan "
            "ingest again."
        )
    return description


def read_rows(
    path: Path, rows: np.ndarray, lengths: np.ndarray, spare: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """The first `lengths` words of ROWs or SITEs, with room for `spare` more, and each one's offset among
    them.
    """
    gap = min(_GAP_BYTES, _GAP_BYTES * _TAKEN_ROWS // max(1, len(rows))) // WORD.itemsize
    return read_ranges(path, WORD, rows["offset"].copy(), lengths, gap, spare)


def _as_sites(sites: np.ndarray) -> Sites:
    return Sites(*(sites[field].copy() for field in ("position", "ref", "alt", "ancestral")))


class Store:
    """A store's folder, opened for reading. Threads may share one.

    `armscan.store.calls` describes hard and expected calls, and has the functions that take them apart.
    """

    def __init__(self, path: Path, description: dict[str, Any]) -> None:
        self.path = path
        self.samples: tuple[str, ...] = tuple(description["samples"])
        self.populations = {name: np.array(members) for name, members in description["populations"].items()}
        self.contig_lengths: dict[str, int] = description["contig_lengths"]
        self.polarised: bool = description["polarised"]
        self.arms = tuple(
            Arm(index, *row) for index, row in enumerate(zip(*description["arms"], strict=True))
        )
        self.uses_likelihoods: bool = description.get("uses_likelihoods", False)
        self.traits = SampleTraits(**description.get("traits", {}))
        self.batches = batches_of(self.arms)
        self.snps = sum(arm.snps for arm in self.arms)
        self._identity: str | None = description.get("identity")
        # The index of each arm's first SNP in the whole store, and then the number of SNPs.
        self.first_site = np.cumsum([0, *(arm.snps for arm in self.arms)]).tolist()

    @staticmethod
    def open(path: str | Path | Store) -> Store:
        if isinstance(path, Store):
            return path
        return Store(Path(path), read_description(Path(path), "store.json", _READABLE))

    def __fspath__(self) -> str:
        return str(self.path)

    @cached_property
    def identity(self) -> str:
        """What later stages record, to tell this store from any other. Stores of 0.1.0 did not save it."""
        if self._identity:
            return self._identity
        members = {name: indices.tolist() for name, indices in self.populations.items()}
        files = (self.path / name for name in ("sites.bin", "calls.bin", "excluded.npy"))
        return digest_of_files(files, repr((self.samples, members, self.arms)))

    def sites(self, arm: Arm, first: int = 0, stop: int | None = None) -> Sites:
        return _as_sites(self._sites(arm, first, stop))

    def sites_at(self, index: np.ndarray) -> Sites:
        """The SNPs at `index`, which counts from the first arm's first."""
        return _as_sites(np.concatenate([np.empty(0, SITE), *self._sites_at(index)]))

    def rows_before(self, arm: Arm, positions: Sequence[int]) -> list[int]:
        """How many of the arm's SNPs lie before each position."""
        span = self.first_site[arm.index : arm.index + 2]
        return search_items(self.path / "sites.bin", SITE, "position", span[0], span[1], positions)

    def positions(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield (arm index, position) of all SNPs in genome order, a few megabytes at a time."""
        total, step = self.first_site[-1], _BLOCK_CALLS // SITE.itemsize
        for first in range(0, total, step):
            stop = min(first + step, total)
            arms = np.repeat(np.arange(len(self.arms)), np.diff(np.clip(self.first_site, first, stop)))
            yield arms, read_items(self.path / "sites.bin", SITE, first, stop)["position"]

    def calls(
        self, arm: Arm, first: int = 0, stop: int | None = None, *, expected: bool = False
    ) -> np.ndarray:
        """(snps, samples) hard calls.

        With `expected`, they are expected calls if the cohort's are uncertain.
        """
        return self._calls(self._sites(arm, first, stop), np.array(arm.index), expected)

    def calls_at(self, index: np.ndarray, *, expected: bool = False) -> np.ndarray:
        """The same for the SNPs at `index`, which counts from the first arm's first."""
        sites = np.concatenate([np.empty(0, SITE), *self._sites_at(index)])
        arms = np.searchsorted(self.first_site, index, "right") - 1 if self.traits.haploid else index
        return self._calls(sites, arms, expected)

    def phase(self, arm: Arm, first: int = 0, stop: int | None = None) -> Phase:
        sites, samples = self._sites(arm, first, stop), len(self.samples)
        lengths = packing.phase_sets_start(sites["layout"].astype(int), samples)
        rows = self._words(sites, lengths)
        if (with_sets := sites["layout"] & packing.PHASE_SETS != 0).any():
            count_phased(*rows, samples, phased := np.zeros(len(sites), int))
            rows = self._words(sites, lengths + with_sets * ((phased + 1) // 2))
        phase = Phase(np.zeros((len(sites), samples), np.uint8), np.zeros((len(sites), samples), np.uint32))
        unpack_phase(*rows, phase.order, phase.phase_set)
        return phase

    def alleles(
        self, arm: Arm, rows: np.ndarray, samples: Sequence[int], ploidy: int, phased: bool
    ) -> Iterator[np.ndarray]:
        """The alleles of a subsample, `samples`, at the arm's rising `rows`, some whole steps at a time."""
        chosen, size = np.array(samples), max(1, _BLOCK_CALLS // len(self.samples) // STEP_SNPS) * STEP_SNPS
        for wanted in (rows[first : first + size] for first in range(0, len(rows), size)):
            sites = self._sites(arm, wanted[0], wanted[-1] + 1).take(wanted - wanted[0])
            lengths = (
                packing.phase_sets_start(sites["layout"].astype(int), len(self.samples)) if phased else None
            )
            words = self._words(sites, lengths)
            yield subsample_alleles(words, len(self.samples), chosen, ploidy, phased, self.uses_likelihoods)

    def blocks(self, arm: Arm, first: int = 0, stop: int | None = None) -> Iterator[tuple[int, np.ndarray]]:
        """Yield (first row, calls), a few megabytes at a time."""
        for low, high in self._steps(arm, first, stop):
            yield low, self.calls(arm, low, high)

    def counts(
        self, arm: Arm, samples: np.ndarray | Sequence[int], first: int = 0, stop: int | None = None
    ) -> Counts:
        """Allele counts among the distinct sample indices `samples`.

        From likelihoods, `called` is the number of alleles that would tell as much as the reads do, and `alt`
        is that times the frequency of highest likelihood. Neither is then a whole number.
        """
        return self.counts_of(arm, [samples], first, stop)[0]

    def counts_of(
        self, arm: Arm, groups: Sequence[np.ndarray | Sequence[int]], first: int = 0, stop: int | None = None
    ) -> list[Counts]:
        """`counts` for each of several groups of samples, from one reading."""
        members = [np.unique(np.asarray(samples, np.int64)) for samples in groups]
        bits, haploid = list(map(self._bits, members)), self._bits(self._single_allele(arm))
        pieces = [[np.empty((3, 0), np.int32)] for _ in groups]
        for low, high in self._steps(arm, first, stop):
            rows = self._words(self._sites(arm, low, high))
            for indices, own_bits, own in zip(members, bits, pieces, strict=True):
                packing.count_rows(
                    *rows, indices, own_bits, haploid, counts := np.empty((3, high - low), np.int32)
                )
                if self.uses_likelihoods and len(indices):
                    room = np.empty((7, len(indices)), np.float32)
                    count_expected(
                        *rows, len(self.samples), indices, room, counts := counts.astype(np.float32)
                    )
                own.append(counts)
        return [Counts(*np.concatenate(own, axis=1)) for own in pieces]

    def sample_bits(self, arm: Arm, edges: np.ndarray, ploidy: np.ndarray, phased: bool) -> np.ndarray:
        """Each sample's calls between each two of the arm's rows `edges`, as `haplotype_bits` describes
        them.
        """
        sites = self._sites(arm, edges[0], edges[-1])
        lengths = packing.phase_sets_start(sites["layout"].astype(int), len(self.samples)) if phased else None
        return sample_bits(self._words(sites, lengths), edges - edges[0], ploidy, phased)

    def ploidy(self, arm: Arm, first: int = 0, stop: int | None = None) -> np.ndarray:
        """(samples,) uint8: each sample's commonest number of alleles called on the arm, or 0 for none."""
        tally = self._ploidy_tally(arm, first, stop)
        commonest = MAX_PLOIDY - tally[:0:-1].argmax(axis=0)
        single = self._single_allele(arm)
        commonest[single] = np.minimum(commonest[single], 1)
        return np.where(tally[1:].any(0), commonest, 0).astype(np.uint8)

    def joined(self, arms: Sequence[Arm]) -> Arm | None:
        """Consecutive `arms` as one, whose rows are theirs in turn, so that they can be read together.

        That is None if some sample's ploidy varies among them.
        """
        whole = replace(arms[0], snps=sum(arm.snps for arm in arms))
        haploid = {tuple(self.traits.haploid.get(arm.chrom, ())) for arm in arms}
        if len(haploid) > 1 or (np.count_nonzero(self._ploidy_tally(whole)[1:], axis=0) > 1).any():
            return None
        return whole

    def excluded(self, chrom: str) -> np.ndarray:
        """(stretches, 2) int64: what is masked or not callable, merged and sorted, 1-based and inclusive."""
        ranks, starts, ends = self._excluded
        origin = genome_key(ranks[chrom], 0)
        first, stop = np.searchsorted(starts, [origin, genome_key(ranks[chrom] + 1, 0)])
        return np.column_stack([starts[first:stop], ends[first:stop]]) - origin

    def excluded_before(self, chrom: str, position: np.ndarray) -> np.ndarray:
        """The bases of `excluded` stretches that end before each position."""
        if not self.has_exclusions:
            return np.zeros_like(position)
        ranks, _, ends = self._excluded
        origin = genome_key(ranks[chrom], 0)
        total = self._excluded_bases
        return total[np.searchsorted(ends, origin + position)] - total[np.searchsorted(ends, origin)]

    def excluded_within(self, chrom: str, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The `excluded` bases from each `start` to its `end`."""
        if not self.has_exclusions or not len(stretches := self.excluded(chrom)):
            return np.zeros_like(start)
        edges, total = (stretches - [1, 0]).ravel(), np.cumsum(np.diff(stretches) + 1)
        so_far = np.column_stack([np.r_[0, total[:-1]], total]).ravel()
        return np.rint(np.interp(end, edges, so_far) - np.interp(start - 1, edges, so_far)).astype(int)

    @cached_property
    def _excluded_bases(self) -> np.ndarray:
        _, starts, ends = self._excluded
        return np.append(0, np.cumsum(ends - starts + 1))

    @property
    def has_exclusions(self) -> bool:
        return len(self._excluded[1]) > 0

    def match_contigs(self, names: Iterable[str], source_path: str | Path) -> dict[str, str]:
        """Map a side file's contig names to ours. Raises InputError if none matches."""
        return match_contigs(names, self.contig_lengths, source_path)

    @cached_property
    def _excluded(self) -> tuple[dict[str, int], np.ndarray, np.ndarray]:
        starts, ends = np.load(self.path / "excluded.npy").T.copy()
        return {name: rank for rank, name in enumerate(self.contig_lengths)}, starts, ends

    def _ploidy_tally(self, arm: Arm, first: int = 0, stop: int | None = None) -> np.ndarray:
        """(MAX_PLOIDY + 1, samples): how many calls have each number of alleles."""
        tally = np.zeros((MAX_PLOIDY + 1, len(self.samples)), np.int64)
        for low, high in self._steps(arm, first, stop):
            packing.tally_ploidy(*self._words(self._sites(arm, low, high)), tally)
        return tally

    def _steps(self, arm: Arm, first: int, stop: int | None) -> Iterator[tuple[int, int]]:
        first, stop, _ = slice(first, stop).indices(arm.snps)
        step = max(1, _BLOCK_CALLS // len(self.samples))
        return ((low, min(low + step, stop)) for low in range(first, stop, step))

    def _sites(self, arm: Arm, first: int, stop: int | None) -> np.ndarray:
        first, stop, _ = slice(first, stop).indices(arm.snps)
        origin = self.first_site[arm.index]
        return read_items(self.path / "sites.bin", SITE, origin + first, origin + stop)

    def _sites_at(self, index: np.ndarray) -> Iterator[np.ndarray]:
        for first in range(0, len(index), _TAKEN_ROWS):
            wanted, gap = index[first : first + _TAKEN_ROWS], _GAP_BYTES // SITE.itemsize
            around, places = read_ranges(self.path / "sites.bin", SITE, wanted, np.ones_like(wanted), gap)
            yield around.take(places)

    def _words(
        self, sites: np.ndarray, lengths: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The sites' words, with each row's offset and layout.

        By default they end with any likelihoods in use.
        """
        layouts = sites["layout"].copy()
        if lengths is None:
            length_of = packing.phase_start if self.uses_likelihoods else packing.call_words
            lengths = length_of(layouts.astype(int), len(self.samples))
        return *read_rows(self.path / "calls.bin", sites, lengths), layouts

    def _calls(self, sites: np.ndarray, arms: np.ndarray, expected: bool) -> np.ndarray:
        """`arms` is the index of the sites' arm, or of each one's."""
        samples, rows = len(self.samples), self._words(sites)
        codes = packing.code_buffer(len(sites) * samples)
        packing.unpack_rows(*rows, samples, codes)
        calls = codes[: len(sites) * samples].reshape(len(sites), samples)
        for arm in np.unique(arms).tolist() if self.traits.haploid else ():
            if haploid := self.traits.haploid.get(self.arms[arm].chrom):
                cells = np.ix_(np.broadcast_to(arms == arm, len(sites)), np.array(haploid))
                calls[cells] = as_haploid(calls[cells])
        if expected and (self.uses_likelihoods or self.traits.one_read):
            calls = as_expected(calls, np.array(self.traits.one_read, int))
            if self.uses_likelihoods:
                expect_rows(*rows, np.arange(samples), np.empty((7, samples), np.float32), calls)
        return calls

    def _single_allele(self, arm: Arm) -> np.ndarray:
        """The samples whose calls on this arm hold one allele, however they were written."""
        return np.array([*self.traits.one_read, *self.traits.haploid.get(arm.chrom, ())], int)

    def _bits(self, samples: np.ndarray) -> np.ndarray:
        chosen = np.zeros(-(-len(self.samples) // 64) * 64, bool)
        chosen[samples] = True
        return np.packbits(chosen, bitorder="little").view(WORD)
