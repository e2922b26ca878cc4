"""From a palette to a file."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from quantize.errors import ArgumentError
from quantize.model import Palette
from quantize.options.values import MAX_COLORS, check_choice, check_names
from quantize.palette.files import adobe, sheets, text_writers
from quantize.palette.files.load import PaletteSpec, read_palette
from quantize.support.scratch import Scratch
from quantize.support.storage import write_atomically

WRITERS: dict[str, Callable[[Palette, str], bytes]] = {
    "json": text_writers.write_json,
    "css": text_writers.write_css,
    "hex": text_writers.write_hex,
    "gpl": text_writers.write_gpl,
    "ase": adobe.write_ase,
    "aco": adobe.write_aco,
    "act": adobe.write_act,
    "pal": text_writers.write_jasc,
    "csv": text_writers.write_csv,
    "png": sheets.write_png,
    "svg": sheets.write_svg,
}
_OPAQUE_FORMATS = ("gpl", "ase", "aco", "act", "pal")  # but a colour table can mark one entry as clear
_NAMING_FORMATS = ("json", "csv", "gpl", "ase", "aco")
_LONGEST_TITLE = 255  # characters, as for a file name


def encode_palette(palette: Palette, format: str, title: str) -> bytes:
    """Return the bytes of a palette file. The title may be any text, such as a file's name."""
    check_choice("a palette's format", format, tuple(WRITERS))
    if len(palette) > MAX_COLORS and format in ("act", "png"):
        raise ArgumentError(f".{format} holds at most {MAX_COLORS} colours; use .gpl or .json")
    alphas = [color[3] for color in palette.colors if color[3] < 255]
    if alphas and format in _OPAQUE_FORMATS and (format, alphas) != ("act", [0]):
        raise ArgumentError(f".{format} cannot hold this palette's transparency; use .json, .hex or .png")
    if format in _NAMING_FORMATS:
        check_names(palette.names or ())
    printable = "".join(letter if letter.isprintable() else " " for letter in title[:_LONGEST_TITLE])
    return WRITERS[format](palette, printable.strip() or "palette")


def write_palette(
    palette: PaletteSpec, path: str | os.PathLike[str], *, format: str | None = None, name: str | None = None
) -> None:
    """Write a palette atomically, replacing any file that is there.

    `format` defaults to the path's suffix, and `name`, for the formats that hold one, to its stem.
    """
    path = Path(path)
    data = encode_palette(read_palette(palette), format or path.suffix[1:].lower(), name or path.stem)
    write_atomically(path, data)


def write_palette_table(
    palettes: Mapping[Any, PaletteSpec] | Iterable[tuple[Any, PaletteSpec]], path: str | os.PathLike[str]
) -> None:
    """Write a CSV file with a row for each image and colour, replacing any file that is there.

    `palettes` pairs each image's name with its palette. From a generator, one is held at a time.
    """
    table = Scratch(text_writers.TABLE_HEADER)
    for image, spec in palettes.items() if isinstance(palettes, Mapping) else palettes:
        palette = read_palette(spec)
        check_names(palette.names or ())
        table.append(text_writers.table_rows(str(image), palette))
    write_atomically(Path(path), table)
