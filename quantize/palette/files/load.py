"""From whatever names a palette to its colours."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import replace
from pathlib import Path

from PIL import Image

from quantize.arrays import Labels
from quantize.color.text import parse_color, parse_colors, quote
from quantize.errors import ArgumentError, QuantizeError
from quantize.model import Palette
from quantize.options.resolving import resolve_extraction
from quantize.options.table import Options
from quantize.options.values import MAX_CATALOGUE, MAX_PIXELS
from quantize.palette.files import adobe, columns, text_readers
from quantize.palette.files.image import read_image
from quantize.palette.files.named import NAMES, named_palette
from quantize.read.decode import IMAGE_SUFFIXES
from quantize.read.files import AnyImage

PaletteSpec = str | os.PathLike[str] | Palette | Image.Image | Iterable[str | Iterable[int]]

_LARGEST_FILE = 1 << 20  # bytes; a catalogue with long names fills half of it
_LONGEST_NAME = 255  # characters
_READERS: dict[str, Callable[[bytes], Palette]] = {
    ".aco": adobe.read_aco,
    ".act": adobe.read_act,
    ".ase": adobe.read_ase,
    ".csv": columns.read_columns,
    ".gpl": text_readers.read_gpl,
    ".hex": text_readers.read_hex,
    ".json": text_readers.read_json,
    ".pal": text_readers.read_jasc,
    ".tsv": columns.read_columns,
}
# For files under another suffix, such as .txt or a pipe. Anything else there is a table or a hex list.
_SIGNS = {
    rb"\AASEF": ".ase",
    rb"^[ \t]*gimp\s+palette": ".gpl",
    rb"^[ \t]*jasc-pal": ".pal",
    rb"\A[{[]": ".json",
}
_WRITTEN_ONLY = (".css", ".svg")


def read_palette(spec: PaletteSpec, *, max_pixels: int = MAX_PIXELS) -> Palette:
    """Return the palette in a file or an image, of a name, or of a list such as `"#000,#fff"`.

    A name wins over a file called the same; `./bw` is the file. Raises ArgumentError.
    """
    if isinstance(spec, Palette):
        return _checked(replace(spec, colors=tuple(map(parse_color, spec.colors))))
    if isinstance(spec, Image.Image):
        return _checked(read_image(spec, max_pixels))
    if isinstance(spec, str):
        if colors := named_palette(spec):
            return _checked(Palette(colors))
        if not os.path.exists(spec) and not re.search(r"[./\\]", spec):
            return _checked(_from_list(spec))
    if isinstance(spec, str | os.PathLike):
        if os.path.isdir(spec):  # Windows would call it a matter of permission
            raise ArgumentError(f"palette {os.fspath(spec)!r}: it is a directory")
        try:
            return _checked(_from_file(Path(spec), max_pixels))
        except (OSError, ValueError, QuantizeError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise ArgumentError(f"palette {os.fspath(spec)!r}: {cause}") from error
    if not isinstance(spec, Iterable) or isinstance(spec, bytes | Mapping | Set):
        raise ArgumentError(f"a palette is a file, a name or a list of colours, not {quote(spec)}")
    return _checked(Palette(tuple(map(parse_color, spec))))


def _from_list(spec: str) -> Palette:
    if not re.search(r"[#,;(\s]", spec):
        try:
            parse_color(spec)
        except ArgumentError:
            names = ", ".join(NAMES)
            raise ArgumentError(f"{quote(spec)} is no file, colour or palette name ({names})") from None
    return Palette(parse_colors(spec))


def _from_file(path: Path, max_pixels: int) -> Palette:
    suffix = path.suffix.lower()
    if suffix in IMAGE_SUFFIXES:
        return read_image(path.read_bytes(), max_pixels)
    with path.open("rb") as file:
        data = file.read(_LARGEST_FILE + 1)
    if suffix in _WRITTEN_ONLY:
        raise ArgumentError(f"{suffix} is written but not read; use {', '.join(_READERS)} or an image")
    if len(data) > _LARGEST_FILE:
        raise ArgumentError(f"over {_LARGEST_FILE >> 20} MiB, too large for at most {MAX_CATALOGUE} colours")
    if suffix not in (".aco", ".act"):  # these two have no signature, and may start with any bytes
        start = data.removeprefix(b"\xef\xbb\xbf").lstrip()
        suffix = next((kind for sign, kind in _SIGNS.items() if re.search(sign, start, re.I | re.M)), suffix)
    if suffix not in _READERS:
        suffix = ".csv" if columns.is_table(data) else ".hex"
    return _READERS[suffix](data)


def _checked(palette: Palette) -> Palette:
    if not palette.colors:
        raise ArgumentError("the palette holds no colours")
    if len(palette) > MAX_CATALOGUE:
        raise ArgumentError(
            f"{len(palette)} colours are more than the {MAX_CATALOGUE} that a palette can hold"
        )
    names = tuple(map(_name, palette.names or (), palette.hex))
    return replace(palette, names=names if any(names) else None, labeller=palette.labeller or _labels)


def _labels(palette: Palette, source: AnyImage) -> Labels:
    """Label pixels as an extraction with no options does."""
    from quantize.palette.extraction import label_pixels

    options = Options()
    return label_pixels(palette, source, resolve_extraction(options), options.threads)


def _name(text: str, color: str) -> str:
    """Return one printable line, or nothing for what editors write where a colour has no name."""
    name = " ".join(
        "".join(letter if letter.isprintable() else " " for letter in text[:_LONGEST_NAME]).split()
    )
    return "" if name.lower().removeprefix("#") in ("untitled", color[1:]) else name
