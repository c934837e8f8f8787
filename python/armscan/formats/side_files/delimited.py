"""The one reader of delimited side files, which takes them as people, spreadsheets and R save them.

Each kind of side file says what its columns are called and what a row looks like. This module finds the
separator, the header and the columns.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from armscan.core.errors import InputError
from armscan.formats.files import open_bytes

SEPARATORS = "\t,; "
# Side files are read line by line in Python, so a file beyond these limits is refused before that starts.
# They are twice what the largest annotations and per-base masks need.
MAX_LINE_BYTES, MAX_LINES, MAX_BYTES = 4 << 20, 50_000_000, 4 << 30
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
# Bytes that are not UTF-8 are read as these code points, so that they matter only in a cell that is used.
_UNDECODED = re.compile("[\udc80-\udcff]")
# R writes 1e+05, and pandas 100000.0. Three decimals may be a thousands separator, and are refused.
_WHOLE = re.compile(r"\d+\.0{1,2}|\d+(\.\d+)?[eE]\+?\d{1,2}")
_GROUPED = re.compile(r"\d{1,3}([,' \xa0\u202f]\d{3})+")


@dataclass(frozen=True)
class TableLayout:
    """Where a table has the columns that are wanted."""

    separator: str
    columns: Sequence[int]  # -1 for one that is absent
    headings: Sequence[str] = ()  # empty without a header
    row_names: bool = False  # each row starts with a cell that has no heading, as R writes them

    def cells(self, line: str) -> list[str]:
        return split_cells(line, self.separator)[self.row_names :]

    def pick(self, line: str) -> list[str]:
        """The wanted cells of a line, with "" for any that it lacks."""
        cells = self.cells(line)
        return [cells[column] if 0 <= column < len(cells) else "" for column in self.columns]


@dataclass(frozen=True)
class TableKind[Row]:
    """What one kind of side file looks like."""

    parse: Callable[
        [TableLayout, str], Row | None
    ]  # a line as a row, or None if it is not one in this layout
    orders: Sequence[Sequence[int]]  # the wanted columns of a table without a header, likeliest first
    # The wanted columns if these cells are a header, given the separator and the layout so far.
    header: Callable[[list[str], str, TableLayout | None], Sequence[int] | None] = lambda *_: None
    # Whether a first cell names a contig or a sample of the cohort.
    is_known: Callable[[str], bool] = lambda _: False


@dataclass(frozen=True)
class Line[Row]:
    """A line that is not a header."""

    number: int
    text: str
    layout: TableLayout | None  # None above the first header or row
    row: Row | None  # None for a title, a comment or a faulty row


def read_lines(path: Path, most_lines: int = MAX_LINES) -> Iterator[tuple[int, str]]:
    """Numbered lines that hold something other than separators."""
    if path.is_file():
        _check_size(path, most_lines)
    with open_bytes(path) as handle, io.TextIOWrapper(handle, "utf-8-sig", "surrogateescape") as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_BYTES + 1), ""), 1):
            if len(line) > MAX_LINE_BYTES:
                raise _line_too_long(path, number)
            if "\0" in line:
                raise _not_utf8(path, number)
            if line.strip(' \t\n,;"\xa0') and not (number == 1 and _EXCEL_HINT.fullmatch(line)):
                yield number, line.rstrip("\n")


def read_table_lines[Row](
    path: Path, lines: Iterable[tuple[int, str]], kind: TableKind[Row]
) -> Iterator[Line[Row]]:
    """Parse each of `lines` in the layout of the row above it or, failing that, in any other that fits."""
    layout, settled = None, False
    for number, text in lines:
        row = kind.parse(layout, text) if layout and settled else None
        if row is None:
            if header := _as_header(text, kind, layout):
                layout, settled = header, False
                continue
            if found := _as_row(path, number, text, kind, layout):
                (layout, row), settled = found, True
        yield Line(number, text, layout, row)


def _as_header(text: str, kind: TableKind, so_far: TableLayout | None) -> TableLayout | None:
    for separator in SEPARATORS:
        cells = split_cells(text, separator)
        if columns := kind.header(cells, separator, so_far):
            return TableLayout(separator, columns, cells)
    return None


def _as_row[Row](
    path: Path, number: int, text: str, kind: TableKind[Row], so_far: TableLayout | None
) -> tuple[TableLayout, Row] | None:
    headings, orders = (so_far.headings, [so_far.columns]) if so_far else ((), kind.orders)
    for separator in dict.fromkeys((so_far.separator if so_far else "") + SEPARATORS):
        plain, named = (
            _first_fit([TableLayout(separator, order, headings, row_names) for order in orders], text, kind)
            for row_names in (False, True)
        )
        cells = split_cells(text, separator)
        if headings and len(cells) == len(headings) + 1 and cells[-1] and not headings[0].startswith("#"):
            # By default R quotes the row names. Without quotes, they look like a row with one more column.
            if text.startswith('"') or not plain:
                return named
            ambiguous = named is not None and cells[0].isdecimal()
        else:
            ambiguous = not headings and named is not None and cells[0] == "1" and kind.is_known(cells[1])
        if plain and ambiguous:
            raise InputError(
                f"{path}, line {number}: its first cell may be a row name, as R saves them, or may be data. "
                "Give every column a heading, or save the table with row.names = FALSE."
            )
        if plain:
            return plain
    return None


def _first_fit[Row](
    layouts: Sequence[TableLayout], text: str, kind: TableKind[Row]
) -> tuple[TableLayout, Row] | None:
    return next(((layout, row) for layout in layouts if (row := kind.parse(layout, text)) is not None), None)


def _check_size(path: Path, most_lines: int) -> None:
    lines = size = unbroken = 0
    with open_bytes(path) as handle:
        while piece := handle.read(MAX_LINE_BYTES):
            last_end = max(piece.rfind(b"\n"), piece.rfind(b"\r"))
            unbroken = len(piece) - last_end - 1 + (unbroken if last_end < 0 else 0)
            lines, size = lines + (piece.count(b"\n") or piece.count(b"\r")), size + len(piece)
            if unbroken > MAX_LINE_BYTES:
                raise _line_too_long(path, lines + 1)
            if lines > most_lines or size > MAX_BYTES:
                raise InputError(
                    f"{path} is larger than the limit for such a file, which is {most_lines:,} lines and "
                    f"{MAX_BYTES >> 30} GB of text. Check the path, or keep only the rows that are needed."
                )


def _line_too_long(path: Path, number: int) -> InputError:
    return InputError(
        f"{path}, line {number}: it is longer than the limit of {MAX_LINE_BYTES >> 20} MB. Check the path."
    )


def _not_utf8(path: Path, number: int) -> InputError:
    return InputError(f"{path}, line {number}: it is not UTF-8 text. Save the file as text or CSV, in UTF-8.")


def require_utf8(path: Path, number: int, *cells: str) -> None:
    """Refuse a line if one of the `cells` that armscan uses is in another encoding."""
    if any(not cell.isascii() and _UNDECODED.search(cell) for cell in cells):
        raise _not_utf8(path, number)


def split_cells(line: str, separator: str) -> list[str]:
    """A line's cells, without quotes or the space around them. A run of spaces is one separator."""
    if '"' not in line:
        return line.split() if separator == " " else [cell.strip() for cell in line.split(separator)]
    line = line.replace("\t", " ").strip() if separator == " " else line
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:
        return [line]


def heading(cell: str) -> str:
    """A column's heading in lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]", "", cell.casefold())


def find_columns(cells: Sequence[str], wanted: Iterable[Sequence[str]]) -> list[int]:
    """For each list of headings, the column that has the earliest of them, or -1."""
    headings = [heading(cell) for cell in cells]
    return [next((headings.index(name) for name in names if name in headings), -1) for names in wanted]


def whole_number(text: str) -> int:
    """A coordinate, as people and programs write it. Raises ValueError for anything else."""
    if text.isdecimal():
        return int(text)
    if _GROUPED.fullmatch(text):
        return int(re.sub(r"\D", "", text))
    if _WHOLE.fullmatch(text) and float(text).is_integer():
        return int(float(text))
    raise ValueError(text)
