"""Which samples are used, and their populations."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from armscan.errors import InputError
from armscan.genotypes.header import Header
from armscan.genotypes.names import in_natural_order, some
from armscan.genotypes.side_files import SEPARATORS, heading, lines_of, split_cells

ONE_POPULATION = "all"
# Headings, in order of preference, in lower case and without spaces or punctuation.
_SAMPLE = ("sample", "sampleid", "samplename", "samples", "iid", "individual", "indiv", "indv", "ind", "id")
_POPULATION = ("population", "pop", "populationid", "populationname", "popid", "populations")
_NO_VALUE = ("", "NA", "N/A", "#N/A", ".")


@dataclass(frozen=True)
class Cohort:
    samples: list[str]  # in natural order
    populations: list[str]  # of each sample; "" for none
    warnings: list[str]


def choose_samples(headers: Sequence[Header], table: str | Path | None) -> Cohort:
    """The samples of `table`, or all. Every file must hold all of them."""
    present = dict.fromkeys(name for header in headers for name in header.samples)
    cohort = read_cohort(table, present)
    for header in headers:
        require_samples(cohort, header.samples, header.path)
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
    listed, warnings = read_sample_table(Path(table), present)
    samples = in_natural_order(name for name in listed if name in present)
    if not samples:
        raise InputError(
            f"{table} names no sample of the variant files. It has {some(listed)}; they have "
            f"{some(present)}. Put the same names in a column headed 'sample'."
        )
    if absent := [name for name in listed if name not in present]:
        warnings.append(f"The sample table lists samples that the variant files lack: {some(absent)}.")
    # NA is also North America: it is a name wherever a table uses it and no other mark of an empty cell.
    populations = [
        "" if listed[name] in _NO_VALUE and listed[name] != "NA" else listed[name] for name in samples
    ]
    if not any(populations):
        populations = [ONE_POPULATION] * len(samples)
    if unplaced := [name for name, population in zip(samples, populations, strict=True) if not population]:
        warnings.append(f"Samples without a population are left out of the sweep scan: {some(unplaced)}.")
    if "NA" in populations:
        warnings.append("'NA' is taken as a population's name. Leave the cell empty for no population.")
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(populations):
        if spellings.setdefault(name.casefold(), name) != name:
            warnings.append(f"{spellings[name.casefold()]!r} and {name!r} are taken as two populations.")
    return Cohort(samples, populations, warnings)


def read_sample_table(path: Path, present: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """Each listed sample's population, and warnings."""
    lines = list(lines_of(path))
    first, separator, sample_column, population_column, warnings = _find_columns(path, lines, present)
    listed: dict[str, str] = {}
    for number, line in lines[first:]:
        cells = split_cells(line, separator)
        name = cells[sample_column] if sample_column < len(cells) else ""
        if name not in present and (line.startswith("#") or not name or heading(name) in _SAMPLE):
            continue
        if name not in present and any(split_cells(line, other)[0] in present for other in SEPARATORS):
            raise InputError(
                f"{path}, line {number}: its columns are not separated like those above it. "
                "Use one separator, such as a tab, throughout."
            )
        if separator == " " and len(cells) > len(split_cells(lines[max(first - 1, 0)][1], " ")) > 1 and first:
            raise InputError(
                f"{path}, line {number}: spaces separate the columns, and this row has more than the header. "
                "Separate them with tabs or commas, so that a name can hold a space."
            )
        population = cells[population_column] if 0 <= population_column < len(cells) else ""
        if listed.setdefault(name, population) != population:
            raise InputError(
                f"{path}, line {number}: duplicate sample {name!r}, in both {listed[name]!r} and "
                f"{population!r}. Keep one row for each sample."
            )
    return listed, warnings


def _column(headings: list[str], choices: Sequence[str]) -> int:
    return next((headings.index(choice) for choice in choices if choice in headings), -1)


def _find_columns(
    path: Path, lines: list[tuple[int, str]], present: Collection[str]
) -> tuple[int, str, int, int, list[str]]:
    """The first row of data, the separator, the columns of sample and population (or -1), and warnings."""
    header = None
    for index, (number, line) in enumerate(lines):
        splits = {separator: split_cells(line, separator) for separator in SEPARATORS}
        if header and any(cell in present for cells in splits.values() for cell in cells):
            break
        for separator, cells in splits.items():
            headings = [heading(cell) for cell in cells]
            if cells[0] in present:
                return _without_header(path, lines, index, separator, number)
            if (sample := _column(headings, _SAMPLE)) >= 0:
                population = _column(headings, _POPULATION)
                if population >= 0 and headings.count(headings[population]) > 1:
                    raise InputError(f"{path}, line {number}: two columns are headed 'population'. Keep one.")
                others = [cell for cell in cells if cell and cell != cells[sample]]
                note = (
                    f"The sample table has no column 'population', only {some(others)}: all samples are one."
                )
                header = (
                    index + 1,
                    separator,
                    sample,
                    population,
                    [note] if population < 0 and others else [],
                )
                break
    return header or (0, next((s for s in SEPARATORS if lines and s in lines[0][1]), "\t"), 0, 1, [])


def _without_header(
    path: Path, lines: list[tuple[int, str]], index: int, separator: str, number: int
) -> tuple[int, str, int, int, list[str]]:
    if any(any(split_cells(line, separator)[2:]) for _, line in lines[index:] if not line.startswith("#")):
        raise InputError(
            f"{path}, line {number}: the table has more than two columns and no header that says which is "
            "which. Add a first row with the headings 'sample' and 'population'."
        )
    return 0, separator, 0, 1, []
