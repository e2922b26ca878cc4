"""Adobe's binary formats, all big-endian: Swatch Exchange, Color Swatch and Color Table."""

from __future__ import annotations

import colorsys
import math
import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import BytesIO
from typing import Any

from quantize.color.text import quote
from quantize.errors import ArgumentError
from quantize.model import Palette
from quantize.options.values import MAX_COLORS, Color

_ASE_COLOR, _ASE_GROUP_START, _ASE_GROUP_END = 0x0001, 0xC001, 0xC002
_ASE_PROCESS_COLOR = 2  # neither global nor spot
_ACO_RGB, _ACO_HSB, _ACO_CMYK, _ACO_LAB, _ACO_GREY = 0, 1, 2, 7, 8
_ACT_TABLE = 3 * MAX_COLORS
_ACT_NO_CLEAR = 0xFFFF

# Adobe's Lab is relative to D50. This takes XYZ over that white to linear sRGB (Bradford adaptation).
_D50_TO_SRGB = (
    (3.022233, -1.617386, -0.404847),
    (-0.943848, 1.916254, 0.027594),
    (0.069386, -0.228977, 1.159591),
)


def read_ase(data: bytes) -> Palette:
    if not data.startswith(b"ASEF"):
        raise ArgumentError("not an Adobe Swatch Exchange file; from Aseprite, export the palette as .gpl")
    file = BytesIO(data)
    colors, names = [], []
    for _ in range(_take(file, "8xI")[0]):
        kind, length = _take(file, "HI")
        block = BytesIO(_take(file, f"{length}s")[0])
        if kind == _ASE_COLOR:
            names.append(_take_name(block, "H"))
            colors.append(_ase_color(_take(block, "4s")[0].strip().upper(), block))
    return Palette(tuple(colors), names=tuple(names))


def write_ase(palette: Palette, title: str) -> bytes:
    blocks = [(_ASE_GROUP_START, _name(title, "H"))]
    for text, color in zip(palette.captions, palette.colors, strict=True):
        values = struct.pack(">4s3fH", b"RGB ", *map(_ase_level, color[:3]), _ASE_PROCESS_COLOR)
        blocks.append((_ASE_COLOR, _name(text, "H") + values))
    blocks.append((_ASE_GROUP_END, b""))
    header = struct.pack(">4sHHI", b"ASEF", 1, 0, len(blocks))
    return header + b"".join(struct.pack(">HI", kind, len(body)) + body for kind, body in blocks)


def read_aco(data: bytes) -> Palette:
    """Read the first section. A second one holds the same colours again, with names."""
    file = BytesIO(data)
    palette = _aco_section(file)
    with suppress(ArgumentError):
        if (named := _aco_section(file)) == palette:
            return named
    return palette


def _aco_section(file: BytesIO) -> Palette:
    version, count = _take(file, "HH")
    if version not in (1, 2):
        raise ArgumentError("not an Adobe Color Swatch file")
    colors, names = [], []
    for _ in range(count):
        space, *values = _take(file, "5H")
        colors.append(_aco_color(space, values))
        names.append(_take_name(file, "I") if version == 2 else "")
    return Palette(tuple(colors), names=tuple(names))


def write_aco(palette: Palette, title: str) -> bytes:
    entries = [struct.pack(">5H", _ACO_RGB, 257 * r, 257 * g, 257 * b, 0) for r, g, b, _ in palette.colors]
    named = [entry + _name(text, "I") for entry, text in zip(entries, palette.captions, strict=True)]
    return b"".join(
        [struct.pack(">HH", 1, len(palette)), *entries, struct.pack(">HH", 2, len(palette)), *named]
    )


def read_act(data: bytes) -> Palette:
    if len(data) not in (_ACT_TABLE, _ACT_TABLE + 4):
        raise ArgumentError(
            f"an Adobe Color Table has {_ACT_TABLE} or {_ACT_TABLE + 4} bytes, not {len(data)}"
        )
    count, clear = struct.unpack(">HH", data[_ACT_TABLE:]) if data[_ACT_TABLE:] else (0, _ACT_NO_CLEAR)
    table = list(struct.iter_unpack("3B", data[:_ACT_TABLE]))[: count or MAX_COLORS]
    return Palette(tuple((r, g, b, 0 if index == clear else 255) for index, (r, g, b) in enumerate(table)))


def write_act(palette: Palette, title: str) -> bytes:
    table = palette.array[:, :3].tobytes().ljust(_ACT_TABLE, b"\0")
    clear = _ACT_NO_CLEAR if palette.clear_index is None else palette.clear_index
    return table + struct.pack(">HH", len(palette), clear)


def _take(file: BytesIO, layout: str) -> tuple[Any, ...]:
    size = struct.calcsize(">" + layout)
    data = file.read(size)
    if len(data) < size:
        raise ArgumentError("the file is cut short or damaged")
    return struct.unpack(">" + layout, data)


def _take_name(file: BytesIO, length_layout: str) -> str:
    encoded: bytes = _take(file, f"{2 * _take(file, length_layout)[0]}s")[0]
    return encoded.decode("utf-16-be", "replace")


def _name(text: str, length_layout: str) -> bytes:
    encoded = (text + "\0").encode("utf-16-be")
    return struct.pack(">" + length_layout, len(encoded) // 2) + encoded


def _ase_level(level: int) -> float:
    # Some readers truncate 255 x value; a hair more than the level serves them and those that round.
    return min(1.0, level / 255 * (1 + 2**-22))


def _ase_color(model: bytes, block: BytesIO) -> Color:
    models: dict[bytes, tuple[int, Callable[..., Color]]] = {
        b"RGB": (3, _from_rgb),
        b"CMYK": (4, _from_cmyk),
        b"LAB": (3, lambda lightness, a, b: _from_lab(100 * lightness, a, b)),
        b"GRAY": (1, lambda level: _from_rgb(level, level, level)),
    }
    if model not in models:
        raise ArgumentError(f"unknown colour model {quote(model.decode('latin-1'))}")
    count, to_color = models[model]
    values = _take(block, f"{count}f")
    least, most = (-128, 128) if model == b"LAB" else (0, 1)
    if not all(math.isfinite(value) and least <= round(value, 2) <= most for value in values):
        raise ArgumentError(f"a colour's values are outside {least} to {most}")
    return to_color(*values)


def _aco_color(space: int, values: Sequence[int]) -> Color:
    units = [value / 0xFFFF for value in values]
    if space == _ACO_RGB:
        return _from_rgb(*units[:3])
    if space == _ACO_HSB:
        return _from_rgb(*colorsys.hsv_to_rgb(*units[:3]))
    if space == _ACO_CMYK:  # stored as the paper that shows, not as ink
        return _from_cmyk(*(1 - unit for unit in units))
    if space == _ACO_LAB:
        a, b = (value - 0x10000 * (value >= 0x8000) for value in values[1:3])
        return _from_lab(values[0] / 100, a / 100, b / 100)
    if space == _ACO_GREY:  # hundredths of a percent of black ink
        return _from_cmyk(0, 0, 0, values[0] / 10_000)
    raise ArgumentError(f"colour space {space} names inks of a colour book; save the swatches as RGB")


def _from_rgb(*units: float) -> Color:
    red, green, blue = (round(255 * min(1, max(0, unit))) for unit in units)
    return red, green, blue, 255


def _from_cmyk(cyan: float, magenta: float, yellow: float, black: float) -> Color:
    return _from_rgb(*((1 - ink) * (1 - black) for ink in (cyan, magenta, yellow)))


def _from_lab(lightness: float, a: float, b: float) -> Color:
    middle = (lightness + 16) / 116
    roots = (middle + a / 500, middle, middle - b / 200)
    xyz = [root**3 if root > 6 / 29 else (116 * root - 16) * 27 / 24389 for root in roots]
    linear = (sum(weight * value for weight, value in zip(row, xyz, strict=True)) for row in _D50_TO_SRGB)
    return _from_rgb(*(12.92 * v if v <= 0.0031308 else 1.055 * v ** (1 / 2.4) - 0.055 for v in linear))
