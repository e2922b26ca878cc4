"""Readers of the text formats: hex lists, GIMP, JASC and our JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

from quantize.color.text import HEX, parse_color, quote
from quantize.errors import ArgumentError
from quantize.model import Palette
from quantize.options.values import Color
from quantize.palette.files.hex_list import HexLine, check_layout, split_line
from quantize.palette.files.text_alpha import PINTA_HEADER, AlphaOrder, with_leading_zeros

JSON_VERSION = 1

_COMMENT = r"#|;|//"
_JSON_STRING_OR_COMMENT = r'("(?:\\.|[^"\\])*"?)|//.*'
# In a hex list `#` opens colours and comments alike. A word with a digit, or of a colour's length and
# alone, is taken for a colour, so that a mistyped one is an error and never a silent gap in the table.
_MEANT_AS_COLOR = rf"{HEX}(?![\w'-])|#[^\W_]*\d|#(?:\w{{3}}|\w{{6}}|[a-fA-F]+)$|#[a-fA-F]{{5,}}\b"
_SPREADSHEET_ERROR = r"#(?:N/A|[A-Z/0]+[!?])[\t,;]"  # in place of a catalogue's number


def read_hex(data: bytes) -> Palette:
    """Read a colour a line with an optional number or name, or lists of colours."""
    comments, lines = list[str](), dict[int, HexLine]()
    for number, line in _lines(data):
        if re.match(_COMMENT, line) and not re.match(f"{_MEANT_AS_COLOR}|{_SPREADSHEET_ERROR}", line):
            comments.append(line)
            continue
        with at(f"line {number}"):
            is_pintas = bool(comments) and comments[0].lower().startswith(PINTA_HEADER)
            if (found := split_line(with_leading_zeros(line) if is_pintas else line)).colors:
                lines[number] = found
    check_layout(lines)
    order = AlphaOrder(comments, [word for found in lines.values() for word in found.colors])
    colors = list[Color]()
    for number, found in lines.items():
        with at(f"line {number}"):
            colors += map(order.color, found.colors)
    return Palette(tuple(colors), names=tuple(found.name for found in lines.values() for _ in found.colors))


def read_gpl(data: bytes) -> Palette:
    colors, names = [], []
    channels = 3
    for number, line in _after_header(data, "GIMP Palette"):
        if re.fullmatch(r"(?i)channels:\s*rgba", line):  # Aseprite's extension
            channels = 4
        elif not re.match(r"(?i)(name|columns|channels)\s*:", line):
            with at(f"line {number}"):
                colors.append(_decimal_color(line, channels))
            names.append(re.sub(rf"^(?:[0-9]+[\s,]*){{{channels}}}", "", line))
    return Palette(tuple(colors), names=tuple(names))


def read_jasc(data: bytes) -> Palette:
    if data.startswith(b"RIFF"):
        raise ArgumentError("this is a Microsoft RIFF palette; save it as JASC-PAL or .gpl")
    header: list[tuple[int, int]] = []  # the version and the count, each with its line
    colors = []
    for number, line in _after_header(data, "JASC-PAL"):
        line = re.split(_COMMENT, line)[0].strip()
        with at(f"line {number}"):
            if len(header) == 2:
                colors.append(_decimal_color(line, 4 if re.fullmatch(r"(\d+\s+){3}\d+", line) else 3))
            elif re.fullmatch(r"[0-9]{1,9}", line):
                header.append((number, int(line)))
            else:
                wanted = "the number of colours" if header else "the version, 0100"
                raise ArgumentError(f"expected {wanted}, not {quote(line)}")
    if len(header) == 2 and header[1][1] != len(colors):
        raise ArgumentError(f"line {header[1][0]}: {header[1][1]} colours are promised, {len(colors)} follow")
    return Palette(tuple(colors))


def read_json(data: bytes) -> Palette:
    """Read our palette file, a line that `palette --json` or `convert --json` printed, or a list."""
    text = re.sub(_JSON_STRING_OR_COMMENT, r"\1", text_of(data))
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        extra = error.msg == "Extra data"
        cause = "a second palette starts here; keep one" if extra else f"not valid JSON ({error.msg})"
        raise ArgumentError(f"line {error.lineno}: {cause}") from None
    except (ValueError, RecursionError):
        raise ArgumentError("not valid JSON") from None
    entries = document
    if isinstance(document, dict):
        version = document.get("version", JSON_VERSION)
        if isinstance(version, int) and version > JSON_VERSION:
            raise ArgumentError(f"palette format {quote(version)} needs a later release of quantize")
        entries = document.get("palette", document.get("colors"))
    if not isinstance(entries, list):
        raise ArgumentError('expected a list of colours, or an object with one under "colors"')
    colors, shares, names, counts = [], [], [], []
    for number, entry in enumerate(entries, 1):
        fields = entry if isinstance(entry, dict) else {"hex": entry}
        with at(f"colour {number}"):
            colors.append(parse_color(fields.get("hex", fields.get("rgb", entry))))
            if "rgb" in fields and parse_color(fields["rgb"])[:3] != colors[-1][:3]:
                raise ArgumentError('"hex" and "rgb" disagree; correct or remove one')
        if isinstance(share := fields.get("share"), int | float) and 0 <= share <= 1:
            shares.append(float(share))
        names.append(str(name) if isinstance(name := fields.get("name"), str | int) else "")
        if isinstance(count := fields.get("count"), int):
            counts.append(count)
    return Palette(
        tuple(colors),
        tuple(shares) if len(shares) == len(colors) else None,
        tuple(names),
        tuple(counts) if len(counts) == len(colors) else None,
    )


def text_of(data: bytes) -> str:
    if b"\0" in data:
        raise ArgumentError("not UTF-8 text; if it is UTF-16, save it again as UTF-8")
    # Another encoding spoils only comments and names. Those are checked where they are used.
    return re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", "replace"))


def _lines(data: bytes) -> Iterator[tuple[int, str]]:
    """Yield the number and the trimmed text of each line that is not blank."""
    for number, line in enumerate(text_of(data).split("\n"), 1):
        if line.strip():
            yield number, line.strip()


def _after_header(data: bytes, header: str) -> Iterator[tuple[int, str]]:
    lines = ((number, line) for number, line in _lines(data) if not re.match(_COMMENT, line))
    number, first = next(lines, (1, ""))
    if not " ".join(first.lower().split()).startswith(header.lower()):
        raise ArgumentError(f"line {number}: expected {header!r}, not {quote(first)}")
    return lines


def _decimal_color(line: str, channels: int) -> Color:
    match = re.match(r"[\s,]+".join([r"([0-9]{1,9})"] * channels) + r"(?![\w.])", line)
    if match is None:
        raise ArgumentError(f"expected {channels} whole numbers from 0 to 255, not {quote(line)}")
    return parse_color(tuple(map(int, match.groups())))


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put a place, such as a line, in front of any refusal."""
    try:
        yield
    except ArgumentError as error:
        raise ArgumentError(f"{place}: {error}") from None
