"""Tables of colours, as shops publish them and spreadsheets save them: which column holds what."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from math import isclose
from typing import NamedTuple

from quantize.color.text import parse_color, quote
from quantize.errors import ArgumentError
from quantize.model import Palette
from quantize.options.values import Color, listed
from quantize.palette.files.text_readers import at, text_of

# Text that is written with an apostrophe in front. It covers text that has one, so that all comes back.
FORMULA = r"'*\s*[=+\-@\t\r]"

_SEPARATORS = "\t;,|"  # the first wins a tie, since names hold commas
_COMMENT = r"#\s|//|;"
_LEVEL = r"0*(25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])(?:[.,]0+)?"
_TRIPLE = r"(?:rgb)?\s*\(?\s*([0-9]{1,3})[\s,;]+([0-9]{1,3})[\s,;]+([0-9]{1,3})\s*\)?"
_COLOR = rf"(#|0x)?[0-9a-f]{{6}}|#[0-9a-f]{{3,4}}|#[0-9a-f]{{8}}|{_TRIPLE}"
_NUMBER = r"#?[0-9]{1,4}|[0-9]+"  # of a catalogue, though it may pass for a colour

# These match a heading in lower case, with single spaces for its punctuation.
_CHANNELS = [
    rf"(s?rgb ?)?({names})( value| 0 255)?"
    for names in ("r|red|rot|rouge|rojo", "g|green|grün|vert|verde", "b|blue|blau|bleu|azul")
]
_HEX_HEADING = r"(.* |rgb)?hex(adecimal|code|value|colou?r)?( .*)?|html.*|s?rgb( ?(code|value|colou?r))?"
_NUMBER_HEADING = r"(.* )?(no|nr|num|code|id|ref|sku|item|art)|.*(number|floss|dmc).*|"
_NAME_HEADING = r".*(name|description).*|title"
_OTHER_HEADING = r"image|share|count|price.*|stock|row|a|alpha"


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Layout(NamedTuple):
    color: int | None  # the column that has a whole colour in a cell
    channels: Sequence[int]  # those of red, green and blue, or none
    names: Sequence[int]


def is_table(data: bytes) -> bool:
    """Whether text has headings or columns of red, green and blue, which no hex list has."""
    headings, rows = _split(_rows(re.sub(r"(?m)^[ \t]*(;|//|#(?![\t,;])).*", "", text_of(data))))
    return bool(rows) and (sum(map(bool, headings)) > 1 or bool(_channel_runs(rows)))


def read_columns(data: bytes) -> Palette:
    """Read a colour a row. Its number and its name both become its name."""
    headings, rows = _split(_rows(text_of(data)))
    if not rows:
        raise ArgumentError("no row has a colour, as #rrggbb or as red, green and blue from 0 to 255")
    layout, colors = _layout(headings, rows), []
    for row in rows:
        with at(f"line {row.line}"):
            colors.append(_color(row, layout))
    names = tuple(" ".join(_as_name(row.cell(column)) for column in layout.names) for row in rows)
    shares = _figures(headings, rows, "share", r"[01]([.,][0-9]+)?")
    counts = _figures(headings, rows, "count", r"[0-9]{1,15}")
    is_whole = isclose(sum(shares), 1, abs_tol=0.01)  # as those of one image are
    return Palette(tuple(colors), shares if is_whole else None, names, tuple(map(int, counts)) or None)


def _rows(text: str) -> list[Row]:
    """Return the rows that are not empty, cut by the separator that cuts most of them."""

    def cut(separator: str) -> list[Row]:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            rows = [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error as error:
            raise ArgumentError(f"line {reader.line_num}: {error}") from None
        return [row for row in rows if any(row.cells) and not re.match(_COMMENT, row.cells[0])]

    return max(
        map(cut, _SEPARATORS), key=lambda rows: sum(len(row.cells) > 1 and _has_color(row) for row in rows)
    )


def _has_color(row: Row) -> bool:
    return any(_is(_COLOR, cell) for cell in row.cells) or sum(_is(_LEVEL, cell) for cell in row.cells) >= 3


def _split(rows: Sequence[Row]) -> tuple[list[str], list[Row]]:
    """Return the headings, if there are any, and the rows of colours. Titles above them are dropped."""
    first = next((index for index, row in enumerate(rows) if _has_color(row)), len(rows))
    is_wide = any(sum(map(bool, row.cells)) > 1 for row in rows[first:])
    above = [row for row in rows[:first] if sum(map(bool, row.cells)) > is_wide]
    named = [
        row
        for row in above
        if any(_is(f"{_HEX_HEADING}|{_CHANNELS[1]}", _heading(cell)) for cell in row.cells)
    ]
    header = next(reversed(named or [row for row in above if not re.search(r"\d", "".join(row.cells))]), None)
    if header is None:
        return [], [*above, *rows[first:]]  # those above are colours with a fault, which is named later
    body = [row for row in (*above, *rows[first:]) if row.line > header.line and row.cells != header.cells]
    return list(map(_heading, header.cells)), body


def _layout(headings: Sequence[str], rows: Sequence[Row]) -> Layout:
    def headed(pattern: str) -> list[int]:
        return [column for column, heading in enumerate(headings) if _is(pattern, heading)]

    filled = [
        column
        for column in range(max(len(row.cells) for row in rows))
        if any(row.cell(column) for row in rows)
    ]
    found = [headed(pattern) for pattern in _CHANNELS]
    if all(found) and max(map(len, found)) > 1:
        raise _ambiguous(max(found, key=len), "the same channel")
    channels = [columns[0] for columns in found] if all(found) else []
    runs = [] if headings else _channel_runs(rows)

    colorlike = [column for column in filled if _mostly(_COLOR, rows, column)]
    certain = [column for column in colorlike if not all(_is(_NUMBER, row.cell(column)) for row in rows)]
    stated = [column for column in headed(_HEX_HEADING) if column in filled]
    unstated = [] if channels else certain if headings or runs else certain or colorlike
    candidates = [column for column in stated if column in colorlike] or stated or unstated
    if len(candidates) > 1 and not _agree(candidates, rows):
        raise _ambiguous(candidates, "the colour")
    if not candidates and len(runs) > 1:
        raise _ambiguous(sorted({column for run in runs for column in run}), "red, green and blue")
    if not candidates and not channels and not runs:
        raise ArgumentError(
            "no column is known to hold the colour; head it hex, or three red, green and blue"
        )
    channels = channels or (runs[-1] if runs and not candidates else [])
    # Beside a column of hex, levels with no headings are trusted only where they repeat it.
    repeats = [run for run in runs if candidates and _is_same(run, candidates[0], rows)]

    used = {*channels, *candidates, *(repeats[0] if repeats else ()), *headed(_OTHER_HEADING)}
    rest = [column for column in filled if column not in used]
    numbers = [column for column in rest if _mostly(r"\S*[0-9]\S*", rows, column)]
    words = [column for column in rest if column not in numbers]
    if headings:
        words = [column for column in headed(_NAME_HEADING) if column in rest] or words[:1]
        numbers = [column for column in headed(_NUMBER_HEADING) if column in rest] or numbers[:1]
    return Layout(candidates[0] if candidates else None, channels, list(dict.fromkeys(numbers + words)))


def _channel_runs(rows: Sequence[Row]) -> list[list[int]]:
    """Return each three columns in a row that could be red, green and blue."""
    fits = [_mostly(_LEVEL, rows, column) for column in range(max(len(row.cells) for row in rows))]
    return [[first, first + 1, first + 2] for first in range(len(fits) - 2) if all(fits[first : first + 3])]


def _color(row: Row, layout: Layout) -> Color:
    text = "" if layout.color is None else row.cell(layout.color)
    whole = _whole_color(text)
    if not layout.channels or (whole and not any(map(row.cell, layout.channels))):
        if whole is None:
            raise ArgumentError(f"{quote(text)} is not a colour such as #1a2b3c")
        return whole
    levels = _levels(row, layout.channels)
    if levels is None:
        found = ", ".join(quote(row.cell(column)) for column in layout.channels)
        raise ArgumentError(f"expected red, green and blue from 0 to 255, not {found}")
    # Spreadsheets turn hex such as 000000 or 12E345 into numbers, and then the levels alone are left.
    if whole and whole[:3] != levels[:3]:
        raise ArgumentError(f"{quote(text)} and {levels[:3]} disagree; correct one, or remove its column")
    return whole or levels


def _whole_color(text: str) -> Color | None:
    if match := re.fullmatch(_TRIPLE, text, re.IGNORECASE):
        return _levels(Row(0, list(match.groups())), range(3))
    return parse_color(text) if _is(_COLOR, text) else None


def _levels(row: Row, columns: Sequence[int]) -> Color | None:
    levels = [int(match[1]) for column in columns if (match := re.fullmatch(_LEVEL, row.cell(column)))]
    return parse_color(levels) if len(levels) == 3 else None


def _agree(columns: Sequence[int], rows: Sequence[Row]) -> bool:
    return all(len({_whole_color(row.cell(column)) for column in columns}) == 1 for row in rows)


def _is_same(channels: Sequence[int], column: int, rows: Sequence[Row]) -> bool:
    return 2 * sum(_levels(row, channels) == _whole_color(row.cell(column)) for row in rows) > len(rows)


def _figures(headings: Sequence[str], rows: Sequence[Row], heading: str, pattern: str) -> tuple[float, ...]:
    """Return the numbers under a heading, if every row has one."""
    cells = [row.cell(headings.index(heading)) for row in rows] if heading in headings else []
    return (
        tuple(float(cell.replace(",", ".")) for cell in cells)
        if all(_is(pattern, cell) for cell in cells)
        else ()
    )


def _ambiguous(columns: Sequence[int], what: str) -> ArgumentError:
    numbers = listed([str(column + 1) for column in columns], "and")
    return ArgumentError(
        f"columns {numbers} are ambiguous, as each could hold {what}; "
        "in a first row, head just one hex, or three red, green and blue"
    )


def _as_name(cell: str) -> str:
    """Return a cell without the apostrophe that we put before a formula, or the .0 that pandas adds."""
    return re.sub(rf"^'(?={FORMULA})|^([0-9]{{3,}})\.0$", r"\1", cell)


def _heading(cell: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", cell.lower()))


def _mostly(pattern: str, rows: Sequence[Row], column: int) -> bool:
    """Whether a column's cells match, but for some that may be mistyped."""
    return 2 * sum(_is(pattern, row.cell(column)) for row in rows) >= len(rows)


def _is(pattern: str, text: str) -> bool:
    return re.fullmatch(pattern, text, re.IGNORECASE | re.ASCII) is not None
