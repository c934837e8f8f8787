"""The files of an inversions folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from armscan.core.spacing import evenly
from armscan.core.tables import cell, write_table
from armscan.inversions.divergence import Divergence, divergence
from armscan.inversions.genome import Genome, Stretch
from armscan.inversions.genotyping.ends import Piece
from armscan.inversions.new_samples.key import key_of, write_keys
from armscan.inversions.search.background import COMMON_FREQUENCY, Background
from armscan.inversions.statistics.axes import principal_components
from armscan.inversions.statistics.dosage import centred, is_informative, unit
from armscan.inversions.statistics.equilibrium import hardy_weinberg_p, karyotype_counts, main_counts
from armscan.inversions.traits import GenotypedEvent
from armscan.inversions.verdict.arrangements import Arrangements, arrange
from armscan.inversions.verdict.judging import Finding
from armscan.inversions.verdict.linkage import r2_matrix, within_groups
from armscan.inversions.verdict.measuring import INTERVAL_SNPS
from armscan.store.calls import heterozygosity

_DIVERGENCE = ("fst", "dxy", "pi_counted", "pi_other")
COLUMNS = (
    *("id", "chrom", "start", "end", "verdict", "frequency", "event", "arm"),
    *("start_low", "start_high", "end_low", "end_high", "snps", "tags", "samples_called", "karyotype_counts"),
    *("heterozygosity", "hwe_p", "ld_overall", "ld_within", "sharpness", "ancestry_r2", "best_tags"),
    *("region", "reason", "probability", "place", "arrangements", "counted"),
    *_DIVERGENCE,
)
_LISTED_TAGS, _BEST_TAGS = 50, 5
_LD_SNPS = 128
_GENOME_COMPONENTS = 10


@dataclass(frozen=True)
class _Interval:
    """Each sample inside an event."""

    components: np.ndarray  # (samples, 2), NaN where there are fewer
    heterozygosity: np.ndarray  # (samples,), for each SNP


@dataclass(frozen=True)
class _Row:
    id: str
    event: str
    place: str
    finding: Finding
    arrangements: Arrangements
    piece: Piece
    interval: _Interval
    divergence: Divergence
    best: np.ndarray  # rows of the piece's arrays: its best tags, best first


def write_findings(folder: Path, genome: Genome, findings: Sequence[Finding]) -> list[GenotypedEvent]:
    """Returns the events that are inversions, or could be."""
    rows, names = _rows(genome, findings), genome.store.samples
    write_table(folder / "inversions.tsv", COLUMNS, (_summary(genome, row) for row in rows))
    write_table(
        folder / "karyotypes.tsv",
        ("inversion", "sample", "karyotype", "confidence", "arrangements"),
        (line for row in rows for line in _karyotypes(genome, row)),
    )
    write_table(
        folder / "coordinates.tsv",
        ("inversion", "sample", "score", "pc1", "pc2", "heterozygosity"),
        (
            (row.id, name, *values)
            for row in rows
            for name, values in zip(names, _coordinates(row)[genome.column].round(4).tolist(), strict=True)
        ),
    )
    write_table(
        folder / "frequencies.tsv",
        ("inversion", "population", "samples", "frequency", "karyotype_counts", "hwe_p"),
        (line for row in rows for line in _frequencies(genome, row)),
    )
    write_table(
        folder / "tags.tsv",
        ("inversion", "chrom", "position", "ref", "alt", "r2", "rarer_arrangement_allele", "counted_allele"),
        (line for row in rows for line in _tags(genome, row)),
    )
    for row in rows:
        piece = row.piece
        _save(folder / "associations", row.id, position=piece.position, r2=piece.r2, log10_p=piece.log10_p)
        _save(folder / "ld", row.id, **_ld(genome, row))
    write_table(
        folder / "divergence.tsv",
        ("inversion", "chrom", "start", "end", "snps", *_DIVERGENCE),
        (
            (row.id, genome.arms[row.piece.arm].chrom, *line)
            for row in rows
            for own in [row.divergence]
            for line in zip(own.start, own.end, own.snps, *own.statistics(), strict=True)
        ),
    )
    possible = [
        (row.id, row.finding.examined, row.arrangements.karyotypes)
        for row in rows
        if row.id == row.event
        and row.finding.verdict in ("inversion", "unresolved")
        and row.arrangements.karyotypes.discrete
    ]
    write_keys(
        folder, (key_of(genome, name, item.event.tags, item.pieces, own) for name, item, own in possible)
    )
    return [GenotypedEvent(name, item.event.pieces, own) for name, item, own in possible]


def write_genome_pca(folder: Path, genome: Genome, background: Background) -> np.ndarray:
    """Write pca.tsv, and return each component's share of the variance."""
    store = genome.store
    found = principal_components(
        lambda: map(centred, genome.blocks(background.index)), genome.samples, _GENOME_COMPONENTS, genome.seed
    )
    population = {member: name for name, members in store.populations.items() for member in members.tolist()}
    write_table(
        folder / "pca.tsv",
        ("sample", "population", *(f"pc{number + 1}" for number in range(len(found.variance)))),
        (
            (store.samples[n], population.get(n), *scores)
            for n, scores in enumerate(found.scores[genome.column].round(4).tolist())
        ),
    )
    return found.variance


def _save(folder: Path, name: str, **arrays: np.ndarray) -> None:
    folder.mkdir(exist_ok=True)
    np.savez(folder / f"{name}.npz", allow_pickle=False, **arrays)


def _rows(genome: Genome, findings: Sequence[Finding]) -> list[_Row]:
    """An event's pieces follow each other, and the event takes the id of the first."""
    rows: list[_Row] = []
    events = []
    for finding, arrangements in zip(findings, arrange(genome, findings), strict=True):
        events.append(f"inv{len(rows) + 1}")
        interval = _interval(genome, finding.examined.event.pieces, arrangements.karyotypes.share)
        for piece in sorted(finding.examined.pieces, key=lambda piece: (piece.arm, piece.start.position)):
            names = f"inv{len(rows) + 1}", events[-1], events[arrangements.place]
            measured = interval, divergence(genome, piece.stretch, arrangements.karyotypes)
            rows.append(
                _Row(*names, finding, arrangements, piece, *measured, _best_tags(piece, genome.samples))
            )
    return rows


def _best_tags(piece: Piece, samples: int) -> np.ndarray:
    r2, good = piece.r2, piece.tags(samples)
    # Equally good tags are taken from along the whole interval.
    top = good[r2[good] >= r2[good].max(initial=0) - 1e-3]
    rest = np.setdiff1d(good, top) if len(top) < _LISTED_TAGS else top[:0]
    top = top[evenly(len(top), _LISTED_TAGS)]
    leading = np.isin(np.arange(len(top)), evenly(len(top), _BEST_TAGS))
    return np.r_[top[leading], top[~leading], rest[np.argsort(-r2[rest], kind="stable")]][:_LISTED_TAGS]


def _interval(genome: Genome, pieces: Sequence[Stretch], share: np.ndarray) -> _Interval:
    calls = genome.calls(genome.spread(pieces, INTERVAL_SNPS))
    blocks = np.array_split(calls, max(1, calls.size >> 20))
    found = principal_components(lambda: map(centred, blocks), genome.samples, 2, genome.seed).scores
    components = np.full((genome.samples, 2), np.nan)
    components[:, : found.shape[1]] = found * np.where(unit(share) @ found < -1, -1, 1)
    total, count = np.sum([np.sum(heterozygosity(block), axis=1, dtype=float) for block in blocks], axis=0)
    return _Interval(components, total / np.where(count, count, np.nan))


def _karyotypes(genome: Genome, row: _Row) -> Iterator[tuple[object, ...]]:
    found, letters = row.arrangements.karyotypes, row.arrangements.letters()
    copies, confidence = found.copies.tolist(), found.confidence.round(4).tolist()
    for name, own in zip(genome.store.samples, genome.column.tolist(), strict=True):
        yield row.id, name, copies[own] if copies[own] >= 0 else None, confidence[own], letters[own]


def _coordinates(row: _Row) -> np.ndarray:
    score = row.arrangements.karyotypes.score
    return np.column_stack([score, row.interval.components, row.interval.heterozygosity])


def _listed(values: np.ndarray | Sequence[float]) -> str | None:
    return ",".join(map(cell, values)) or None


def _summary(genome: Genome, row: _Row) -> tuple[object, ...]:
    evidence, piece = row.finding.examined.evidence, row.piece
    arm, karyotypes = genome.arms[piece.arm], row.arrangements.karyotypes
    counts, seen = karyotype_counts(karyotypes.copies, karyotypes.ploidy), row.interval.heterozygosity
    groups = [seen[(karyotypes.copies == copies) & np.isfinite(seen)] for copies in range(len(counts))]
    measures = (evidence.ld_overall, evidence.ld_within, evidence.sharpness, evidence.ancestry_r2)
    return (
        *(row.id, arm.chrom, piece.start.position, piece.end.position, row.finding.verdict),
        *(karyotypes.frequency, row.event, arm.name),
        *(piece.start.low, piece.start.high, piece.end.low, piece.end.high),
        *(len(piece.r2[piece.inside]), len(piece.tags(genome.samples))),
        *(counts.sum(), _listed(counts)),
        _listed([round(group.mean(), 4) if len(group) else np.nan for group in groups]),
        hardy_weinberg_p(main_counts(karyotypes.copies, karyotypes.ploidy)),
        *(round(value, 4) for value in measures),
        _listed(piece.position[row.best[:_BEST_TAGS]]),
        *(row.finding.examined.event.region, row.finding.reason, row.finding.probability),
        *(row.place, len(row.arrangements.copies), row.arrangements.counted),
        *row.divergence.whole().statistics()[:, 0],
    )


def _frequencies(genome: Genome, row: _Row) -> Iterator[tuple[object, ...]]:
    karyotypes = row.arrangements.karyotypes
    for name, members in genome.store.populations.items():
        members = np.unique(genome.column[members])
        called = members[karyotypes.copies[members] >= 0]
        copies, ploidy = karyotypes.copies[called], karyotypes.ploidy[called]
        frequency = copies.sum() / ploidy.sum() if len(called) else np.nan
        counts = karyotype_counts(copies, karyotypes.ploidy)
        yield (
            row.id,
            name,
            len(called),
            frequency,
            _listed(counts),
            hardy_weinberg_p(main_counts(copies, ploidy)),
        )


def _tags(genome: Genome, row: _Row) -> Iterator[tuple[object, ...]]:
    piece, arm = row.piece, genome.arms[row.piece.arm]
    sites, order = genome.store.sites_at(piece.first + row.best), np.argsort(row.best)
    calls = genome.calls(piece.first + row.best[order])[np.argsort(order)]
    follows = centred(calls) @ unit(row.arrangements.karyotypes.share) > 0
    for site, r2 in enumerate(piece.r2[row.best].tolist()):
        ref, alt = chr(sites.ref[site]), chr(sites.alt[site])
        counted, other = (alt, ref) if follows[site] else (ref, alt)
        rarer = counted if row.arrangements.counts_rarer else other
        yield row.id, arm.chrom, sites.position[site], ref, alt, round(r2, 4), rarer, counted


def _ld(genome: Genome, row: _Row) -> dict[str, np.ndarray]:
    stretch = row.piece.stretch
    index = genome.spread([stretch.widened(stretch.span / 4)], 8 * _LD_SNPS)
    calls = genome.panel_calls(index)
    common = np.flatnonzero(is_informative(calls, 2, COMMON_FREQUENCY / 2))
    common = common[evenly(len(common), _LD_SNPS)]
    return {
        "position": genome.position_of(index[common]),
        "overall": r2_matrix(centred(calls[common])),
        "within": r2_matrix(within_groups(calls[common], row.finding.examined.homokaryotypes)),
    }
