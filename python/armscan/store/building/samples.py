"""Which samples are used, and their populations."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from armscan.core.errors import InputError
from armscan.core.names import ONE_POPULATION, in_natural_order, some
from armscan.formats.reader import GenotypeFile
from armscan.formats.side_files.sample_table import read_sample_table


@dataclass(frozen=True)
class Cohort:
    samples: list[str]  # in natural order
    populations: list[str]  # of each sample; "" for none
    warnings: list[str]


def choose_samples(files: Sequence[GenotypeFile], table: str | Path | None) -> Cohort:
    """The samples of `table`, or all. Every file must hold all of them."""
    present = dict.fromkeys(name for file in files for name in file.samples)
    cohort = read_cohort(table, present)
    for file in files:
        require_samples(cohort, file.samples, file.path)
    return cohort


def require_samples(cohort: Cohort, held: Collection[str], path: str | Path) -> None:
    if absent := set(cohort.samples).difference(held):
        raise InputError(
            f"{path} lacks samples that other inputs have: {some(in_natural_order(absent))}. "
            "Inputs are pieces of one cohort's genome. Join files of different samples with bcftools "
            "merge, or list the shared samples with --samples."
        )


def read_cohort(table: str | Path | None, present: Collection[str]) -> Cohort:
    if table is None:
        return Cohort(in_natural_order(present), [ONE_POPULATION] * len(present), [])
    listed = read_sample_table(Path(table), present)
    samples, warnings = in_natural_order(listed.populations), list(listed.warnings)
    if not samples:
        raise InputError(
            f"{table} names no sample of the variant files. It has {some(listed.absent)}; they have "
            f"{some(present)}. Put the same names in a column headed 'sample'."
        )
    if listed.absent:
        warnings.append(f"The sample table lists samples that the variant files lack: {some(listed.absent)}.")
    populations = [listed.populations[name] for name in samples]
    if not any(populations):
        populations = [ONE_POPULATION] * len(samples)
    if unplaced := [name for name, population in zip(samples, populations, strict=True) if not population]:
        warnings.append(f"Samples without a population are left out of the sweep scan: {some(unplaced)}.")
    return Cohort(samples, populations, warnings)
