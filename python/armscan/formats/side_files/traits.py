"""Further columns of the sample table, as the traits that --trait names."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from armscan.core.errors import InputError
from armscan.core.names import in_natural_order, some
from armscan.formats.side_files.delimited import heading, require_utf8
from armscan.formats.side_files.sample_table import sample_lines

# As people, R, pandas and spreadsheets write a value that is not known.
_UNKNOWN = ("", "na", "n/a", "#n/a", "nan", "null", ".", "-", "?", "unknown")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")
MOST_CATEGORIES = 20


@dataclass(frozen=True)
class Trait:
    name: str
    values: np.ndarray  # (samples,) numbers, or indices of `categories`; NaN where unknown
    categories: list[str]  # empty for numbers


def read_traits(table: str | Path | None, names: Sequence[str], samples: Sequence[str]) -> list[Trait]:
    if not names:
        return []
    if table is None:
        raise InputError("--trait names a column of the sample table. Give that table with --samples.")
    layout, lines = sample_lines(Path(table), samples)
    traits = {}
    for name in names:
        columns = [n for n, cell in enumerate(layout.headings) if cell == name]
        columns = columns or [n for n, cell in enumerate(layout.headings) if heading(cell) == heading(name)]
        if len(columns) != 1:
            raise InputError(
                f"--trait {name}: {table} has {len(columns) or 'no'} columns with that heading. Its "
                "headings are: "
                f"{', '.join(map(repr, layout.headings)) or 'none'}."
            )
        cells: dict[str, str] = {}
        for sample, number, row in lines:
            text = row[columns[0]] if columns[0] < len(row) else ""
            require_utf8(Path(table), number, text)
            if cells.setdefault(sample, text) != text:
                raise InputError(
                    f"{table}, line {number}: {sample!r} has a second value of {name!r}. Keep one row."
                )
        title = layout.headings[columns[0]]
        traits[title] = _trait(title, [cells.get(sample, "") for sample in samples], layout.separator, table)
    return list(traits.values())


def _trait(name: str, texts: list[str], separator: str, table: str | Path) -> Trait:
    known = in_natural_order({text for text in texts if text.casefold() not in _UNKNOWN})
    # A table with semicolons comes from a spreadsheet that writes a decimal comma.
    numbers = {text: _number(text.replace(",", ".") if separator == ";" else text) for text in known}
    words = [text for text, number in numbers.items() if math.isnan(number)]
    if words and (len(words) < len(known) - 1 or any(map(_DECIMAL_COMMA.fullmatch, words))):
        raise InputError(
            f"--trait {name}: {table} has what looks like numbers in that column, and also {some(words)}. "
            "Write numbers "
            "with a "
            "decimal point and no unit, and leave the cell empty where the value is not known."
        )
    categories = list({text.casefold(): text for text in known}.values()) if words else []
    if len(categories) > MOST_CATEGORIES:
        raise InputError(
            f"--trait {name}: {table} has {len(categories):,} different words in that column, such as "
            f"{some(words)}, and the limit is {MOST_CATEGORIES}. Give numbers with a decimal point, or "
            "fewer categories."
        )
    if categories:
        rank = {text.casefold(): float(number) for number, text in enumerate(categories)}
        numbers = {text: rank[text.casefold()] for text in known}
    if len(set(numbers.values())) < 2:
        raise InputError(f"--trait {name}: that column of {table} does not vary among the samples.")
    return Trait(name, np.array([numbers.get(text, np.nan) for text in texts]), categories)


def _number(text: str) -> float:
    try:
        number = float(text.replace("\u2212", "-"))
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan
