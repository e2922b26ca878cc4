"""Where a hex list has its alpha: last, as CSS has it, or first, as Paint.NET does."""

from __future__ import annotations

import re
from collections.abc import Sequence

from quantize.color.text import parse_color, quote
from quantize.errors import ArgumentError
from quantize.options.values import Color

PINTA_HEADER = "; hexadecimal format: aarrggbb"

_EIGHT_DIGITS = r"(#|0x)?([0-9a-f]{8})"


class AlphaOrder:
    """Reads a hex list's colours, with alpha first or last as its comments and its colours show."""

    def __init__(self, comments: Sequence[str], words: Sequence[str]) -> None:
        header, words = "\n".join(comments).lower(), [word.lower() for word in words]
        stated = set(re.findall("aarrggbb|rrggbbaa", header))
        self._is_stated = len(stated) == 1
        self._is_pintas = PINTA_HEADER in header
        self.is_first: bool | None = None
        if self._is_stated:
            self.is_first = "aarrggbb" in stated
        elif re.search(r"(?m)^;\s*paint\.net", header) or _is_paint_nets(comments, words):
            self.is_first = True
        elif not stated and _has_optional_alpha(words):
            self.is_first = False

    def color(self, word: str) -> Color:
        if self._is_pintas and re.fullmatch("[0-9a-fA-F]{3,6}", word):
            raise ArgumentError(f"{quote(word)} is clear to Pinta; write all 8 digits, or # before it")
        match = re.fullmatch(_EIGHT_DIGITS, word.lower())
        if match is None or (match[1] == "#" and not self._is_stated):
            return parse_color(word)
        as_written, turned = parse_color(match[2]), parse_color(match[2][2:] + match[2][:2])
        if self.is_first is None and as_written != turned:
            raise ArgumentError(
                f"{quote(word)} could be AARRGGBB or RRGGBBAA; say which in a first line such as '; AARRGGBB'"
            )
        return turned if self.is_first else as_written


def with_leading_zeros(line: str) -> str:
    """Put back the leading zeros that Pinta leaves out of a clear or very faint colour."""
    return line.zfill(8) if re.fullmatch("0|[0-9a-fA-F]{7}", line) else line


def _is_paint_nets(comments: Sequence[str], words: Sequence[str]) -> bool:
    """Whether it is Paint.NET's under a translated header: each colour is opaque with alpha first."""
    has_header = bool(comments) and all(comment.startswith(";") for comment in comments)
    is_opaque = all(re.fullmatch("ff[0-9a-f]{6}", word) for word in words)
    return has_header and is_opaque and not all(word.endswith("ff") for word in words)


def _has_optional_alpha(words: Sequence[str]) -> bool:
    """Whether opaque colours have six digits, as they never do in a list with alpha first."""
    is_bare = all(re.fullmatch("[0-9a-f]{6}((?!ff)[0-9a-f]{2})?", word) for word in words)
    return is_bare and any(len(word) == 6 for word in words)
