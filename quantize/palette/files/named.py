"""Palettes that go by a name."""

from __future__ import annotations

import re
from itertools import product

from quantize.color.text import parse_colors
from quantize.options.values import MAX_COLORS, Color

_LISTS = {
    "bw": "black white",
    "gameboy": "#0f380f #306230 #8bac0f #9bbc0f",
    # E Ink Spectra 6 has no ink 4. Black holds that place and, as a repeat, is never chosen.
    "epaper6": "black white yellow red black blue lime",
    "epaper6-packed": "black white yellow red blue lime",  # for drivers that skip 4 themselves
    "epaper7": "black white lime blue red yellow #ff8000",  # E Ink ACeP (Gallery Palette)
}
_ALIASES = {"blackwhite": "bw", "blackandwhite": "bw", "spectra6": "epaper6", "acep": "epaper7"}
_DEFAULT_GREYS = 16
_WEB_LEVELS = range(0, 256, 51)

NAMES = (*_LISTS, "web-safe", f"grey2 to grey{MAX_COLORS}")


def named_palette(name: str) -> tuple[Color, ...] | None:
    """Return the palette of that name, if there is one. Case, hyphens and spaces do not matter."""
    key = _ALIASES.get(_fold(name), _fold(name))
    if key == "websafe":
        return tuple((red, green, blue, 255) for red, green, blue in product(_WEB_LEVELS, repeat=3))
    if match := re.fullmatch(r"gr[ae]y(?:s|scale)?([0-9]{0,3})", key):
        return _greys(int(match[1] or _DEFAULT_GREYS))
    return next((parse_colors(text) for known, text in _LISTS.items() if _fold(known) == key), None)


def _fold(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())


def _greys(count: int) -> tuple[Color, ...] | None:
    if not 2 <= count <= MAX_COLORS:
        return None
    levels = (round(255 * step / (count - 1)) for step in range(count))
    return tuple((level, level, level, 255) for level in levels)
