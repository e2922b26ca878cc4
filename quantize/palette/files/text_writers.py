"""Writers of the text formats. Each takes a palette and a title of printable characters."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterator

from quantize.model import Palette
from quantize.palette.files.columns import FORMULA
from quantize.palette.files.text_readers import JSON_VERSION

TABLE_HEADER = b"image,hex,red,green,blue,share,name,count\r\n"

_GIMP_COLUMNS = 16  # the widest grid that its palette dialog shows at a useful size


def color_records(palette: Palette) -> list[dict[str, object]]:
    """Return the colours as the JSON file and `palette --json` list them."""
    records: list[dict[str, object]] = []
    for index, (text, color) in enumerate(zip(palette.hex, palette.colors, strict=True)):
        share = {"share": palette.shares[index]} if palette.shares else {}
        name = {"name": palette.names[index]} if palette.names and palette.names[index] else {}
        count = {"count": palette.counts[index]} if palette.counts else {}
        records.append({"hex": text, "rgb": list(color[:3]), **share, **name, **count})
    return records


def write_json(palette: Palette, title: str, **more: object) -> bytes:
    colors = ",\n".join(f"    {json.dumps(record)}" for record in color_records(palette))
    fields = [f'  "version": {JSON_VERSION},', f'  "name": {json.dumps(title)},']
    fields += (f'  "{key}": {json.dumps(value)},' for key, value in more.items())
    return _file(["{", *fields, '  "colors": [', colors, "  ]", "}"])


def write_css(palette: Palette, title: str) -> bytes:
    prefix = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", title).lower())) or "palette"
    lines = [f"  --{prefix}-{number}: {text};" for number, text in enumerate(palette.hex, 1)]
    if palette.shares:
        lines = [f"{line} /* {share:.1%} */" for line, share in zip(lines, palette.shares, strict=True)]
    return _file([":root {", *lines, "}"])


def write_hex(palette: Palette, title: str) -> bytes:
    """Write digits alone, as Lospec and Aseprite do. With alpha, the # says that the order is CSS's."""
    return _file([text if text[7:] else text.removeprefix("#") for text in palette.hex])


def write_gpl(palette: Palette, title: str) -> bytes:
    rows = [
        f"{red:3} {green:3} {blue:3}\t{text}"
        for (red, green, blue, _), text in zip(palette.colors, palette.captions, strict=True)
    ]
    return _file(["GIMP Palette", f"Name: {title}", f"Columns: {min(len(rows), _GIMP_COLUMNS)}", "#", *rows])


def write_jasc(palette: Palette, title: str) -> bytes:
    rows = [f"{red} {green} {blue}" for red, green, blue, _ in palette.colors]
    return _file(["JASC-PAL", "0100", str(len(rows)), *rows], "\r\n")


def write_csv(palette: Palette, title: str) -> bytes:
    header = ["hex", "red", "green", "blue", "share", "name", "count"]
    width = 7 if palette.counts else 6 if palette.names else 5
    return _file([",".join(row[:width]) for row in [header, *_rows(palette)]], "\r\n")


def table_rows(image: str, palette: Palette) -> bytes:
    """Return an image's rows of the table that `TABLE_HEADER` opens."""
    cell = _cell(image.encode(errors="backslashreplace").decode())  # a file's name may be any bytes
    return _file([",".join([cell, *row]) for row in _rows(palette)], "\r\n")


def _rows(palette: Palette) -> Iterator[list[str]]:
    for index, (text, color) in enumerate(zip(palette.hex, palette.colors, strict=True)):
        share = f"{palette.shares[index]:.8f}" if palette.shares else ""
        name = _cell(palette.names[index]) if palette.names else ""
        yield [text, *map(str, color[:3]), share, name, str(palette.counts[index]) if palette.counts else ""]


def _cell(text: str) -> str:
    """Quote text, and keep a spreadsheet from taking it for a formula."""
    return '"' + "'" * bool(re.match(FORMULA, text)) + text.replace('"', '""') + '"'


def _file(lines: list[str], ending: str = "\n") -> bytes:
    return "".join(line + ending for line in lines).encode()
