"""The ingest stage: variant files to a store, in one go or in parts for a cluster."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from armscan.errors import InputError
from armscan.genotypes.advice import explain_skipped
from armscan.genotypes.arms import MIN_ARM_SNPS
from armscan.genotypes.files import reading, require_readable
from armscan.genotypes.genome import lay_out
from armscan.genotypes.header import Header
from armscan.genotypes.merge import write_store
from armscan.genotypes.names import some
from armscan.genotypes.parts import Part, declared_contigs, input_names, open_parts, read_headers, write_part
from armscan.genotypes.records import REASONS
from armscan.genotypes.samples import Cohort, choose_samples, read_cohort, require_samples
from armscan.genotypes.store import Store
from armscan.outputs import output_directory
from armscan.tables import read_json

# With fewer there are neither groups to find nor a frequency spectrum to read.
MIN_SAMPLES = 4
STORE_FILES = ("store.json", "sites.bin", "calls.bin", "excluded.npy", "batches.json", "ingest.json")


def ingest(
    inputs: str | Path | Sequence[str | Path],
    outdir: str | Path,
    *,
    samples: str | Path | None = None,
    arms: str | Path | None = None,
    mask: str | Path | None = None,
    callable: str | Path | None = None,
    ancestral: str | Path | None = None,
    threads: int | None = None,
) -> Store:
    """Read VCF or BCF files, which hold one cohort, into a store of biallelic SNPs in `outdir`."""
    headers = read_headers(inputs)
    cohort = _cohort(headers, samples)
    # A mistyped path should not wait for the genotypes to be read.
    require_readable(arms=arms, mask=mask, callable=callable, ancestral=ancestral)
    given = [*(header.path for header in headers), samples, arms, mask, callable, ancestral]
    with (
        output_directory(outdir, STORE_FILES, given) as folder,
        tempfile.TemporaryDirectory(dir=folder) as scratch,
    ):
        part = write_part(headers, cohort.samples, Path(scratch), 0, 1, threads)
        (part.folder / "calls.bin").rename(folder / "calls.bin")
        _merge([part], cohort, folder, arms, mask, callable, ancestral, threads)
    return Store.open(outdir)


def ingest_part(
    inputs: str | Path | Sequence[str | Path],
    outdir: str | Path,
    *,
    part: int,
    parts: int,
    samples: str | Path | None = None,
    threads: int | None = None,
) -> None:
    """Decode share `part` (from 0) of `parts` of the inputs, for `merge_parts`.

    A bgzipped VCF is divided by byte range, with no index. Any other file goes whole to one part.
    """
    if not 0 <= part < parts:
        raise InputError(f"There is no part {part} of {parts}. Parts are numbered from 0 to {parts - 1}.")
    headers = read_headers(inputs)
    cohort = _cohort(headers, samples)
    with output_directory(outdir, ["part.json"], [*(header.path for header in headers), samples]) as folder:
        write_part(headers, cohort.samples, folder, part, parts, threads)


def merge_parts(
    parts: Sequence[str | Path],
    outdir: str | Path,
    *,
    samples: str | Path | None = None,
    arms: str | Path | None = None,
    mask: str | Path | None = None,
    callable: str | Path | None = None,
    ancestral: str | Path | None = None,
) -> Store:
    """Make from the folders of `ingest_part` the store that `ingest` would have made.

    The parts may come in any order, and from one list of inputs or from each input alone.
    """
    opened = open_parts([Path(folder) for folder in parts])
    cohort = read_cohort(samples, dict.fromkeys(name for part in opened for name in part.present))
    for part in opened:
        require_samples(cohort, part.present, part.inputs[0])
        if part.samples != cohort.samples:
            raise InputError(
                f"{part.folder} holds other samples. Give the parts and the merge one --samples."
            )
    with output_directory(outdir, STORE_FILES, [*parts, samples, arms, mask, callable, ancestral]) as folder:
        with (folder / "calls.bin").open("wb") as calls:
            for part in opened:
                with reading(part.folder), (part.folder / "calls.bin").open("rb") as own:
                    shutil.copyfileobj(own, calls, 1 << 20)
        _merge(opened, cohort, folder, arms, mask, callable, ancestral, threads=1)
    return Store.open(outdir)


def _cohort(headers: Sequence[Header], table: str | Path | None) -> Cohort:
    cohort = choose_samples(headers, table)
    if len(cohort.samples) < MIN_SAMPLES:
        raise InputError(
            f"{table or headers[0].path} has too few samples: {some(cohort.samples)}. armscan compares the "
            f"samples of a cohort, and needs at least {MIN_SAMPLES}. Give a jointly called file of many."
        )
    return cohort


def _merge(
    parts: Sequence[Part],
    cohort: Cohort,
    folder: Path,
    arms: str | Path | None,
    mask: str | Path | None,
    callable: str | Path | None,
    ancestral: str | Path | None,
    threads: int | None,
) -> None:
    genome = lay_out(
        declared_contigs(part.declared for part in parts),
        (name for part in parts for name in part.contigs),
        arms,
        mask,
        callable,
    )
    store = write_store(
        parts, cohort, genome, None if ancestral is None else Path(ancestral), folder, threads
    )
    if store.batches:
        return
    counts = read_json(folder / "ingest.json")["records"]
    skipped = [counts["skipped"].get(reason, 0) for reason in REASONS]
    listed = "".join(f"; {reason}: {count:,}" for reason, count in counts["skipped"].items())
    advice = "Give calls from longer stretches of the genome."
    if max(skipped) > counts["kept"]:
        advice = explain_skipped(skipped, skipped.index(max(skipped)))
    raise InputError(
        f"{', '.join(input_names(parts)[:3])}: too few SNPs. No contig or arm has the {MIN_ARM_SNPS} that "
        f"a scan needs (records read: {counts['read']:,}; kept: {counts['kept']:,}{listed}). {advice}"
    )
