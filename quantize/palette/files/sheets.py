"""Swatch sheets: a grid of squares, each labelled with its hex and share."""

from __future__ import annotations

import math
from collections.abc import Iterator
from html import escape
from io import BytesIO

from PIL import Image, ImageDraw, ImageFont

from quantize.model import Palette
from quantize.options.values import Color

_SIDE = 128  # of a swatch, in pixels
_MARGIN = 10
_LINE = 22  # from one label to the next
_ZOOM = 2  # Pillow's bitmap font is 11 pixels high; unlike an outline font it is the same everywhere
_NARROW, _WIDE = 8, 16  # most columns, up to a square of the first and beyond it
_MID_LUMA = 140  # above it black text reads better than white


def write_png(palette: Palette, title: str) -> bytes:
    """Draw an indexed image whose table is the palette, so that it loads back as exactly that."""
    width, height = _size(palette)
    sheet = Image.new("P", (width // _ZOOM, height // _ZOOM), len(palette) - 1)  # the last fills its row
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default_imagefont()
    for index, (left, top, labels) in enumerate(_cells(palette)):
        corners = (left, top, left + _SIDE - 1, top + _SIDE - 1)
        draw.rectangle([value // _ZOOM for value in corners], fill=index)
        ink = _most_contrast(palette, palette[index])
        for bottom, label in labels:
            place = ((left + _MARGIN) // _ZOOM, (bottom - _LINE) // _ZOOM)
            draw.text(place, label, fill=ink, font=font)
    sheet = sheet.resize((width, height), Image.Resampling.NEAREST)
    sheet.putpalette(palette.array[:, :3].tobytes())
    if alphas := palette.alphas:
        sheet.info["transparency"] = alphas
    file = BytesIO()
    sheet.save(file, "png")
    return file.getvalue()


def write_svg(palette: Palette, title: str) -> bytes:
    width, height = _size(palette)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" font-family="monospace" font-size="17">',
        f"  <title>{escape(title)}</title>",
    ]
    for color, text, (left, top, labels) in zip(palette.colors, palette.hex, _cells(palette), strict=True):
        opacity = "" if color[3] == 255 else f' fill-opacity="{color[3] / 255:.4f}"'
        lines.append(
            f'  <rect x="{left}" y="{top}" width="{_SIDE}" height="{_SIDE}" fill="{text[:7]}"{opacity}/>'
        )
        ink = "black" if _luma(color) > _MID_LUMA else "white"
        lines += (f'  <text x="{left + _MARGIN}" y="{y}" fill="{ink}">{label}</text>' for y, label in labels)
    return "\n".join([*lines, "</svg>\n"]).encode()


def _columns(palette: Palette) -> int:
    rows = math.ceil(len(palette) / (_NARROW if len(palette) <= _NARROW**2 else _WIDE))
    return math.ceil(len(palette) / rows)


def _size(palette: Palette) -> tuple[int, int]:
    return _SIDE * _columns(palette), _SIDE * math.ceil(len(palette) / _columns(palette))


def _cells(palette: Palette) -> Iterator[tuple[int, int, list[tuple[int, str]]]]:
    """Yield each swatch's left and top, and its labels with the height of their lower edge."""
    for index, text in enumerate(palette.hex):
        row, column = divmod(index, _columns(palette))
        bottom = (row + 1) * _SIDE - _MARGIN
        share = [(bottom - _LINE, f"{palette.shares[index]:.1%}")] if palette.shares else []
        yield column * _SIDE, row * _SIDE, [*share, (bottom, text)]


def _luma(color: Color) -> float:
    """Return how light a colour looks on a white page."""
    red, green, blue, alpha = color
    return 255 + (0.299 * red + 0.587 * green + 0.114 * blue - 255) * alpha / 255


def _most_contrast(palette: Palette, color: Color) -> int:
    return max(range(len(palette)), key=lambda index: abs(_luma(palette[index]) - _luma(color)))
