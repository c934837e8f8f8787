"""The table of samples and populations, with a header or as a bare popmap."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from armscan.errors import InputError
from armscan.genotypes.names import some
from armscan.genotypes.side_files import SEPARATORS, heading, lines_of, split_cells

# Headings in order of preference, as `heading` gives them.
_SAMPLE = (
    *("sample", "sampleid", "samplename", "samples", "iid"),
    *("individual", "individualid", "indiv", "indv", "ind", "id", "name"),
)
_POPULATION = ("population", "pop", "populationid", "populationname", "popid", "populations")
# Not NA, which is also North America.
_NO_VALUE = ("N/A", "#N/A", ".")
# So few samples under another spelling of a population's name are a slip, not a population.
_FEWEST_IN_NAMESAKE = 4


@dataclass(frozen=True)
class SampleTable:
    populations: dict[str, str]  # of each listed sample that the variant files have; "" for none
    absent: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class _Layout:
    first_row: int
    separator: str
    sample: int
    population: int  # or -1
    headings: list[str]  # empty without a header


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _loosely(name: str) -> str:
    """What is left of a name after the slips of people and spreadsheets."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".,;").lstrip("0")


def read_sample_table(path: Path, present: Collection[str]) -> SampleTable:
    known = {_composed(name): name for name in present}
    lines = [(number, _composed(line)) for number, line in lines_of(path)]
    layout = _find_layout(path, lines, known)
    populations: dict[str, str] = {}
    absent: dict[str, int] = {}
    for number, line in lines[layout.first_row :]:
        cells = split_cells(line, layout.separator)
        name, population = (
            cells[k] if 0 <= k < len(cells) else "" for k in (layout.sample, layout.population)
        )
        if name not in known:
            if any(cell in known for s in SEPARATORS if len(cells) < 2 for cell in split_cells(line, s)[:1]):
                raise InputError(
                    f"{path}, line {number}: its columns are not separated like those above it. "
                    "Use one separator, such as a tab, throughout."
                )
            if name and not line.startswith("#") and heading(name) not in _SAMPLE:
                absent[name] = number
            continue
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
        population = "" if population in _NO_VALUE else population
        if populations.setdefault(known[name], population) != population:
            raise InputError(
                f"{path}, line {number}: duplicate sample {name!r}, in both {populations[known[name]]!r} and "
                f"{population!r}. Keep one row for each sample."
            )
    if populations:
        _refuse_misspelt(path, absent, [name for name in present if name not in populations])
    warnings = _check_spellings(path, Counter(populations.values()))
    if layout.population < 0 and len(others := [cell for cell in layout.headings if cell]) > 1:
        warnings.append(f"The sample table has no column 'population', only {some(others)}: all form one.")
    return SampleTable(populations, list(absent), warnings)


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


def _column(headings: list[str], choices: Sequence[str]) -> int:
    return next((headings.index(choice) for choice in choices if choice in headings), -1)


def _find_layout(path: Path, lines: list[tuple[int, str]], known: Collection[str]) -> _Layout:
    """The last header above the first row that names a sample. Whatever is above the header is a title."""
    layout = None
    for index, (number, line) in enumerate(lines):
        splits = {separator: split_cells(line, separator) for separator in SEPARATORS}
        header = next(filter(None, (_header(index, *split) for split in splits.items())), None)
        if header and header.headings[header.sample] not in known:
            headings = [heading(cell) for cell in header.headings]
            if header.population >= 0 and headings.count(headings[header.population]) > 1:
                raise InputError(f"{path}, line {number}: two columns are headed 'population'. Keep one.")
            if not layout or header.population >= 0 or layout.population < 0:
                layout = header
                continue
        for separator, cells in splits.items():
            for column in [layout.sample] if layout else range(2):
                if column < len(cells) and cells[column] in known:
                    return layout or _popmap(lines, separator, known)
    return layout or _Layout(0, next((s for s in SEPARATORS if lines and s in lines[0][1]), "\t"), 0, 1, [])


def _header(index: int, separator: str, cells: list[str]) -> _Layout | None:
    headings = [heading(cell) for cell in cells]
    sample, population = _column(headings, _SAMPLE), _column(headings, _POPULATION)
    # "Samples of the north" is a title: spaces make a header only with both headings, or in first place.
    if sample < 0 or (separator == " " and population < 0 and headings[0] not in ("sample", "fid")):
        return None
    return _Layout(index + 1, separator, sample, population, cells)


def _popmap(lines: list[tuple[int, str]], separator: str, known: Collection[str]) -> _Layout:
    """Samples are in the first column, unless the second names more of them."""
    rows = [[*split_cells(line, separator), "", ""] for _, line in lines]
    first, second = (len({row[column] for row in rows if row[column] in known}) for column in range(2))
    return _Layout(0, separator, int(second > first), int(second <= first), [])
