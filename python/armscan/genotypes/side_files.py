"""Small tables as people and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from armscan.errors import InputError
from armscan.genotypes.files import open_text

_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')


def lines_of(path: Path) -> Iterator[tuple[int, str]]:
    """Numbered lines that hold something other than separators."""
    with open_text(path) as handle:
        for number, line in enumerate(handle, 1):
            if "\0" in line:
                raise InputError(f"{path} is not UTF-8 text. Save it as plain text or CSV, in UTF-8.")
            if line.strip(' \t\n,;"\xa0') and not (number == 1 and _EXCEL_HINT.fullmatch(line)):
                yield number, line.rstrip("\n")


SEPARATORS = "\t,; "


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
