"""Each inversion against each trait that --trait names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from armscan.core.spacing import evenly
from armscan.core.tables import write_table
from armscan.formats.side_files.traits import Trait
from armscan.inversions.genome import Genome, Stretch
from armscan.inversions.genotyping.karyotypes import Karyotypes
from armscan.inversions.search.background import Background
from armscan.inversions.statistics.dosage import centred, is_informative, unit_rows
from armscan.inversions.statistics.mixed_model import Kinship, drift_test, mixed_model_test

# Kinship needs this many SNPs outside the inversions, and is estimated from at most this many calls.
_FEWEST_SNPS, _MOST_CALLS = 100, 20_000_000
_FEWEST_SAMPLES = 10
# A trait differs only between populations if those, or ancestry, explain this share of its variance.
_BETWEEN_SHARE = 0.95


@dataclass(frozen=True)
class GenotypedEvent:
    id: str
    pieces: Sequence[Stretch]
    karyotypes: Karyotypes


def write_trait_tests(
    folder: Path,
    genome: Genome,
    background: Background,
    events: Sequence[GenotypedEvent],
    traits: Sequence[Trait],
) -> None:
    flanked = [piece.widened(piece.span / 10) for event in events for piece in event.pieces]
    index = background.index[background.outside(flanked)]
    calls = genome.calls(index[evenly(len(index), max(_MOST_CALLS // genome.samples, _FEWEST_SNPS))])
    write_table(
        folder / "traits.tsv",
        ("inversion", "trait", "samples", "effect", "p_value", "test"),
        (row for trait in traits for row in _tests(genome, calls, events, trait)),
    )
    write_table(
        folder / "trait_values.tsv",
        ("trait", "sample", "value", "category"),
        (
            (trait.name, name, None, trait.categories[int(value)])
            if trait.categories
            else (trait.name, name, value, None)
            for trait in traits
            for name, value in zip(genome.store.samples, trait.values.tolist(), strict=True)
            if np.isfinite(value)
        ),
    )


def _tests(
    genome: Genome, calls: np.ndarray, events: Sequence[GenotypedEvent], trait: Trait
) -> Iterator[tuple[object, ...]]:
    known = np.isfinite(trait.values[genome.distinct])
    values, calls = trait.values[genome.distinct][known], calls[:, known]
    calls, levels = calls[is_informative(calls, 2, 0)], np.unique(values)
    if len(values) < _FEWEST_SAMPLES or len(levels) < 2 or len(calls) < _FEWEST_SNPS:
        lacking = (
            "SNPs lie outside the inversions"
            if len(calls) < _FEWEST_SNPS <= len(values) * _FEWEST_SAMPLES
            else "samples have a value"
        )
        yield from (
            (event.id, trait.name, len(values), None, None, f"none: too few {lacking}") for event in events
        )
        return
    columns = 1.0 * (values[:, None] == levels[1:]) if trait.categories else values[:, None]
    snps = unit_rows(centred(calls))
    kinship = Kinship.of(snps)
    population = np.zeros((len(genome.store.samples), len(genome.store.populations)))
    for number, members in enumerate(genome.store.populations.values()):
        population[members, number] = 1
    groupings = kinship.ancestry, population[genome.distinct][known]
    between = any(_explained(columns, by) > _BETWEEN_SHARE for by in groupings)
    kinship = Kinship.of(snps[::2]) if between else kinship
    for event in events:
        # An undecided sample counts with its expected copies, and one without calls with the mean.
        share = event.karyotypes.share[known]
        share = np.where(np.isfinite(event.karyotypes.score[known]), share, share.mean())
        effect, p_value = (
            drift_test(share, columns, kinship, snps[1::2])
            if between
            else mixed_model_test(share, columns, kinship)
        )
        test = "between populations" if between else "within populations"
        yield event.id, trait.name, len(values), effect if columns.shape[1] == 1 else None, p_value, test


def _explained(columns: np.ndarray, by: np.ndarray) -> float:
    by, columns = by - by.mean(0), columns - columns.mean(0)
    return float(np.square(by @ np.linalg.lstsq(by, columns)[0]).sum() / np.square(columns).sum())
