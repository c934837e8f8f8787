"""A pair of axes that turns data into shapes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from armscan.report.figures import colours, svg
from armscan.report.figures.colours import INK, RULE
from armscan.report.figures.svg import Drawing, shortened, text_width

THIRD, FULL_WIDTH = 370, 1110
_MARGIN = 0.05
_LEGEND_ROW = 15


@dataclass(frozen=True)
class Figure:
    drawing: Drawing
    note: str  # how to read it


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]


def _round_ticks(low: float, high: float, count: int, least_step: float = 0) -> list[tuple[float, str]]:
    rough = max((high - low) / count, least_step)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    values = np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step
    return [(value, f"{value:,.{decimals}f}") for value in values.tolist()]


def axis(label: str, *data: ArrayLike, ticks: int = 6, whole: bool = False) -> Axis:
    """An axis that holds all of `data`, with a margin."""
    values = np.concatenate([np.asarray(values, float).ravel() for values in data])
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    margin = _MARGIN * (high - low) or 0.5
    low, high = low - margin, high + margin
    return Axis(label, low, high, _round_ticks(low, high, ticks, float(whole)))


def log_axis(label: str, *data: ArrayLike) -> Axis:
    """An axis for `data` that are already logarithms to base 10."""
    linear = axis(label, *data)
    decades = range(math.floor(linear.low), math.ceil(linear.high) + 1)
    factors = (1, 2, 5) if len(decades) <= 4 else (1,)
    values = [factor * 10.0**decade for decade in decades[:: 1 + len(decades) // 8] for factor in factors]
    ticks = [(math.log10(value), f"{value:,g}") for value in values]
    return replace(linear, ticks=[tick for tick in ticks if linear.low <= tick[0] <= linear.high])


def position_axis(chrom: str, start: float, end: float, ticks: int = 6) -> Axis:
    unit, name = (1e6, "Mb") if end >= 2e6 else (1e3, "kb")
    end = max(end, start + 1)
    marks = [(value * unit, text) for value, text in _round_ticks(start / unit, end / unit, ticks)]
    return Axis(f"Position on {shortened(chrom, 30)} ({name})", start, end, marks)


def category_axis(label: str, names: Sequence[str]) -> Axis:
    return Axis(label, -0.6, len(names) - 0.4, list(enumerate(names)))


class Chart:
    """Shapes are drawn in the order of the calls, over the grid. `legend` pairs names with colours."""

    def __init__(
        self,
        title: str,
        x: Axis,
        y: Axis,
        *,
        width: int = THIRD,
        height: int = 260,
        left: int = 56,
        legend: Sequence[tuple[str, str, bool]] = (),
    ) -> None:
        self.x, self.y = x, y
        self.drawing = Drawing(width, height, title)
        self.add = self.drawing.elements.append
        self.left, self.right = left, width - 14
        self.add(svg.heading(left, 17, shortened(title, (width - left) // 7)))
        extra = self._legend(legend)
        self.drawing.height += extra
        self.top, self.bottom = 26 + extra, self.drawing.height - (42 if x.label else 22 if x.ticks else 4)

        levels = self.down([value for value, _ in y.ticks])
        self._segments(self.left, levels, self.right, levels, RULE)
        for level, (_, text) in zip(levels, y.ticks, strict=True):
            self.add(svg.text(left - 6, level + 4, text, "end"))
        places = self.across([value for value, _ in x.ticks])
        self._segments(places, self.bottom, places, self.bottom + 4, colours.GREY)
        self._segments(self.left, self.bottom, self.right, self.bottom, colours.GREY)
        for place, (_, text) in zip(places, x.ticks, strict=True):
            self.add(svg.text(min(place, width - text_width(text) / 2), self.bottom + 16, text, "middle"))
        if x.label:
            self.add(svg.text((self.left + self.right) / 2, self.bottom + 33, x.label, "middle", colour=INK))
        if y.label:
            self.add(svg.upright(14, (self.top + self.bottom) / 2, y.label))

    def across(self, x: ArrayLike) -> np.ndarray:
        share = (np.asarray(x, float) - self.x.low) / (self.x.high - self.x.low)
        return self.left + share.clip(0, 1) * (self.right - self.left)

    def down(self, y: ArrayLike) -> np.ndarray:
        share = (np.asarray(y, float) - self.y.low) / (self.y.high - self.y.low)
        return self.bottom - share.clip(0, 1) * (self.bottom - self.top)

    def dots(
        self, x: ArrayLike, y: ArrayLike, colour: str, radius: float = 2.2, square: bool = False
    ) -> None:
        """Of dots that would hide each other, only the highest is kept."""
        across, down = self.across(x), self.down(y)
        shown = np.flatnonzero(np.isfinite(across + down))
        cells = (across[shown] / radius).astype(int) << 12 | (down[shown] / radius).astype(int)
        highest = np.full(cells.max(initial=0) + 1 if len(cells) > 5000 else 0, np.inf, np.float32)
        if len(highest):
            np.minimum.at(highest, cells, down[shown].astype(np.float32))
            tops = down[shown].astype(np.float32) == highest[cells]
            shown, cells = shown[tops], cells[tops]
        order = np.lexsort((down[shown], cells))
        shown = shown[order[np.diff(cells[order], prepend=-1) > 0]]
        if len(shown):
            self.add(svg.dots(across[shown], down[shown], radius, colour, square))

    def line(self, x: ArrayLike, y: ArrayLike, colour: str, width: float = 1.5) -> None:
        self.add(svg.lines(self.across(x), self.down(y), colour, width))

    def boxes(self, x0: ArrayLike, x1: ArrayLike, y0: ArrayLike, y1: ArrayLike, colour: str) -> None:
        self.add(svg.boxes(self._corners(x0, x1, y0, y1), colour))

    def bands(self, starts: ArrayLike, ends: ArrayLike, colour: str) -> None:
        """Stretches of full height, behind everything drawn so far."""
        self.drawing.elements.insert(
            0, svg.boxes(self._corners(starts, ends, self.y.low, self.y.high), colour)
        )

    def level(self, y: float, colour: str) -> None:
        """A dashed horizontal line."""
        self._segments(self.left, self.down(y), self.right, self.down(y), colour, dashed=True)

    def mark(self, x: float, colour: str) -> None:
        """A dashed vertical line."""
        self._segments(self.across(x), self.top, self.across(x), self.bottom, colour, dashed=True)

    def _corners(self, x0: ArrayLike, x1: ArrayLike, y0: ArrayLike, y1: ArrayLike) -> np.ndarray:
        left, right = self.across(x0), self.across(x1)
        return np.column_stack(
            np.broadcast_arrays(left, self.down(y1), np.maximum(right, left + 0.5), self.down(y0))
        )

    def _segments(
        self, x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, colour: str, dashed: bool = False
    ) -> None:
        left, top, right, bottom, lift = np.broadcast_arrays(x0, y0, x1, y1, np.nan)
        x, y = np.column_stack([left, right, lift]), np.column_stack([top, bottom, lift])
        self.add(svg.lines(x.ravel(), y.ravel(), colour, dashed=dashed))

    def _legend(self, entries: Sequence[tuple[str, str, bool]]) -> int:
        """Draw (name, colour, square) entries under the title, and return the height that they take."""
        x, height = float(self.left), _LEGEND_ROW if entries else 0
        for name, colour, square in entries:
            name = shortened(name, 32)
            if x > self.left and x + 12 + text_width(name) > self.drawing.width:
                x, height = self.left, height + _LEGEND_ROW
            self.add(svg.dots(np.array([x + 4]), np.array([14.0 + height]), 4, colour, square))
            self.add(svg.text(x + 12, 18 + height, name))
            x += 20 + text_width(name)
        return height


def keys(*entries: tuple[str, str]) -> list[tuple[str, str, bool]]:
    """Legend entries with round marks."""
    return [(name, colour, False) for name, colour in entries]


def thinned(values: np.ndarray, most: int) -> np.ndarray:
    """At most about `most` rising indices: of each run of neighbours, the first and the highest."""
    if len(values) <= most:
        return np.arange(len(values))
    run = -(-2 * len(values) // most)
    runs = np.pad(np.nan_to_num(values, nan=-np.inf), (0, -len(values) % run), constant_values=-np.inf)
    firsts = np.arange(0, len(values), run)
    pairs = np.column_stack([firsts, firsts + runs.reshape(-1, run).argmax(axis=1)]).ravel()
    return pairs[np.diff(pairs, prepend=-1) > 0]


def averaged(x: np.ndarray, values: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """At most `most` points: of each run of neighbours, the mean value at the middle one's place."""
    known = np.isfinite(values)
    x, values = x[known], values[known]
    firsts = np.arange(0, len(x), max(-(-len(x) // max(most, 1)), 1))
    sizes = np.diff(firsts, append=len(x))
    return x[firsts + sizes // 2], np.add.reduceat(values, firsts) / sizes if len(x) else values
