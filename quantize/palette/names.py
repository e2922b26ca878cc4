"""Colours as a catalogue calls them, such as thread 310."""

from __future__ import annotations

import re

from quantize.color.text import parse_color, parse_colors, quote
from quantize.errors import ArgumentError
from quantize.model import Palette, to_hex
from quantize.options.values import Color


def color_in(catalogue: Palette, value: object) -> Color:
    """Return the catalogue's colour of this name or number, and else what `value` means anywhere."""
    if not (catalogue.names and isinstance(value, str)):
        return parse_color(value)
    if len(found := _called(catalogue, value)) > 1:
        colors = " and ".join(map(to_hex, found[:2]))
        raise ArgumentError(f"{quote(value)} names both {colors} in the palette; give one of those")
    if not found and re.fullmatch(r"[0-9]{1,4}", value.strip()) and any(map(_numbers, catalogue.names)):
        raise ArgumentError(f"the palette has no number {value.strip()}; a hex colour starts with #")
    return found[0] if found else parse_color(value)


def colors_in(catalogue: Palette, text: str) -> tuple[Color, ...]:
    """Return the colours of a list. Only commas and semicolons separate names that have spaces."""
    if not catalogue.names:
        return parse_colors(text)
    colors: list[Color] = []
    for item in [text] if _called(catalogue, text) else re.findall(r"(?:[^,;(]|\([^)]*\)?)+", text):
        words = [item] if _called(catalogue, item) else re.findall(r"[^\s(]*\([^)]*\)?|[^\s(]+", item)
        colors += (color_in(catalogue, word) for word in words)
    return tuple(colors)


def _called(catalogue: Palette, text: str) -> list[Color]:
    """Return the colours with this whole name, or else with this as their number or as the rest of it."""
    wanted, whole, partly = text.casefold().split(), list[Color](), list[Color]()
    for color, name in zip(catalogue.colors, catalogue.names or (), strict=False) if wanted else ():
        words, number = name.casefold().split(), _numbers(name.casefold())[:1]
        if words == wanted:
            whole.append(color)
        elif wanted in (number, [word for word in words if [word] != number]):
            partly.append(color)
    return list(dict.fromkeys(whole or partly))


def _numbers(name: str) -> list[str]:
    """Return the words with a digit, such as 310 or B5200."""
    return [word for word in name.split() if re.search("[0-9]", word)]
