"""Colours as people type them. Imports no NumPy, so that options can be checked before it loads."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Set
from itertools import islice
from numbers import Integral

from quantize.errors import ArgumentError
from quantize.options.values import Color

HEX = r"(?i:(?:#|0x)?([0-9a-f]{8}|[0-9a-f]{6}|[0-9a-f]{3,4}))"
_RGB = r"(?a)rgb\(\s*(\d{1,3})[\s,]+(\d{1,3})[\s,]+(\d{1,3})\s*\)"
# Three-digit hex needs no `#`, so "255, 128, 100" could be one colour or three.
AMBIGUOUS = r"\d{1,3}([\s,;]+\d{1,3}){2}(?!\w)"
_LONGEST_QUOTE = 40  # characters of a wrong value that a one-line message repeats


def parse_color(value: object) -> Color:
    """Return the colour for CSS hex (`#` optional), `rgb(r, g, b)`, a CSS name, or 3 or 4 numbers."""
    if isinstance(value, str):
        return _from_text(value)
    is_row = not isinstance(value, Mapping | Set) and getattr(value, "ndim", 1) == 1
    if is_row and isinstance(value, Iterable):
        channels = list(islice(value, 5))
        if len(channels) in (3, 4) and all(map(_is_channel, channels)):
            red, green, blue, alpha = map(int, [*channels, 255][:4])
            return red, green, blue, alpha
    raise ArgumentError(f"{quote(value)} is not a colour: give 3 or 4 whole numbers from 0 to 255")


def parse_colors(text: str) -> tuple[Color, ...]:
    """Return the colours of a list separated by commas or spaces."""
    if re.match(AMBIGUOUS, text.strip()):
        raise ArgumentError(f"{quote(text)} is ambiguous: write rgb(r, g, b), or # before each hex colour")
    return tuple(map(parse_color, re.findall(r"[^\s,;(]*\([^)]*\)?|[^\s,;(]+", text)))


def quote(value: object) -> str:
    """Return a value for a message: short, on one line and without control characters."""
    text = " ".join(repr(value).split())
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "..."


def _is_channel(number: object) -> bool:
    return isinstance(number, Integral) and not isinstance(number, bool) and 0 <= int(number) <= 255


def _from_text(text: str) -> Color:
    word = text.strip().lower()
    if re.fullmatch("0x[0-9a-f]{8}", word):  # programs write both
        raise ArgumentError(f"{quote(text)} could be AARRGGBB or RRGGBBAA; write it as #rrggbbaa")
    if match := re.fullmatch(HEX, word):
        digits = match[1] if len(match[1]) > 4 else "".join(2 * digit for digit in match[1])
        return parse_color(bytes.fromhex(digits))
    if match := re.fullmatch(_RGB, word):
        return parse_color(tuple(map(int, match.groups())))
    if word == "transparent":
        return 0, 0, 0, 0

    from PIL import ImageColor

    if word in ImageColor.colormap:
        return parse_color(ImageColor.getrgb(word))
    raise ArgumentError(f"{quote(text)} is not a colour such as #1a2b3c, rgb(26, 43, 60) or navy")
