"""The lines of a hex list: which words are colours, and which are a name or a catalogue's number."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from quantize.color.text import AMBIGUOUS, HEX, quote
from quantize.errors import ArgumentError

_WORD = r"[^\s,;|\"']+"
_REMARK = r"//|\s#(?!\w)|\s;"
_COMMENT_AFTER_HEX = rf"{_REMARK}|;(?!\s*#\w|[0-9a-fA-F]{{3}})"  # `a;b` and `#a; #b` are lists
_WORD_OR_COLOR = r"#?(?i:(?!(.)\1\1)[a-f]{3,4})\s+[^\W\d]"  # "#add more later", but not "#fff white"
_MARKED, _BARE_SIX, _SHORT = rf"(?=#|0[xX]){HEX}", r"[0-9a-fA-F]{6}", r"#?[0-9a-fA-F]{3,4}"
_NUMBER = r"[0-9]+|#[0-9]{3,4}"


class HexLine(NamedTuple):
    colors: list[str]  # as they are written
    name: str = ""
    is_name_first: bool = False  # as in a catalogue


def split_line(line: str) -> HexLine:
    """Return a line's colours, and its name if it has only one."""
    if entry := _catalogue_entry(line):
        return entry
    words = re.findall(_WORD, re.split(_COMMENT_AFTER_HEX, line)[0])
    if not words:  # an empty row of a spreadsheet
        return HexLine([])
    is_short = re.fullmatch(_SHORT, words[0])
    has_decimals = re.search(rf"(?<![\w#]){AMBIGUOUS}", re.split(_REMARK, line)[0])
    if has_decimals and (is_short or not re.fullmatch(HEX, words[0])):
        raise ArgumentError(f"{quote(line)} is ambiguous: use .gpl for decimals, or # before each hex colour")
    if re.match(_WORD_OR_COLOR, line):
        raise ArgumentError(f"{quote(line)} is ambiguous: put ; before a comment or a name")
    if not any(_is_sibling(word, words[0]) for word in words[1:]):
        del words[1:]  # a name
    for word in words:
        if not re.fullmatch(HEX, word):
            raise ArgumentError(f"{quote(word)} is not a hex colour; a heading or a comment starts with ;")
    if len(words) > 1:
        return HexLine(words)
    return HexLine(
        words, re.sub(r"""^["']?[\s,;|]*(//|#\s)?""", "", line.partition(words[0])[2]).strip('", ')
    )


def check_layout(lines: Mapping[int, HexLine]) -> None:
    """Refuse a file in which a number or a title could pass for a colour. The keys are line numbers."""
    fewer, more = sorted(
        ([number for number, line in lines.items() if line.is_name_first == each] for each in (True, False)),
        key=len,
    )
    if fewer:
        raise ArgumentError(
            f"line {fewer[0]}: its colour is not in the same place as on line {more[0]}; "
            "a heading or a comment starts with ;"
        )
    if all(line.is_name_first for line in lines.values()):
        return
    rows = [line.colors for line in lines.values()]
    short = [word for row in rows for word in row if re.fullmatch("[0-9a-fA-F]{3,4}", word)]
    suspects = [short, *(zip(*rows, strict=False) if len(rows) > 1 and min(map(len, rows)) > 1 else ())]
    for words in suspects:
        if words and all(re.fullmatch(_NUMBER, word) for word in words):
            number = next(number for number, line in lines.items() if words[0] in line.colors)
            raise ArgumentError(
                f"line {number}: {quote(words[0])} could be a catalogue's number or a colour; "
                "write each colour as #rrggbb, and a number without #"
            )


def _catalogue_entry(line: str) -> HexLine | None:
    """Read a line whose one colour follows a number or a name."""
    words = re.findall(_WORD, re.split(_REMARK, line)[0])
    marked = [word for word in words if word.startswith("#") or re.fullmatch(_MARKED, word)]
    colors = marked or [word for word in words if re.fullmatch(_BARE_SIX, word)]
    if len(colors) != 1 or colors[0] == words[0] or not re.fullmatch(HEX, colors[0]):
        return None
    # In "fff #000" and "c72b3b #000", the first word is a colour too.
    if re.fullmatch(r"(?i)[a-f]{3,4}|(?![0-9]+$)[0-9a-f]{6}([0-9a-f]{2})?", words[0]) and len(words) == 2:
        return None
    if not marked and re.fullmatch("[0-9a-fA-F]{8}", words[0]):
        return None
    before, _, after = re.split(rf"(?<!\w)({colors[0]})(?!\w)", line, maxsplit=1)
    fields = re.split(rf'{_REMARK}|[;|"]|,(?! \w)', f"{before};{after}")
    return HexLine(colors, " ".join(" ".join(fields).split()).strip(":=,' "), is_name_first=True)


def _is_sibling(word: str, first: str) -> bool:
    """Whether a word after a line's first colour is meant as another, even if mistyped."""
    if word.isdigit() and re.fullmatch(r"#\w{6,}", first):
        return False
    if word.startswith("#") or re.fullmatch(r"(?i)(0x)?(?=.*\d)[0-9a-f]{6}([0-9a-f]{2})?", word):
        return True
    alike = not first.startswith("#") and abs(len(word) - len(first)) < 2
    return alike and bool(re.fullmatch(HEX, word) or re.match(r"(?i)(?=.*\d)[0-9a-f]{3}", word))
