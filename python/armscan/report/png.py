"""Drawings as PNG."""

import struct
import zlib
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from isal import isal_zlib
from PIL import Image, ImageDraw, ImageFont

from armscan.report.drawing import Boxes, Dots, Drawing, Lines, Text

# A figure of full width then prints at 300 dots an inch across a page.
SCALE = 2
# Slanted lines are drawn this much larger and shrunk, which smooths them.
_SMOOTHING = 2
_FONTS = {
    False: ("LiberationSans-Regular.ttf", "Arial.ttf", "DejaVuSans.ttf"),
    True: ("LiberationSans-Bold.ttf", "Arial Bold.ttf", "DejaVuSans-Bold.ttf"),
}
_ANCHORS = {"start": "ls", "middle": "ms", "end": "rs"}


def to_png(drawing: Drawing) -> bytes:
    image = Image.new("RGB", (drawing.width * SCALE, drawing.height * SCALE), "white")
    _draw(image, drawing, 0, 0)
    # Pillow's own encoder takes several times as long as all the drawing.
    rows = np.zeros((image.height, 1 + 3 * image.width), np.uint8)
    rows[:, 1:] = np.frombuffer(image.tobytes(), np.uint8).reshape(image.height, -1)
    chunks = [
        b"IHDR" + struct.pack(">IIBB3x", *image.size, 8, 2),
        b"IDAT" + isal_zlib.compress(rows.data),
        b"IEND",
    ]
    framed = (
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@cache
def _typeface(bold: bool) -> Any:
    """A font of the system, or else Pillow's own, which has fewer letters."""
    for name in _FONTS[bold]:
        with suppress(OSError):
            return ImageFont.truetype(name, layout_engine=ImageFont.Layout.BASIC)
    return ImageFont.load_default(10)


@cache
def _font(size: float, bold: bool) -> Any:
    return _typeface(bold).font_variant(size=size * SCALE)


def _draw(image: Image.Image, drawing: Drawing, left: int, top: int) -> None:
    pen, origin = ImageDraw.Draw(image), np.array([left, top])
    for shape in drawing.shapes:
        if isinstance(shape, Text):
            _text(image, pen, shape, (left + shape.x) * SCALE, (top + shape.y) * SCALE)
        elif isinstance(shape, Dots):
            _dots(image, shape, (np.column_stack([shape.x, shape.y]) + origin) * SCALE)
        elif isinstance(shape, Lines):
            _lines(image, pen, shape, (np.column_stack([shape.x, shape.y]) + origin) * SCALE)
        elif isinstance(shape, Boxes):
            for x0, y0, x1, y1 in np.rint((shape.corners + np.tile(origin, 2)) * SCALE).tolist():
                pen.rectangle((x0, y0, max(x0, x1 - 1), max(y0, y1 - 1)), shape.colour)
        else:
            side = round(shape.side * SCALE)
            picture = Image.fromarray(shape.pixels).resize((side, side), Image.Resampling.NEAREST)
            image.paste(picture, (round((left + shape.left) * SCALE), round((top + shape.top) * SCALE)))
    for x, y, part in drawing.parts:
        _draw(image, part, left + x, top + y)


def _text(image: Image.Image, pen: ImageDraw.ImageDraw, shape: Text, x: float, y: float) -> None:
    font, text = _font(shape.size, shape.bold), " ".join(shape.text.split())
    if not shape.upright:
        pen.text((round(x), round(y)), text, shape.colour, font, _ANCHORS[shape.anchor])
        return
    width, ascent = round(font.getlength(text)) + 2, round(shape.size * SCALE)
    mask = Image.new("L", (width, 2 * ascent))
    ImageDraw.Draw(mask).text((0, ascent), text, 255, font, "ls")
    image.paste(shape.colour, (round(x) - ascent, round(y - width / 2)), mask.rotate(90, expand=True))


def _dots(image: Image.Image, shape: Dots, centres: np.ndarray) -> None:
    radius, pixels = shape.radius * SCALE, np.rint(centres).astype(int)
    reach, corner = int(radius + 0.5), pixels.min(axis=0)
    x, y = (pixels - corner).T
    mask = np.zeros((y.max() + 2 * reach + 1, x.max() + 2 * reach + 1), np.uint8)
    across, down = np.abs(np.mgrid[-reach : reach + 1, -reach : reach + 1])
    distance = np.maximum(across, down) if shape.square else np.hypot(across, down)
    stamp = (255 * np.clip(radius + 0.5 - distance, 0, 1)).astype(np.uint8)
    places = (y * mask.shape[1] + x)[:, None]
    for shade in np.unique(stamp[stamp > 0]):
        rows, columns = np.nonzero(stamp == shade)
        mask.reshape(-1)[places + rows * mask.shape[1] + columns] = shade
    image.paste(shape.colour, tuple((corner - reach).tolist()), Image.fromarray(mask))


def _lines(image: Image.Image, pen: ImageDraw.ImageDraw, shape: Lines, points: np.ndarray) -> None:
    drawn = np.isfinite(points).all(axis=1)
    strokes = np.flatnonzero(np.diff(drawn, prepend=False, append=False)).reshape(-1, 2).tolist()
    width = round(shape.width * SCALE)
    if not (np.abs(np.diff(points, axis=0)).min(axis=1) > 0).any():
        for first, stop in strokes:
            pen.line(points[first:stop].ravel().tolist(), shape.colour, width)
        return
    corner = points[drawn].min(axis=0).astype(int) - width
    points = (points - corner) * _SMOOTHING
    mask = Image.new("L", tuple((points[drawn].max(axis=0).astype(int) + width * _SMOOTHING).tolist()))
    for first, stop in strokes:
        ImageDraw.Draw(mask).line(points[first:stop].ravel().tolist(), 255, width * _SMOOTHING)
    image.paste(shape.colour, tuple(corner.tolist()), mask.reduce(_SMOOTHING))
