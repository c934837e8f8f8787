"""Drawings as SVG, for the page and for papers."""

import base64
import html
import io

import numpy as np
from PIL import Image

from armscan.report.drawing import Boxes, Dots, Drawing, Lines, Shape, Text


def to_svg(drawing: Drawing) -> str:
    size = f'width="{drawing.width}" height="{drawing.height}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {drawing.width} {drawing.height}" '
        f'role="img" aria-label="{_escaped(drawing.title)}" font-family="Helvetica,Arial,sans-serif" '
        f'font-size="11"><rect {size} fill="#fff"/>{_contents(drawing)}</svg>'
    )


def _escaped(text: str) -> str:
    # XML has no way to write a control character.
    return html.escape("".join(letter if letter.isprintable() else " " for letter in text))


def _contents(drawing: Drawing) -> str:
    parts = (f'<g transform="translate({x} {y})">{_contents(part)}</g>' for x, y, part in drawing.parts)
    return "".join([*map(_element, drawing.shapes), *parts])


def _element(shape: Shape) -> str:
    if isinstance(shape, Text):
        place = f'x="{shape.x:.0f}" y="{shape.y:.0f}"'
        if shape.upright:
            place = f'transform="translate({shape.x:.0f} {shape.y:.0f}) rotate(-90)"'
        style = (
            f' text-anchor="{shape.anchor}"' * (shape.anchor != "start") + ' font-weight="bold"' * shape.bold
        )
        style += f' font-size="{shape.size:g}"' * (shape.size != 11)
        return f'<text {place} fill="{shape.colour}"{style}>{_escaped(shape.text)}</text>'
    if isinstance(shape, Dots):
        # A stroke of no length is drawn as its cap, in far fewer bytes than a circle.
        steps = np.diff(np.rint(10 * np.array([shape.x, shape.y])), prepend=0) / 10
        path = "m%g %gh0" * len(shape.x) % tuple(steps.T.ravel().tolist())
        return _stroke(path, shape.colour, 2 * shape.radius, "square" if shape.square else "round")
    if isinstance(shape, Lines):
        drawn = np.isfinite(shape.x + shape.y)
        pens = np.where(np.r_[False, drawn[:-1]], "L", "M")[drawn]
        points = zip(pens.tolist(), *np.round([shape.x[drawn], shape.y[drawn]], 1).tolist(), strict=True)
        return _stroke(
            "".join(f"{pen}{x:g} {y:g}" for pen, x, y in points), shape.colour, shape.width, "butt"
        )
    if isinstance(shape, Boxes):
        corners = shape.corners.round(1).tolist()
        path = "".join(
            f"M{left:g} {top:g}H{right:g}V{bottom:g}H{left:g}z" for left, top, right, bottom in corners
        )
        return f'<path d="{path}" fill="{shape.colour}"/>'
    png = io.BytesIO()
    Image.fromarray(shape.pixels).save(png, "PNG")
    place = f'x="{shape.left:g}" y="{shape.top:g}" width="{shape.side:g}" height="{shape.side:g}"'
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return f'<image {place} style="image-rendering:pixelated" href="{source}"/>'


def _stroke(path: str, colour: str, width: float, cap: str) -> str:
    style = f'stroke="{colour}" stroke-width="{width:g}" stroke-linecap="{cap}" stroke-linejoin="round"'
    return f'<path d="{path}" fill="none" {style}/>'
