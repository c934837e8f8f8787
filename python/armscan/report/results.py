"""What the other stages found, read from their folders and joined."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from armscan.core.errors import InputError
from armscan.core.names import in_natural_order, some
from armscan.core.provenance import identity_of, read_stage
from armscan.core.tables import NA, read_json, read_table
from armscan.formats.side_files.genes import Annotation, Gene
from armscan.report.windows import GenomeWindows
from armscan.store.reading import Store

_LONGEST_STEM = 100
# Each population's best regions, called or not, are listed down to this rank.
LISTED_REGIONS = 100


@dataclass(frozen=True)
class InversionRow:
    """A row of inversions.tsv, whatever its verdict."""

    id: str
    chrom: str
    start: int
    end: int
    verdict: str
    row: dict[str, str]
    genes: list[Gene]

    @property
    def event(self) -> str:
        """Rows that are pieces of one inversion share this."""
        return self.row["event"]

    @property
    def is_inversion(self) -> bool:
        return self.verdict == "inversion"


@dataclass(frozen=True)
class Scan:
    folder: Path
    population: str
    stem: str  # the population's name, fit for a file's
    facts: dict[str, Any]  # scan.json
    threshold: float  # the score that a region needs at this run's FDR, or NaN

    def track(self) -> dict[str, dict[str, np.ndarray]]:
        """For each contig: start, end and score."""
        with np.load(self.folder / "track.npz") as file:
            columns = {name: file[name] for name in ("start", "end", "score")}
            chroms, offsets = file["chroms"].tolist(), file["offsets"].tolist()
        return {
            chrom: {name: values[first:stop] for name, values in columns.items()}
            for chrom, first, stop in zip(chroms, offsets, offsets[1:], strict=False)
            if stop > first
        }


@dataclass(frozen=True)
class SweepCall:
    """A called region, or one that fell short. Those have no locus, and are shared with none."""

    id: str
    population: str
    region: int  # its row in the scan's regions.tsv
    chrom: str
    start: int
    end: int
    peak: int
    score: float
    p_value: float
    q_value: float
    inversion: str | None  # scanned among the homokaryotypes of these inversions (ids and commas)
    kind: str | None  # the kind of sweep that it most resembles, where the network tells
    carriers: float  # the favoured allele's frequency, likewise; otherwise NaN
    genes: list[Gene]
    inside: list[InversionRow]  # other candidates that it overlaps
    shared_with: Sequence[str] = ()  # populations with an overlapping call
    locus: str | None = None  # calls that overlap, directly or through others, have the same


@dataclass(frozen=True)
class Results:
    store: Store
    ingest: dict[str, Any]  # ingest.json
    inversions: Path | None
    inversion_facts: dict[str, Any]  # inversions.json
    candidates: list[InversionRow]
    scans: list[Scan]
    sweeps: list[SweepCall]
    short_of_calls: list[SweepCall]
    skipped_populations: list[dict[str, str]]
    clusters: dict[str, list[int]]  # the populations that the fit split off, and their samples
    fit_warnings: list[str]
    windows: GenomeWindows
    annotation: Annotation | None
    fdr: float
    has_sweeps: bool  # whether that half is reported
    has_inversions: bool

    def inversion_table(self, name: str) -> list[dict[str, str]]:
        """A table of the inversions' folder, or no rows if it is not reported or was not written."""
        file = self.inversions / name if self.inversions and self.has_inversions else None
        return read_table(file) if file and file.exists() else []


def number(text: str) -> float:
    return math.nan if text == NA else float(text)


def file_stems(names: Iterable[str]) -> dict[str, str]:
    """Names that are safe as files and in shells, and distinct even where letter case is ignored."""
    stems: dict[str, str] = {}
    taken: set[str] = set()
    # Names that need no change choose first.
    for name in sorted(names, key=lambda name: bool(re.search(r"[^\w.-]", name))):
        base = re.sub(r"[^\w.-]|^[.-]", "_", name).encode()[:_LONGEST_STEM].decode(errors="ignore")
        stem, copy = base, 1
        while stem.casefold() in taken:
            copy += 1
            stem = f"{base}_{copy}"
        taken.add(stem.casefold())
        stems[name] = stem
    return stems


def _read_scans(
    store: Store, inversions: Path | None, fit: Path | None, folders: Sequence[Path], only: str | None
) -> tuple[dict[str, Any], dict[str, tuple[Path, dict[str, Any]]]]:
    """The fit's plan, and each population's folder and scan.json. They must be all the scans of one run."""
    sources = {"store": store.identity, "inversions": identity_of("inversions", inversions)}
    plan = read_stage("fit", fit, **sources) if fit else {}
    fitted, scans = identity_of("fit", fit), dict[str, tuple[Path, dict[str, Any]]]()
    for folder in folders:
        document = read_stage("scan", folder, **sources, fit=fitted)
        if document["population"] in scans:
            raise InputError(f"{folder} is a second scan of {document['population']!r}. Give one for each.")
        scans[document["population"]] = folder, document
        plan, fitted = plan or document["plan"], document["made_from"]["fit"]
    if absent := [entry["name"] for entry in plan.get("populations", []) if entry["name"] not in scans]:
        raise InputError(
            f"There is no scan of {some(absent)}. Give --scan for every population of the fit, or --only "
            "inversions."
        )
    if plan and plan["made_from"]["inversions"] and not inversions and only != "sweeps":
        raise InputError(
            "The fit kept clear of called inversions. Give those with --inversions, or --only sweeps."
        )
    return plan, scans


def load_results(
    store: Store,
    inversions: Path | None,
    fit: Path | None,
    scan_folders: Sequence[Path],
    annotation: Annotation | None,
    fdr: float,
    only: str | None,
    threads: int | None,
) -> Results:
    def genes(chrom: str, start: int, end: int, nearest: int) -> list[Gene]:
        return annotation.overlapping(chrom, start, end, nearest) if annotation else []

    inversion_facts = read_stage("inversions", inversions, store=store.identity) if inversions else {}
    candidates = []
    for row in read_table(inversions / "inversions.tsv") if inversions else []:
        place = row["chrom"], int(row["start"]), int(row["end"])
        candidates.append(InversionRow(row["id"], *place, row["verdict"], row, genes(*place, 0)))

    if only == "inversions" and not inversions:
        raise InputError(
            "--only inversions needs the folder from armscan inversions. Give it with --inversions."
        )
    if only == "sweeps" and not (fit or scan_folders):
        raise InputError("--only sweeps needs the folders from armscan scan. Give each with --scan.")
    plan, facts = (
        ({}, {}) if only == "inversions" else _read_scans(store, inversions, fit, scan_folders, only)
    )
    populations = in_natural_order(facts)
    stems = file_stems(populations)
    scans: list[Scan] = []
    sweeps: list[SweepCall] = []
    short_of_calls: list[SweepCall] = []
    for population in populations:
        folder, document = facts[population]
        regions = read_table(folder / "regions.tsv")
        calls = sum(number(row["q_value"]) <= fdr for row in regions)
        scans.append(Scan(folder, population, stems[population], document, _threshold(document, calls, fdr)))
        for index, row in enumerate(regions[: max(calls, LISTED_REGIONS)]):
            chrom, (start, end, peak) = row["chrom"], (int(row[key]) for key in ("start", "end", "peak"))
            score, p_value, q_value = (number(row[key]) for key in ("score", "p_value", "q_value"))
            inversion, kind = (None if row[key] == NA else row[key] for key in ("inversion", "kind"))
            inside = [
                other
                for other in candidates
                if other.chrom == chrom
                and other.start <= end
                and start <= other.end
                and other.id not in row["inversion"].split(",")
            ]
            listed, name = (sweeps, "sweep") if q_value <= fdr else (short_of_calls, "candidate")
            listed.append(
                SweepCall(
                    *(f"{name}{len(listed) + 1}", population, index, chrom, start, end, peak),
                    *(score, p_value, q_value, inversion, kind, number(row["carriers"])),
                    *(genes(chrom, start, end, peak), inside),
                )
            )
    ingest, clusters = read_json(store.path / "ingest.json"), plan.get("clusters", {})
    return Results(
        store=store,
        ingest=ingest,
        windows=GenomeWindows.of(store, clusters, ingest.get("genotypes") == "likelihoods", threads),
        inversions=inversions,
        inversion_facts=inversion_facts,
        candidates=candidates,
        scans=scans,
        sweeps=_mark_shared(sweeps),
        short_of_calls=short_of_calls,
        skipped_populations=plan.get("skipped", []),
        clusters=clusters,
        fit_warnings=plan.get("warnings", []),
        annotation=annotation,
        fdr=fdr,
        has_sweeps=only == "sweeps" or (only is None and bool(fit or scans)),
        has_inversions=only != "sweeps" and inversions is not None,
    )


def _threshold(facts: dict[str, Any], calls: int, fdr: float) -> float:
    """The score at which the Benjamini-Hochberg rule drew its line."""
    curve = facts.get("threshold") or {}
    if not curve.get("p_value") or not facts.get("tests"):
        return math.nan
    p_values, scores = np.array(sorted(zip(curve["p_value"], curve["score"], strict=True)), float).T
    return float(np.interp(math.log(fdr * max(calls, 1) / facts["tests"]), np.log(p_values), scores))


def _mark_shared(sweeps: list[SweepCall]) -> list[SweepCall]:
    others: dict[str, set[str]] = {sweep.id: set() for sweep in sweeps}
    reaching: list[SweepCall] = []
    loci, count = {}, 0
    rank = {chrom: place for place, chrom in enumerate(in_natural_order({sweep.chrom for sweep in sweeps}))}
    for sweep in sorted(sweeps, key=lambda sweep: (rank[sweep.chrom], sweep.start)):
        reaching = [other for other in reaching if other.chrom == sweep.chrom and other.end >= sweep.start]
        count += not reaching
        loci[sweep.id] = f"locus{count}"
        for other in reaching:
            others[sweep.id].add(other.population)
            others[other.id].add(sweep.population)
        reaching.append(sweep)
    return [
        replace(s, shared_with=in_natural_order(others[s.id] - {s.population}), locus=loci[s.id])
        for s in sweeps
    ]
