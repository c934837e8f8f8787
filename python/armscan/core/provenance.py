"""Each stage records what it was made from, so that the next can refuse folders of different runs."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from isal.isal_zlib import crc32

from armscan.core.errors import InputError
from armscan.core.tables import read_document

_READ_BYTES = 1 << 20
# The files that identify a stage's results, and the one among them that says what it was made from.
_IDENTIFYING = {"inversions": ("inversions.tsv", "karyotypes.tsv"), "fit": ("p*.json", "map.npz")}
_DESCRIPTIONS = {"inversions": "inversions.json", "fit": "plan.json", "scan": "scan.json"}


def signature(file: Path) -> list[int]:
    """A file's size and CRC-32. workflow/publish.nf computes the same."""
    checksum = 0
    with file.open("rb") as handle:
        while piece := handle.read(_READ_BYTES):
            checksum = crc32(piece, checksum)
        return [handle.tell(), checksum]


def digest_of_files(files: Iterable[Path], text: str = "") -> str:
    return hashlib.sha256(repr([text, *map(signature, files)]).encode()).hexdigest()[:32]


def identity_of(stage: str, folder: str | Path | None) -> str | None:
    """What tells a folder from `armscan inversions` or `armscan fit` from others; None for no folder."""
    if folder is None:
        return None
    return digest_of_files(
        file for pattern in _IDENTIFYING[stage] for file in sorted(Path(folder).glob(pattern))
    )


def read_stage(stage: str, folder: str | Path, **sources: str | None) -> dict[str, Any]:
    """The JSON file that describes a stage's folder, which must have been made from these `sources`.

    Each keyword is "store" or an earlier stage, with its identity. A source that is None is not compared, and
    nor is one that the folder was made without.
    """
    description = read_document(folder, _DESCRIPTIONS[stage], stage)
    if "made_from" not in description:
        raise InputError(
            f"{folder} is from an older armscan, which did not record its inputs. Run armscan {stage} again."
        )
    for source, identity in sources.items():
        if identity and description["made_from"][source] not in (None, identity):
            other = "other inversions" if source == "inversions" else f"another {source}"
            raise InputError(
                f"{folder} was made from {other} than this command has. Give the folders of one run, "
                f"or run armscan {stage} again."
            )
    return description
