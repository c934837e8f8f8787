"""Figures as plain shapes, in CSS pixels from the top left, which `svg` and `png` each draw.

A plotting library's import alone would take as long as finding a chromosome's inversions.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, BLACK = SERIES = (
    *("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#222222"),
)
INK, SOFT_INK, GREY, LIGHT_GREY, RULE = "#1c2430", "#55606e", "#717d8c", "#a9b2bd", "#e6e9ed"
INVERSION_BAND, CANDIDATE_BAND, SWEEP_BAND, MASK_BAND = "#cfe7f7", "#faeec4", "#fbe3d2", "#e2e2e2"
# The same colours, under their names in the page's style sheet.
PALETTE = {
    **{"blue": BLUE, "orange": ORANGE, "vermilion": VERMILION},
    **{"ink": INK, "soft-ink": SOFT_INK, "grey": GREY, "light-grey": LIGHT_GREY, "rule": RULE},
    **{"inversion-band": INVERSION_BAND, "candidate-band": CANDIDATE_BAND},
    **{"sweep-band": SWEEP_BAND, "mask-band": MASK_BAND},
}


@dataclass(frozen=True)
class Dots:
    x: np.ndarray
    y: np.ndarray
    radius: float
    colour: str
    square: bool = False


@dataclass(frozen=True)
class Lines:
    """Strokes of one style. NaN lifts the pen."""

    x: np.ndarray
    y: np.ndarray
    colour: str
    width: float = 1


@dataclass(frozen=True)
class Boxes:
    corners: np.ndarray  # (boxes, 4): left, top, right, bottom
    colour: str


@dataclass(frozen=True)
class Text:
    x: float
    y: float  # of the baseline
    text: str
    anchor: str = "start"  # or "middle" or "end"
    size: float = 11
    colour: str = SOFT_INK
    upright: bool = False  # reads from bottom to top, centred
    bold: bool = False


@dataclass(frozen=True)
class Picture:
    left: float
    top: float
    side: float
    pixels: np.ndarray  # (rows, columns, 3) uint8


Shape = Dots | Lines | Boxes | Text | Picture


@dataclass
class Drawing:
    width: int
    height: int
    title: str = ""
    shapes: list[Shape] = field(default_factory=list)
    parts: list[tuple[int, int, "Drawing"]] = field(default_factory=list)  # with their left and top


def sheet(title: str, drawings: Sequence[Drawing], width: int) -> Drawing:
    """`drawings` in rows under a title."""
    whole = Drawing(0, 30, title, [Text(10, 21, title, size=14, colour=INK, bold=True)])
    left, top = 0, whole.height
    for drawing in drawings:
        if left and left + drawing.width > width:
            left, top = 0, whole.height
        whole.parts.append((left, top, drawing))
        left += drawing.width
        whole.width, whole.height = max(whole.width, left), max(whole.height, top + drawing.height)
    return whole


def text_width(text: str, size: float = 11) -> float:
    """A generous estimate, since the reader's font is not known."""
    return 0.6 * size * len(text)


def shortened(text: str, letters: int) -> str:
    return text if len(text) <= letters else f"{text[: letters - 3]}..."
