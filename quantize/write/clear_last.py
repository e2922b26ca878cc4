"""Moving the clear entry of an indexed PNG to the end of its table, where a few old readers need it."""

from __future__ import annotations

from io import BytesIO

import numpy as np
from PIL.PngImagePlugin import PngImageFile

from quantize.metadata.containers import INDEXED, PNG_SIGNATURE, png_chunk, walk_png
from quantize.remap.rows import pack_rows
from quantize.write.compress import compress_rows
from quantize.write.formats import Packing


def with_clear_last(png: bytes, packing: Packing) -> bytes:
    """Swap the clear and the last entry of a PNG or APNG of ours. Everything else stays."""
    chunks = [(kind, png[start : start + size]) for kind, start, size in walk_png(BytesIO(png))]
    found = dict(chunks)
    header, alphas = found[b"IHDR"], found.get(b"tRNS", b"")
    if header[9] != INDEXED or 0 not in alphas:
        return png
    colors = np.frombuffer(found[b"PLTE"], np.uint8).reshape(-1, 3)
    order = np.arange(len(colors), dtype=np.uint8)
    order[[alphas.index(0), -1]] = order[[-1, alphas.index(0)]]
    tables = {
        b"PLTE": colors[order].tobytes(),
        b"tRNS": np.frombuffer(alphas.ljust(len(colors), b"\xff"), np.uint8)[order].tobytes(),
    }

    def renumbered(size: bytes, data: bytes) -> bytes:
        still = _file([(b"IHDR", size + header[8:]), (b"PLTE", found[b"PLTE"]), (b"IDAT", data)])
        return compress_rows(pack_rows(order[np.asarray(PngImageFile(BytesIO(still)))], header[8]), packing)

    size, changed = header[:8], []
    for kind, data in chunks:
        if kind == b"fcTL":
            size = data[4:12]
        elif kind in (b"IDAT", b"fdAT"):
            start = 4 * (kind == b"fdAT")  # its number in the sequence
            data = data[:start] + renumbered(size, data[start:])
        changed.append((kind, tables.get(kind, data)))
    return _file(changed)


def _file(chunks: list[tuple[bytes, bytes]]) -> bytes:
    return b"".join([PNG_SIGNATURE, *(png_chunk(*chunk) for chunk in [*chunks, (b"IEND", b"")])])
