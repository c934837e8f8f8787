"""Names of samples and contigs: their order, matching them between files, and showing them in messages."""

import re
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path

from armscan.core.errors import InputError

# The population of every sample, where none is named.
ONE_POPULATION = "all"
_DIGITS = re.compile(r"([0-9]+)")
_SHOWN = 5


def in_natural_order(names: Iterable[str]) -> list[str]:
    """s2 before s10. Results follow this order, so that they do not depend on how files were arranged."""

    def key(name: str) -> tuple[str, str]:
        return _DIGITS.sub(lambda digits: digits[0].zfill(20), name), name

    return sorted(names, key=key)


def some(names: Collection[str]) -> str:
    """The first few of `names`, for a message."""
    shown = ", ".join(repr(name[:60]) for name in islice(names, _SHOWN))
    return f"{shown} and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else shown or "none"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def bases_text(count: float) -> str:
    """A length, for a message."""
    if count >= 999_500:
        return f"{count / 1e6:,.1f} Mb"
    return f"{count / 1e3:.3g} kb" if count >= 1000 else f"{count:.0f} bp"


def _bare(contig: str) -> str:
    name = contig.lower().removeprefix("chr")
    return "mt" if name == "m" else name


def _unambiguous(contigs: Iterable[str]) -> dict[str, str]:
    by_bare_name: dict[str, list[str]] = {}
    for contig in contigs:
        by_bare_name.setdefault(_bare(contig), []).append(contig)
    return {bare: names[0] for bare, names in by_bare_name.items() if len(names) == 1}


def namesakes(contigs: Collection[str]) -> list[str]:
    """Contigs such as "2" and "chr2", which may be one under two names."""
    unambiguous = set(_unambiguous(contigs).values())
    return [contig for contig in contigs if contig not in unambiguous]


def is_contig(name: str, contigs: Collection[str]) -> bool:
    return any(spelling in contigs for spelling in (name, f"chr{name}", name.removeprefix("chr")))


def matching_contigs(names: Iterable[str], ours: Collection[str]) -> dict[str, str]:
    """Map a side file's contig names to the variant files'. Names without a match are left out.

    "chr2" matches "2" unless either side has both.
    """
    theirs = dict.fromkeys(names)
    matched = {name: name for name in theirs if name in ours}
    if len(matched) < len(theirs):
        our_names = _unambiguous(ours)
        matched |= {name: our_names[bare] for bare, name in _unambiguous(theirs).items() if bare in our_names}
    return matched


def match_contigs(names: Iterable[str], ours: Collection[str], source: str | Path) -> dict[str, str]:
    """`matching_contigs`, for a file that is refused if none of its names has a match."""
    theirs = dict.fromkeys(names)
    if matched := matching_contigs(theirs, ours):
        return matched
    raise InputError(
        f"{source} names no contig of the variant files. It has {some(theirs)}; they have {some(ours)}. "
        "Use files made for one assembly, or rename the contigs."
    )


def is_named_x_or_z(chrom: str) -> bool:
    return bool(re.fullmatch(r"(chr)?_?[XZ][LR]?", chrom, re.IGNORECASE))
