"""The elements of a figure as SVG, in CSS pixels from the top left, and saving a figure as SVG and PNG."""

import base64
import html
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import font_roboto
import numpy as np
import resvg_py
from PIL import Image, ImageFont

from armscan.report.figures.colours import INK, SOFT_INK

# A figure of full width then prints at 300 dots an inch across a page.
_PNG_SCALE = 2
_TEXT_SIZE = 11
# PNG files get this font, because a cluster or a container may have none. It is as wide as SVG's Helvetica.
_FONTS = [font_roboto.font_files[name] for name in ("Roboto", "RobotoBold")]


@dataclass
class Drawing:
    width: int
    height: int
    title: str = ""
    elements: list[str] = field(default_factory=list)

    def svg(self) -> str:
        size = f'width="{self.width}" height="{self.height}"'
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {self.width} {self.height}" '
            f'role="img" aria-label="{_escaped(self.title)}" font-family="Helvetica,Arial,sans-serif" '
            f'font-size="{_TEXT_SIZE}"><rect {size} fill="#fff"/>{"".join(self.elements)}</svg>'
        )

    def save(self, stem: Path) -> None:
        stem.with_suffix(".svg").write_text(text := self.svg(), encoding="utf-8")
        stem.with_suffix(".png").write_bytes(
            resvg_py.svg_to_bytes(
                text, zoom=_PNG_SCALE, skip_system_fonts=True, font_files=_FONTS, sans_serif_family="Roboto"
            )
        )


def sheet(title: str, drawings: Sequence[Drawing], width: int) -> Drawing:
    """`drawings` in rows under a title."""
    whole = Drawing(0, 30, title, [heading(10, 21, title, size=14)])
    left, top = 0, whole.height
    for drawing in drawings:
        if left and left + drawing.width > width:
            left, top = 0, whole.height
        whole.elements.append(f'<g transform="translate({left} {top})">{"".join(drawing.elements)}</g>')
        left += drawing.width
        whole.width, whole.height = max(whole.width, left), max(whole.height, top + drawing.height)
    return whole


def text(
    x: float, y: float, words: str, anchor: str = "start", colour: str = SOFT_INK, style: str = ""
) -> str:
    """`y` is that of the baseline, and `anchor` is "start", "middle" or "end"."""
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}"{style}>{_escaped(words)}</text>'


def heading(x: float, y: float, words: str, size: int = 12) -> str:
    return text(x, y, words, colour=INK, style=f' font-weight="bold" font-size="{size}"')


def upright(x: float, y: float, words: str) -> str:
    """Centred text that reads from bottom to top."""
    return text(x, y, words, "middle", INK, f' transform="rotate(-90 {x:.0f} {y:.0f})"')


def dots(x: np.ndarray, y: np.ndarray, radius: float, colour: str, square: bool = False) -> str:
    # A stroke of no length is drawn as its cap, in far fewer bytes than a circle.
    steps = np.diff(np.rint(10 * np.array([x, y])), prepend=0) / 10
    return _stroke(
        "m%g %gh0" * len(x) % tuple(steps.T.ravel().tolist()),
        colour,
        2 * radius,
        "square" if square else "round",
    )


def lines(x: np.ndarray, y: np.ndarray, colour: str, width: float = 1, dashed: bool = False) -> str:
    """A line through the points, which is broken at each NaN."""
    drawn = np.isfinite(x + y)
    pens = np.where(np.r_[False, drawn[:-1]], "L", "M")[drawn]
    points = zip(pens.tolist(), *np.round([x[drawn], y[drawn]], 1).tolist(), strict=True)
    return _stroke("".join(f"{pen}{x:g} {y:g}" for pen, x, y in points), colour, width, "butt", dashed)


def boxes(corners: np.ndarray, colour: str) -> str:
    """`corners` is (boxes, 4): left, top, right and bottom."""
    path = "".join(f"M{x0:g} {y0:g}H{x1:g}V{y1:g}H{x0:g}z" for x0, y0, x1, y1 in corners.round(1).tolist())
    return f'<path d="{path}" fill="{colour}"/>'


def picture(
    left: float, top: float, width: float, height: float, shades: np.ndarray, colours: np.ndarray
) -> str:
    """(rows, columns) `shades` index the (shades, 3) uint8 `colours`."""
    image = Image.fromarray(shades.astype(np.uint8))
    image.putpalette(colours.tobytes())
    image.save(png := io.BytesIO(), "PNG")
    place = f'x="{left:g}" y="{top:g}" width="{width:g}" height="{height:g}" preserveAspectRatio="none"'
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return (
        f'<image {place} image-rendering="optimizeSpeed" style="image-rendering:pixelated" href="{source}"/>'
    )


def text_width(words: str) -> float:
    return _font().getlength(" ".join(words.split()))


def shortened(words: str, letters: int) -> str:
    return words if len(words) <= letters else f"{words[: letters - 3]}..."


@cache
def _font() -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(_FONTS[0], _TEXT_SIZE + 0.5, layout_engine=ImageFont.Layout.BASIC)


def _escaped(words: str) -> str:
    # XML has no way to write a control character.
    return html.escape("".join(letter if letter.isprintable() else " " for letter in words))


def _stroke(path: str, colour: str, width: float, cap: str, dashed: bool = False) -> str:
    style = f'stroke="{colour}" stroke-width="{width:g}" stroke-linecap="{cap}" stroke-linejoin="round"'
    dashes = ' stroke-dasharray="5 4"' if dashed else ""
    return f'<path d="{path}" fill="none" {style}{dashes}/>'
