"""An inversion's key: the tags from which any sample's karyotype can be read, and that reading."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from armscan.core.errors import InputError
from armscan.core.spacing import evenly
from armscan.core.tables import read_table, write_table
from armscan.inversions.genome import Genome
from armscan.inversions.genotyping.ends import Piece
from armscan.inversions.genotyping.karyotypes import MIN_SCATTER, Karyotypes, karyotype_chances
from armscan.inversions.statistics.tags import regress, tag_weights
from armscan.store.calls import alleles_called, alt_copies, ploidy_of

KEY_FILE = "keys.tsv"
_COLUMNS = ("inversion", "chrom", "position", "ref", "alt", "alt_in_other", "alt_in_counted", "r2", "scatter")
# Beside the tags that gave the karyotypes, a key has up to this many good ones, as other data have other
# SNPs.
_FURTHER_TAGS = 1000


@dataclass(frozen=True)
class Key:
    """Arrays of shape (tags,)."""

    inversion: str
    sites: list[tuple[str, int, str, str]]  # contig, position, REF and ALT
    alt_in_other: np.ndarray  # the frequency of ALT in the arrangement that is not counted
    alt_in_counted: np.ndarray
    r2: np.ndarray
    scatter: float  # of the cohort's own scores about their karyotypes, in copies

    def read(self, calls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(samples, copies) chances of each karyotype for hard (tags, samples) `calls`, and each ploidy."""
        ploidy, slope = (
            np.maximum(ploidy_of(calls).max(0), 1).astype(int),
            self.alt_in_counted - self.alt_in_other,
        )
        votes = (
            alt_copies(calls) / np.maximum(alleles_called(calls), 1) - self.alt_in_other[:, None]
        ) / slope[:, None]
        weight = tag_weights(self.r2)[:, None] * (calls > 0)
        weight /= np.maximum(weight.sum(0), 1e-9)
        share = (weight * votes).sum(0)
        # Few tags, or tags that disagree, leave more doubt than the cohort's own samples did.
        frequencies = np.clip([self.alt_in_other, self.alt_in_counted], 0.01, 0.99)
        expected = (frequencies * (1 - frequencies)).mean(0)[:, None] / slope[:, None] ** 2 / ploidy
        error = np.sqrt((weight**2 * np.maximum((votes - share) ** 2, expected)).sum(0)) * ploidy
        scatter = np.maximum(error, max(self.scatter, MIN_SCATTER))
        return karyotype_chances(share * ploidy, scatter, ploidy, np.ones((1, ploidy.max() + 1))), ploidy


def key_of(
    genome: Genome, inversion: str, used: np.ndarray, pieces: Sequence[Piece], karyotypes: Karyotypes
) -> Key:
    """`used` are the tags that gave the `karyotypes`, by their index in the genome."""
    good = np.concatenate(
        [p.first + p.inside.start + np.flatnonzero(p.r2[p.inside] >= 0.8 * p.peak) for p in pieces]
    )
    index = np.union1d(used, np.sort(good)[evenly(len(good), _FURTHER_TAGS)])
    fit, sites = regress(genome.calls(index), karyotypes.share), genome.store.sites_at(index)
    other, kept = fit.level - fit.slope * karyotypes.share.mean(), np.flatnonzero(abs(fit.slope) > 0.05)
    chroms = [genome.arms[arm].chrom for arm in genome.arm_of(index).tolist()]
    places = [
        (chroms[k], int(sites.position[k]), chr(sites.ref[k]), chr(sites.alt[k])) for k in kept.tolist()
    ]
    return Key(inversion, places, other[kept], (other + fit.slope)[kept], fit.r2[kept], karyotypes.scatter)


def write_keys(folder: Path, keys: Iterable[Key]) -> None:
    def rows(key: Key) -> Iterator[tuple[object, ...]]:
        numbers = np.round([key.alt_in_other, key.alt_in_counted, key.r2], 3).T.tolist()
        for site, values in zip(key.sites, numbers, strict=True):
            yield key.inversion, *site, *values, round(key.scatter, 3)

    write_table(folder / KEY_FILE, _COLUMNS, (row for key in keys for row in rows(key)))


def read_keys(results: Path) -> list[Key]:
    """From the results of a run, or the folder of `armscan inversions`."""
    file = results / KEY_FILE if (results / KEY_FILE).exists() else results / "inversions" / KEY_FILE
    by_inversion, keys = defaultdict(list), []
    try:
        for row in read_table(file):
            by_inversion[row["inversion"]].append(row)
        for inversion, rows in by_inversion.items():
            sites = [(row["chrom"], int(row["position"]), row["ref"], row["alt"]) for row in rows]
            other, counted, r2, scatter = np.array(
                [[row[name] for row in rows] for name in _COLUMNS[5:]], float
            )
            keys.append(Key(inversion, sites, other, counted, r2, float(scatter[0])))
    except (OSError, KeyError, ValueError) as error:
        raise InputError(
            f"{results} has no readable inversions/{KEY_FILE}. Give the results of a run that reported "
            "inversions, "
            "from armscan 0.2.0 or later."
        ) from error
    return keys
