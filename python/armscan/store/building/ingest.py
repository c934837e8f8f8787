"""The ingest stage: variant files to a store, in one go or in parts for a cluster."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from armscan.core.errors import InputError
from armscan.core.names import some
from armscan.core.options import File, RunOptions, takes_options
from armscan.core.outputs import output_directory
from armscan.core.parallel import check_part
from armscan.core.tables import read_json
from armscan.formats.blocks import REASONS
from armscan.formats.files import reading
from armscan.formats.reader import GenotypeFile
from armscan.formats.registry import open_genotypes
from armscan.store.arms import MIN_ARM_SNPS
from armscan.store.building.advice import explain_skipped
from armscan.store.building.merge import write_store
from armscan.store.building.parts import (
    Part,
    input_names,
    open_parts,
    write_part,
)
from armscan.store.building.samples import Cohort, choose_samples, read_cohort, require_samples
from armscan.store.reading import Store

# With fewer there are neither groups to find nor a frequency spectrum to read.
MIN_SAMPLES = 4
STORE_FILES = ("store.json", "sites.bin", "calls.bin", "excluded.npy", "batches.json", "ingest.json")


@takes_options("ingest")
def ingest(inputs: File | Sequence[File], outdir: File, *, chosen: RunOptions) -> Store:
    """Read files of genotypes, which hold one cohort, into a store of biallelic SNPs in `outdir`."""
    files = open_genotypes(inputs)
    cohort, read = _cohort(files, chosen.samples), [*(file.path for file in files), *chosen.files("ingest")]
    with (
        output_directory(outdir, STORE_FILES, read) as folder,
        tempfile.TemporaryDirectory(dir=folder) as scratch,
    ):
        part = write_part(files, cohort.samples, Path(scratch), 0, 1, chosen)
        (part.folder / "calls.bin").rename(folder / "calls.bin")
        _require_usable(write_store([part], cohort, folder, chosen), [part])
    return Store.open(outdir)


@takes_options("part")
def ingest_part(
    inputs: File | Sequence[File], outdir: File, *, part: int, parts: int, chosen: RunOptions
) -> None:
    """Decode `part` (from 0) of so many `parts` of the inputs, for `merge_parts`.

    A bgzipped VCF is divided by its bytes, with no index. A file that cannot be cut goes whole to one part.
    """
    check_part(part, parts)
    files = open_genotypes(inputs)
    cohort = _cohort(files, chosen.samples)
    with output_directory(outdir, ["part.json"], [*(file.path for file in files), chosen.samples]) as folder:
        write_part(files, cohort.samples, folder, part, parts, chosen)


@takes_options("merge")
def merge_parts(parts: Sequence[File], outdir: File, *, chosen: RunOptions) -> Store:
    """Make from the folders of `ingest_part` the store that `ingest` would have made.

    The parts may come in any order, and from one list of inputs or from each input alone.
    """
    opened = open_parts([Path(folder) for folder in parts])
    cohort = read_cohort(chosen.samples, dict.fromkeys(name for part in opened for name in part.present))
    for part in opened:
        require_samples(cohort, part.present, part.inputs[0])
        if part.samples != cohort.samples:
            raise InputError(
                f"{part.folder} holds other samples. Give the parts and the merge one --samples."
            )
        if part.filters != opened[0].filters:
            raise InputError(
                f"{part.folder} and {opened[0].folder} were filtered differently. Give every part the same "
                "options."
            )
    with output_directory(outdir, STORE_FILES, [*parts, *chosen.files("merge")]) as folder:
        with (folder / "calls.bin").open("wb") as calls:
            for part in opened:
                with reading(part.folder), (part.folder / "calls.bin").open("rb") as own:
                    shutil.copyfileobj(own, calls, 1 << 20)
        _require_usable(write_store(opened, cohort, folder, replace(chosen, threads=1)), opened)
    return Store.open(outdir)


def _cohort(files: Sequence[GenotypeFile], table: File | None) -> Cohort:
    cohort = choose_samples(files, table)
    if len(cohort.samples) < MIN_SAMPLES:
        raise InputError(
            f"{table or files[0].path} has too few samples: {some(cohort.samples)}. armscan compares the "
            f"samples of a cohort, and needs at least {MIN_SAMPLES}. Give a jointly called file of many."
        )
    return cohort


def _require_usable(store: Store, parts: Sequence[Part]) -> None:
    summary, inputs = read_json(store.path / "ingest.json"), ", ".join(input_names(parts)[:3])
    if summary["merged_singly"]:
        raise InputError(
            f"{inputs}: hardly any call is homozygous for REF, and many are missing. That is the mark of "
            "single-sample VCFs that were merged without joint calling, in which no frequency can be "
            "known. Call the samples together, as with GATK's GenotypeGVCFs or bcftools call."
        )
    if store.batches:
        return
    counts = summary["records"]
    skipped = [counts["skipped"].get(reason, 0) for reason in REASONS]
    listed = "".join(f"; {reason}: {count:,}" for reason, count in counts["skipped"].items())
    advice = "Give calls from longer stretches of the genome."
    if max(skipped) > counts["kept"]:
        advice = explain_skipped(skipped, skipped.index(max(skipped)))
    raise InputError(
        f"{inputs}: too few SNPs. No contig or arm has the {MIN_ARM_SNPS} that "
        f"a scan needs (records read: {counts['read']:,}; kept: {counts['kept']:,}{listed}). {advice}"
    )
