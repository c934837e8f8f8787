"""The table of samples and populations, with a header or as a bare popmap."""

import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from armscan.core.errors import InputError
from armscan.core.names import some
from armscan.formats.reader import MAX_SAMPLES
from armscan.formats.side_files.delimited import (
    Line,
    TableKind,
    TableLayout,
    find_columns,
    heading,
    read_lines,
    read_table_lines,
    require_utf8,
)

# Headings in order of preference, as `heading` gives them.
_SAMPLE = (
    *("sample", "sampleid", "samplename", "samples", "iid"),
    *("individual", "individualid", "indiv", "indv", "ind", "id", "name"),
)
_POPULATION = ("population", "pop", "populationid", "populationname", "popid", "populations")
# The columns of sample and population in a table without a header.
_POPMAPS = ((0, 1), (1, 0))
# Not NA, which is also North America.
_NO_VALUE = ("N/A", "#N/A", ".")
# So few samples under another spelling of a population's name are a slip, not a population.
_FEWEST_IN_NAMESAKE = 4


@dataclass(frozen=True)
class SampleTable:
    populations: dict[str, str]  # of each listed sample that the variant files have; "" for none
    absent: list[str]
    warnings: list[str]


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _loosely(name: str) -> str:
    """What is left of a name after the slips of people and spreadsheets."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".,;").lstrip("0")


def read_sample_table(path: Path, present: Collection[str]) -> SampleTable:
    known = {_composed(name): name for name in present}
    layout, lines = _parse(path, known)
    populations: dict[str, str] = {}
    absent: dict[str, int] = {}
    for line in lines:
        number, (name, population) = line.number, line.row or layout.pick(line.text)
        if line.row is None or line.layout is None:
            if name and not line.text.startswith("#") and heading(name) not in _SAMPLE:
                require_utf8(path, number, name)
                absent[name] = number
            continue
        require_utf8(path, number, population)
        _check_columns(path, number, line.layout.cells(line.text), line.layout, layout)
        population = "" if population in _NO_VALUE else population
        if populations.setdefault(known[name], population) != population:
            raise InputError(
                f"{path}, line {number}: duplicate sample {name!r}, in both {populations[known[name]]!r} and "
                f"{population!r}. Keep one row for each sample."
            )
    if populations:
        _refuse_misspelt(path, absent, [name for name in present if name not in populations])
    warnings = _check_spellings(path, Counter(populations.values()))
    if layout.columns[1] < 0 and len(others := [cell for cell in layout.headings if cell]) > 1:
        warnings.append(f"The sample table has no column 'population', only {some(others)}: all form one.")
    return SampleTable(populations, list(absent), warnings)


def sample_lines(
    path: Path, present: Collection[str]
) -> tuple[TableLayout, list[tuple[str, int, list[str]]]]:
    """The table's layout, and for each row that names one of `present`: that sample, its line and its
    cells.
    """
    known = {_composed(name): name for name in present}
    layout, lines = _parse(path, known)
    return layout, [(known[n.row[0]], n.number, n.layout.cells(n.text)) for n in lines if n.row and n.layout]


def _refuse_misspelt(path: Path, absent: dict[str, int], unlisted: list[str]) -> None:
    similar = {_loosely(name): name for name in unlisted}
    for name, number in absent.items():
        if _loosely(name) in similar:
            raise InputError(
                f"{path}, line {number}: the variant files have no sample {name!r}, but they have "
                f"{similar[_loosely(name)]!r}. Write it as they do, or remove the row."
            )


def _check_spellings(path: Path, sizes: Counter[str]) -> list[str]:
    warnings = []
    spellings: dict[str, str] = {}
    for name, size in sizes.most_common():
        if _loosely(name) and (usual := spellings.setdefault(_loosely(name), name)) != name:
            if size < _FEWEST_IN_NAMESAKE:
                raise InputError(
                    f"{path} has both {usual!r} and {name!r} as populations. Spell them alike if they are "
                    "one, and give them more distinct names if not."
                )
            warnings.append(f"{usual!r} and {name!r} are taken as two populations.")
    if "NA" in sizes:
        warnings.append("'NA' is taken as a population's name. Leave the cell empty for no population.")
    return warnings


def _parse(path: Path, known: Collection[str]) -> tuple[TableLayout, list[Line[list[str]]]]:
    """The layout of the first row that names a sample, and the lines below its header, if it has one."""
    # Twice the most samples leaves room for those that the variant files lack.
    texts = [(number, _composed(text)) for number, text in read_lines(path, 2 * MAX_SAMPLES)]

    def row(layout: TableLayout, text: str) -> list[str] | None:
        return cells if (cells := layout.pick(text))[0] in known else None

    def columns(cells: list[str], separator: str, so_far: TableLayout | None) -> list[int] | None:
        sample, population = find_columns(cells, (_SAMPLE, _POPULATION))
        if sample < 0 or cells[sample] in known or (population < 0 and so_far and so_far.columns[1] >= 0):
            return None
        # "Samples of the north" is a title: spaces make a header only with both headings, or in first place.
        if separator == " " and population < 0 and heading(cells[0]) not in ("sample", "fid"):
            return None
        if population >= 0 and [heading(cell) for cell in cells].count(heading(cells[population])) > 1:
            raise InputError(f"{path}: two columns are headed 'population'. Keep one.")
        return [sample, population]

    # Without a header, samples are in the first column unless the second names more of them.
    readings = (list(read_table_lines(path, texts, TableKind(row, [order], columns))) for order in _POPMAPS)
    lines = max(readings, key=lambda lines: len({line.row[0] for line in lines if line.row}))
    layout = next((line.layout for line in lines if line.row), lines[-1].layout if lines else None)
    layout = layout or TableLayout(" ", _POPMAPS[0])
    return layout, [line for line in lines if line.layout or not layout.headings]


def _check_columns(
    path: Path, number: int, cells: list[str], layout: TableLayout, usual: TableLayout
) -> None:
    if layout.separator != usual.separator:
        raise InputError(
            f"{path}, line {number}: its columns are not separated like those above it. "
            "Use one separator, such as a tab, throughout."
        )
    if layout.separator == " " and len(cells) > len(layout.headings) > 0:
        raise InputError(
            f"{path}, line {number}: spaces separate the columns, and this row has more than the header. "
            "Separate them with tabs or commas, so that a name can hold a space."
        )
    if not layout.headings and any(cells[2:]):
        raise InputError(
            f"{path}, line {number}: the table has more than two columns and no header that says which "
            "is which. Add a first row with the headings 'sample' and 'population'."
        )
