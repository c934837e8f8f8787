"""The tables and JSON documents that armscan writes, and reads back."""

import csv
import json
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import is_dataclass
from itertools import chain
from pathlib import Path
from typing import Any, TextIO, cast, get_args, get_origin, get_type_hints

import numpy as np

from armscan.core.errors import InputError

NA = "NA"
# A spreadsheet runs a cell that starts with one of = + - @ as a formula, unless a quote mark leads it.
# Names that already start so are marked too, which keeps reading the exact inverse of writing.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def cell(value: object) -> str:
    """One cell's text: NA for no value, six significant digits, and text that stays text."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    if isinstance(value, float | np.floating):
        return NA if math.isnan(value) else f"{value:.6g}"
    return NA if value is None else str(value)


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a tab-separated table with its header."""
    with path.open("w", encoding="utf-8", newline="") as handle:
        write_rows(handle, chain([columns], rows))


def write_rows(handle: TextIO, rows: Iterable[Sequence[object]]) -> None:
    csv.writer(handle, delimiter="\t", lineterminator="\n").writerows(map(cell, row) for row in rows)


def read_table(path: Path) -> list[dict[str, str]]:
    """Rows of a table from `write_table`, as text, with names as they were given."""
    with path.open(encoding="utf-8", newline="") as handle:
        columns, *rows = ([_text(value) for value in row] for row in csv.reader(handle, delimiter="\t"))
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _text(value: str) -> str:
    return value[1:] if value.startswith("'") and _FORMULA.match(value) else value


def plain(value: Any) -> Any:
    """`value` in JSON's own types, with None for what is not a finite number."""
    if type(value) in (str, int):
        return value
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, Path) else value


def write_json(path: Path, document: Any) -> None:
    path.write_text(json.dumps(plain(document), indent=1) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def read_document(folder: str | Path, name: str, command: str) -> dict[str, Any]:
    """The JSON object in which an earlier `command` described its folder."""
    try:
        return dict(read_json(Path(folder, name)))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{folder} has no readable {name}. Give a folder from armscan {command}.") from error


def restored(kind: Any, value: Any) -> Any:
    """A value of this `kind`, which may hold dataclasses, from the JSON that `write_json` made of it."""
    if hasattr(kind, "_fields"):
        return kind(*value)
    if is_dataclass(kind):
        return cast(Any, kind)(
            **{name: restored(hint, value[name]) for name, hint in get_type_hints(kind).items()}
        )
    container, inner = get_origin(kind), get_args(kind)
    if type(None) in inner and container not in (tuple, list, dict):
        return None if value is None else restored(inner[0], value)
    if container in (tuple, list):
        return container(restored(inner[0], item) for item in value)
    return {key: restored(inner[1], item) for key, item in value.items()} if container is dict else value
