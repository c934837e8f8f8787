"""From decoded parts to a store: sort, join, mask, polarise and count."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import reduce
from operator import or_
from pathlib import Path

import numpy as np

from armscan.core import intervals
from armscan.core.intervals import MAX_POSITION, POSITION_BITS, genome_key
from armscan.core.names import in_natural_order
from armscan.core.options import RunOptions
from armscan.core.parallel import ordered_map
from armscan.core.tables import write_json
from armscan.formats import blocks
from armscan.store import packing
from armscan.store.arms import MIN_ARM_SNPS
from armscan.store.building.advice import SOURCE_REMARKS, idle_filter_warnings, losses_to_warn_of
from armscan.store.building.ancestral import polarise
from armscan.store.building.coverage import uncallable
from armscan.store.building.joining import join_sites
from armscan.store.building.layout import GenomeLayout, lay_out
from armscan.store.building.parts import Part, declared_contigs, input_names
from armscan.store.building.profiling.profile import SampleProfile, profile_samples
from armscan.store.building.runs import RunReader
from armscan.store.building.sample_blocks import covering_blocks, fill_from_blocks
from armscan.store.building.samples import Cohort
from armscan.store.building.sorting import sorted_rows
from armscan.store.calls import MAX_PLOIDY
from armscan.store.reading import FORMAT_VERSION, SITE, WORD, Store, read_rows

_STEP_CALLS = 4 << 20
# Below this share of SNPs with a known ancestral allele, folding all of them loses less than guessing.
_POLARISED_SHARE = 0.5
# Deep data have a few shallow sites too. Likelihoods are used if this share of the SNPs have kept theirs.
_UNCERTAIN_SHARE = 1 / 3


@dataclass(frozen=True)
class _Found:
    """The SNPs of some rows."""

    sites: np.ndarray  # SITEs
    joined: np.ndarray  # which of them were joined from several rows. Their offsets are into `words`
    words: np.ndarray
    arms: np.ndarray  # that they lie on
    edges: np.ndarray  # (arms + 1,) each one's first site
    skipped: np.ndarray
    ploidy: np.ndarray


@dataclass
class _Totals:
    """What is counted while the SNPs are written."""

    skipped: np.ndarray  # (reasons,) records
    ploidy: np.ndarray  # (16, samples): see `packing.tally_ploidy`
    snps: np.ndarray  # (arms,)
    extent: np.ndarray  # (arms, 2): positions of the first and last SNP
    lengths: np.ndarray  # (contigs,): the declared length, or the last record's end if that is further
    polarised: int = 0
    with_likelihoods: int = 0
    imputed: int = 0

    def add(self, found: _Found) -> None:
        arms, edges, position = found.arms, found.edges, found.sites["position"]
        self.skipped += found.skipped
        self.ploidy += found.ploidy
        self.snps[arms] += np.diff(edges)
        self.extent[arms, 0] = np.minimum(self.extent[arms, 0], position[edges[:-1]])
        self.extent[arms, 1] = position[edges[1:] - 1]
        self.polarised += int(np.count_nonzero(found.sites["ancestral"] >= 0))
        self.with_likelihoods += int(np.count_nonzero(found.sites["layout"] & packing.LIKELIHOODS))
        self.imputed += int(np.count_nonzero(found.sites["layout"] & packing.POSTERIOR))


def write_store(parts: Sequence[Part], cohort: Cohort, folder: Path, chosen: RunOptions) -> Store:
    """`folder` already holds calls.bin: the calls of the parts, end to end."""
    seen = (name for part in parts for name in part.contigs)
    genome = lay_out(
        declared_contigs(part.declared for part in parts),
        seen,
        any(part.is_from_plink for part in parts),
        chosen,
    )
    fasta, threads = chosen.ancestral, chosen.threads
    totals = _Totals(
        skipped=np.sum([part.skipped for part in parts], axis=0),
        ploidy=np.zeros((MAX_PLOIDY + 1, len(cohort.samples)), np.int64),
        snps=np.zeros(len(genome.arms), np.int64),
        extent=np.tile([MAX_POSITION, 0], (len(genome.arms), 1)),
        lengths=genome.lengths.copy(),
    )
    ranks = [np.array([genome.ranks[name] for name in part.contigs], np.int64) for part in parts]
    rows = RunReader([part.folder / "rows" for part in parts], ranks, blocks.ROW)
    spans = RunReader([part.folder / "spans" for part in parts], ranks, blocks.SPAN)
    sample_blocks = RunReader([part.folder / "sample_blocks" for part in parts], ranks, blocks.SAMPLE_BLOCK)
    for runs in (rows.runs, spans.runs):
        np.maximum.at(totals.lengths, runs["contig"], runs["high"])
    not_called = uncallable(rows, spans, totals.lengths)
    with (folder / "sites.bin").open("wb") as sites_file, (folder / "calls.bin").open("ab") as calls_file:
        steps = (
            (group[step], keys[step])
            for group, keys in sorted_rows(rows, parts, list(genome.ranks))
            for step in _steps(keys, len(cohort.samples))
        )
        calls, samples = folder / "calls.bin", len(cohort.samples)
        share = parts[0].filters["max_missing"]
        most_missing = samples if share is None else int(share * samples + 1e-9)
        for found in ordered_map(
            lambda step: _snps(*step, sample_blocks, genome, calls, samples, most_missing), steps, threads
        ):
            if fasta:
                found.sites["ancestral"] = -1
            found.sites["offset"][found.joined] += calls_file.tell() // WORD.itemsize
            calls_file.write(found.words.data)
            sites_file.write(found.sites.view(np.uint8).data)
            totals.add(found)
    contigs = np.arange(len(totals.lengths))
    whole = intervals.union(np.column_stack([genome_key(contigs, 1), genome_key(contigs, totals.lengths)]))
    excluded = intervals.union(genome.masked, not_called)
    np.save(folder / "excluded.npy", intervals.subtract(whole, intervals.subtract(whole, excluded)))
    arms = _arm_columns(genome, totals)
    if fasta:
        totals.polarised = polarise(Path(fasta), folder / "sites.bin", _site_ranges(arms), list(genome.ranks))

    kept = int(totals.snps.sum())
    members: dict[str, list[int]] = {name: [] for name in in_natural_order(set(cohort.populations) - {""})}
    for sample, population in enumerate(cohort.populations):
        members.get(population, []).append(sample)
    description = {
        "format": FORMAT_VERSION,
        "samples": cohort.samples,
        "populations": members,
        "contig_lengths": dict(zip(genome.ranks, totals.lengths.tolist(), strict=True)),
        "polarised": totals.polarised >= _POLARISED_SHARE * kept,
        "uses_likelihoods": totals.with_likelihoods > _UNCERTAIN_SHARE * kept,
        "arms": arms,
    }
    profile = profile_samples(Store(folder, description), totals.ploidy[0])
    description["traits"] = asdict(profile.traits)
    store = Store(folder, description)
    write_json(folder / "store.json", description | {"identity": store.identity})
    write_json(folder / "batches.json", {"batches": len(store.batches)})
    uncalled_bases = int((np.diff(not_called) + 1).sum())
    _write_summary(store, parts, totals, profile, uncalled_bases, [*cohort.warnings, *genome.warnings])
    return store


def _steps(keys: np.ndarray, samples: int) -> Iterator[slice]:
    """Slices of a few megabytes of calls, which never divide a site."""
    first = 0
    while first < len(keys):
        last = min(first + _STEP_CALLS // max(samples, 64), len(keys) - 1)
        stop = int(np.searchsorted(keys, keys[last], "right"))
        yield slice(first, stop)
        first = stop


def _snps(
    rows: np.ndarray,
    keys: np.ndarray,
    sample_blocks: RunReader,
    genome: GenomeLayout,
    calls: Path,
    samples: int,
    most_missing: int,
) -> _Found:
    skipped, ploidy = (
        np.zeros(len(blocks.REASONS), np.int64),
        np.zeros((MAX_PLOIDY + 1, samples), np.int64),
    )
    arm = intervals.locate(genome.arms, keys)
    excluded = np.zeros(len(rows), np.uint8)
    excluded[intervals.locate(genome.masked, keys) >= 0] = blocks.MASKED
    excluded[arm < 0] = blocks.OUTSIDE_ARMS
    excluded[intervals.locate(genome.unplaced, keys) >= 0] = blocks.UNPLACED
    sites, site_rows = np.empty(len(rows), SITE), np.empty(len(rows), np.int64)
    covering = covering_blocks(sample_blocks, keys)
    rewritten = int((keys[1:] == keys[:-1]).sum()) + (len(rows) if len(covering) else 0)
    spare = rewritten * packing.longest_row(samples) + 2
    words, offsets = read_rows(calls, rows, packing.call_words(rows["layout"].astype(int), samples), spare)
    scratch, read = (packing.code_buffer(samples), np.empty((4, samples), np.uint8)), len(words) - spare
    end = fill_from_blocks(covering, rows, offsets, words, samples, read) if len(covering) else read
    count, end = join_sites(
        rows, offsets, words, excluded, most_missing, *scratch, sites, site_rows, end, skipped
    )
    sites, site_rows = sites[:count], site_rows[:count]
    offsets, arm = sites["offset"].copy(), arm[site_rows]
    packing.tally_ploidy(words, offsets, sites["layout"].copy(), ploidy)
    joined = np.flatnonzero(offsets >= read)
    sites["offset"] = rows["offset"][site_rows]
    sites["offset"][joined] = offsets[joined] - read
    edges = np.flatnonzero(np.diff(arm, prepend=-1, append=-1))
    return _Found(sites, joined, words[read:end], arm[edges[:-1]], edges, skipped, ploidy)


def _arm_columns(genome: GenomeLayout, totals: _Totals) -> list[list]:
    """Name, contig, start, end and SNPs of the arms that have any."""
    used, contigs = np.flatnonzero(totals.snps), list(genome.ranks)
    ranks, bounds = np.divmod(genome.arms[used], 1 << POSITION_BITS)
    chroms = [contigs[rank] for rank in ranks[:, 0]]
    if genome.arm_names is None:
        return [chroms, chroms, *totals.extent[used].T.tolist(), totals.snps[used].tolist()]
    return [[genome.arm_names[arm] for arm in used], chroms, *bounds.T.tolist(), totals.snps[used].tolist()]


def _site_ranges(arms: list[list]) -> dict[str, tuple[int, int]]:
    ranges: dict[str, tuple[int, int]] = {}
    stop = 0
    for chrom, snps in zip(arms[1], arms[4], strict=True):
        first, stop = ranges.get(chrom, (stop,))[0], stop + snps
        ranges[chrom] = first, stop
    return ranges


def _write_summary(
    store: Store,
    parts: Sequence[Part],
    totals: _Totals,
    profile: SampleProfile,
    uncalled_bases: int,
    warnings: list[str],
) -> None:
    read = sum(part.records for part in parts)
    kept = read - int(totals.skipped.sum())
    skipped = {reason: count for reason, count in zip(blocks.REASONS, totals.skipped, strict=True) if count}
    warnings += losses_to_warn_of(totals.skipped.tolist(), kept)
    if 0 < (outside := totals.skipped[blocks.OUTSIDE_ARMS]) <= kept:
        warnings.append(f"{outside:,} SNP records lie outside the arms of --arms, and were left out.")
    keys = reduce(or_, (part.keys for part in parts))
    warnings += idle_filter_warnings(parts[0].filters, keys)
    source = (
        "calls"
        if not store.uses_likelihoods
        else "dosages"
        if 2 * totals.imputed > totals.with_likelihoods
        else "likelihoods"
    )
    warnings += [*SOURCE_REMARKS.get(source, ()), *profile.warnings]
    reads, with_depth = np.sum([part.depths for part in parts], axis=0)
    summary = {
        "inputs": [Path(name).name for name in input_names(parts)],
        "records": {"read": read, "kept": kept, "skipped": skipped},
        "polarised_snps": totals.polarised,
        "uncalled_bases": uncalled_bases,
        "missing_calls": dict(zip(store.samples, totals.ploidy[0].tolist(), strict=True)),
        "genotypes": source,
        "phase": profile.phase,
        "merged_singly": profile.merged_singly,
        "sample_statistics": {
            "depth": (reads / np.where(with_depth, with_depth, np.nan)).round(2),
            **profile.statistics,
        },
        "min_arm_snps": MIN_ARM_SNPS,
        "arms_too_short": [arm.name for arm in store.arms if arm.snps < MIN_ARM_SNPS],
        "warnings": warnings,
    }
    write_json(store.path / "ingest.json", summary)
