"""The inversion stages: candidates arm by arm, then one judgement of all arms together."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from armscan.core.errors import InputError
from armscan.core.options import File, RunOptions, takes_options
from armscan.core.outputs import output_directory
from armscan.core.parallel import forked_map, thread_count
from armscan.core.progress import tracked
from armscan.core.tables import write_json
from armscan.formats.side_files.traits import Trait, read_traits
from armscan.inversions.asaph.rule import AsaphOptions, scan_arm
from armscan.inversions.genome import MIN_CARRIERS, Genome, Stretch
from armscan.inversions.genotyping.events import event_of
from armscan.inversions.genotyping.regions import GivenRegion, asaph_candidate, parse_regions, region_event
from armscan.inversions.results import write_findings, write_genome_pca
from armscan.inversions.search.background import Background, survey
from armscan.inversions.search.haplotypes import Candidate, search_arm, why_not_searched
from armscan.inversions.search.saved import FORMAT_VERSION, read_parts, write_part
from armscan.inversions.traits import write_trait_tests
from armscan.inversions.verdict.examining import examine, joined_events
from armscan.inversions.verdict.judging import judge
from armscan.inversions.verdict.listing import listed
from armscan.store.reading import Arm, Store

METHODS = ("armscan", "asaph")
# The method is validated from this many samples up. With under half as many, groups cannot be told apart.
MIN_SAMPLES = 20
_RESULTS = ("inversions.tsv", "karyotypes.tsv", "inversions.json")


@takes_options("inversions")
def call_inversions(
    store: File | Store, outdir: File, *, method: str = "armscan", chosen: RunOptions, **asaph: Any
) -> None:
    """Find, genotype and judge inversions on every arm, and genotype the known `regions`.

    With `method="asaph"`, `asaph` may hold the fields of `AsaphOptions`.
    """
    options, workers = _options(method, chosen.seed, asaph), thread_count(chosen.threads)
    genome = Genome(Store.open(store), chosen.seed)
    asked = _asked(chosen, genome)
    with output_directory(outdir, _RESULTS, [store, chosen.samples]) as folder, threadpool_limits(1):
        background = survey(genome)
        arms = [arm for batch in genome.store.batches for arm in batch]
        candidates = _search(folder, genome, background, arms, options, workers)
        _conclude(folder, genome, background, candidates, asked, options, workers)


@takes_options("inversions")
def find_candidates(
    store: File | Store,
    outdir: File,
    *,
    batch: int,
    method: str = "armscan",
    chosen: RunOptions,
    **asaph: Any,
) -> None:
    """Search the arms of `store.batches[batch]`, for `gather_candidates`. `regions` and `traits` are only
    checked.
    """
    options, workers = _options(method, chosen.seed, asaph), thread_count(chosen.threads)
    genome = Genome(Store.open(store), chosen.seed)
    batches = genome.store.batches
    if not 0 <= batch < len(batches):
        raise InputError(f"--batch is {batch}, and the store has {len(batches)} batches, counted from 0.")
    _asked(chosen, genome)
    with output_directory(outdir, ["candidates.json"], [store]) as folder, threadpool_limits(1):
        candidates = _search(folder, genome, survey(genome), batches[batch], options, workers)
        write_part(folder, genome, batch, options, candidates)


@takes_options("inversions")
def gather_candidates(
    store: File | Store, parts: Iterable[File], outdir: File, *, chosen: RunOptions
) -> None:
    """Judge the candidates of every batch together, with the same result as `call_inversions`."""
    default, workers = _options("armscan", chosen.seed, {}), thread_count(chosen.threads)
    genome, folders = Genome(Store.open(store), chosen.seed), [Path(part) for part in parts]
    asked = _asked(chosen, genome)
    options, candidates = read_parts(folders, genome)
    with output_directory(outdir, _RESULTS, [store]) as folder, threadpool_limits(1):
        for part in folders:
            if (part / "asaph").is_dir():
                shutil.copytree(part / "asaph", folder / "asaph", dirs_exist_ok=True)
        _conclude(folder, genome, survey(genome), candidates, asked, options or default, workers)


def _asked(chosen: RunOptions, genome: Genome) -> tuple[list[GivenRegion], list[Trait]]:
    return parse_regions(chosen.regions, genome.store), read_traits(
        chosen.samples, chosen.traits, genome.store.samples
    )


def _options(method: str, seed: int, asaph: dict[str, Any]) -> dict[str, Any]:
    if method not in METHODS:
        raise InputError(f"--method is {method}. Give {' or '.join(METHODS)}.")
    chosen = asdict(AsaphOptions(**asaph))
    if method == "asaph":
        return {"method": method, "seed": seed, "asaph": chosen}
    for name, default in asdict(AsaphOptions()).items():
        if chosen[name] != default:
            raise InputError(f"--{name.replace('_', '-')} belongs to Asaph's rule. Add --method asaph.")
    return {"method": method, "seed": seed}


def _search(
    folder: Path,
    genome: Genome,
    background: Background,
    arms: Sequence[Arm],
    options: dict[str, Any],
    threads: int,
) -> list[Candidate]:
    def search(arm: Arm) -> list[Candidate]:
        if options["method"] == "asaph":
            return _asaph(folder, genome, arm, AsaphOptions(**options["asaph"]))
        return search_arm(genome, background, arm.index)

    if genome.samples < MIN_SAMPLES // 2:
        return []
    found = tracked("Searching for inversions", forked_map(search, arms, threads), len(arms))
    return [candidate for candidates in found for candidate in candidates]


def _asaph(folder: Path, genome: Genome, arm: Arm, options: AsaphOptions) -> list[Candidate]:
    scan = scan_arm(genome.store, arm, options, genome.seed)
    (folder / "asaph").mkdir(exist_ok=True)
    np.savez(
        folder / "asaph" / f"arm{arm.index}.npz",
        chrom=arm.chrom,
        position=genome.store.sites(arm).position,
        log10_p=-np.log10(np.maximum(scan.p_value, np.finfo(float).tiny)).astype(np.float32),
        significant=scan.significant,
        components=scan.components,
    )
    if scan.interval is None:
        return []
    stretch = Stretch(arm.index, *scan.interval)
    return [
        asaph_candidate(
            genome, stretch, options.window, scan.components[genome.distinct, options.component - 1]
        )
    ]


def _conclude(
    folder: Path,
    genome: Genome,
    background: Background,
    candidates: list[Candidate],
    asked: tuple[list[GivenRegion], list[Trait]],
    options: dict[str, Any],
    threads: int,
) -> None:
    regions, traits = asked
    skipped = _not_searched(genome, background, options["method"])
    if options["method"] == "asaph":
        events = [event_of(genome, candidate) for candidate in candidates]
    else:
        events = (
            joined_events(genome, background, candidates, threads)
            if genome.samples >= MIN_SAMPLES // 2
            else []
        )
    events += [region_event(genome, background, region) for region in regions]
    findings = listed(genome, background, judge(genome, examine(genome, background, events, threads)))
    genotyped = write_findings(folder, genome, findings)
    if traits:
        write_trait_tests(folder, genome, background, genotyped, traits)
    document = {
        "format": FORMAT_VERSION,
        "made_from": {"store": genome.store.identity},
        "method": options["method"],
        "options": options | {"regions": [region.text for region in regions]},
        "ordinary_ld_bases": round(background.ld_decay),
        "shortest_callable_bases": round(background.shortest),
        "pca_variance": write_genome_pca(folder, genome, background).round(6),
        "warnings": _warnings(genome, skipped),
        "not_scanned": [
            {"arm": genome.arms[arm].name, "chrom": genome.arms[arm].chrom, "reason": reason}
            for arm, reason in skipped.items()
        ],
    }
    write_json(folder / "inversions.json", document)


def _not_searched(genome: Genome, background: Background, method: str) -> dict[int, str]:
    """Why each arm was not searched on its own, by its index."""
    batched = {arm.index for batch in genome.store.batches for arm in batch}
    reasons = {}
    for arm in genome.arms:
        if genome.samples < MIN_SAMPLES // 2:
            reasons[arm.index] = f"fewer than {MIN_SAMPLES // 2} samples"
        elif arm.index not in batched:
            reasons[arm.index] = "too few SNPs"
        elif method == "armscan" and (reason := why_not_searched(genome, background, arm.index)):
            reasons[arm.index] = reason
    return reasons


def _warnings(genome: Genome, skipped: dict[int, str]) -> list[str]:
    if genome.samples < MIN_SAMPLES // 2:
        return [f"Inversions were not searched for: that needs {MIN_SAMPLES // 2} samples or more."]
    warnings = []
    if genome.samples < MIN_SAMPLES:
        warnings.append(
            f"With {genome.samples} distinct samples, inversions are easily missed: each needs "
            f"{MIN_CARRIERS} carriers, and the method is validated from {MIN_SAMPLES} samples up."
        )
    share = sum(genome.arms[arm].snps for arm in skipped) / max(genome.snps, 1)
    if share > 0.5:
        warnings.append(
            f"{share:.0%} of the SNPs lie on arms too short to search for inversions one by one. There, only "
            "an inversion large enough to show in their joint PCA can be found."
        )
    return warnings
