"""A C header with the size, the palette and the bytes of a `.bin`."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from quantize.model import IndexedFrame, Picture
from quantize.remap.rows import bit_depth, pack_rows
from quantize.support.parallel import spans
from quantize.write.formats import Packing, uncompressed_format

BYTES_A_LINE = 16
# <stdint.h> and <limits.h> have a macro NAME_WIDTH for each of these.
TYPES = (
    r"u?int(max|ptr|(_least|_fast)?\d+)?|[su]?char|u?shrt|u?l?long|bool|size|ptrdiff|sig_atomic|wchar|wint"
)


def write(picture: Picture, frames: Iterable[IndexedFrame], packing: Packing) -> bytes:
    (frame,) = frames
    palette, name = frame.palette, identifier(picture.name)
    depth, macro = bit_depth(len(palette)), name.upper()
    rows = pack_rows(frame.indices, depth)
    figures = {
        "WIDTH": picture.width,
        "HEIGHT": picture.height,
        "BITS_PER_PIXEL": depth,
        "BYTES_PER_ROW": rows.shape[1],
        "COLORS": len(palette),
        "TRANSPARENT_INDEX": palette.clear_index,
    }
    data = rows.tobytes()
    lines = [
        f"#ifndef {macro}_IMAGE_H",
        f"#define {macro}_IMAGE_H",
        "",
        "#include <stdint.h>",
        "",
        *(f"#define {macro}_{key} {value}" for key, value in figures.items() if value is not None),
        "",
        "/* Red, green and blue. */",
        f"static const uint8_t {name}_palette[{len(palette)}][3] = {{",
        *(f"  {{{_numbers(bytes(color[:3]))}}}," for color in palette.colors),
        "};",
        "",
        "/* Indices from the top left. The first pixel is in the high bits; each row starts on a byte. */",
        f"static const uint8_t {name}_data[{len(data)}] = {{",
        *(f"  {_numbers(data[part])}," for part in spans(len(data), BYTES_A_LINE)),
        "};",
        "",
        "#endif\n",
    ]
    return "\n".join(lines).encode()


def identifier(name: str) -> str:
    """Return a prefix that is valid in C and C++. A letter outside ASCII gives its number."""
    letters = (letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    spelt = "".join(
        f" u{ord(each):x} " if each.isalnum() and not each.isascii() else each for each in letters
    )
    word = "_".join(re.findall(r"[a-zA-Z0-9]+", spelt)).lower() or "image"
    return f"image_{word}" if word[0].isdigit() or re.fullmatch(TYPES, word) else word


def _numbers(data: bytes) -> str:
    return "0x" + data.hex(",").replace(",", ", 0x")


FORMAT = uncompressed_format("h", write)
