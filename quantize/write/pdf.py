"""Indexed PNG files as the pages of a PDF. Both formats store pixels alike, so their data is copied."""

from __future__ import annotations

import struct
from collections.abc import Callable
from functools import partial
from io import BytesIO
from types import SimpleNamespace

import pydyf

from quantize.metadata.containers import INDEXED, walk_png
from quantize.support.scratch import Scratch

POINTS_A_METRE = 72 / 0.0254
A4_LENGTH = 841.89  # points
# A camera or a screen claims at most this resolution, whatever it shows. No paper is meant beyond A3.
SCREEN_DOTS_A_METRE, A3_LENGTH = 97 / 0.0254, 1191
SIDES = (3, 14_400)  # the points that a page may have


class Pdf:
    """Holds no page in memory. The file has no date, name or identifier, so equal pages give equal bytes."""

    def __init__(self) -> None:
        self._document, self._pixels = pydyf.PDF(), Scratch()

    def add_page(self, png: bytes) -> None:
        chunks: dict[bytes, bytes] = {}
        for kind, start, size in walk_png(BytesIO(png)):
            chunks[kind] = chunks.get(kind, b"") + png[start : start + size]
        width, height, depth, color_type = struct.unpack_from(">2I2B", chunks[b"IHDR"])
        assert color_type == INDEXED
        table = chunks[b"PLTE"]
        image = _StoredStream(
            partial(self._pixels.__getitem__, self._pixels.append(chunks[b"IDAT"])),
            Type="/XObject",
            Subtype="/Image",
            Width=width,
            Height=height,
            BitsPerComponent=depth,
            ColorSpace=pydyf.Array(["/Indexed", "/DeviceRGB", len(table) // 3 - 1, f"<{table.hex()}>"]),
            Filter="/FlateDecode",
            DecodeParms=pydyf.Dictionary({"Predictor": 15, "BitsPerComponent": depth, "Columns": width}),
        )
        across, down = _page_size(width, height, chunks.get(b"pHYs"))
        drawing = pydyf.Stream()
        drawing.set_matrix(across, 0, 0, down, 0, 0)
        drawing.draw_x_object("Scan")
        self._document.add_object(image)
        self._document.add_object(drawing)
        page = {
            "Type": "/Page",
            "Parent": self._document.pages.reference,
            "MediaBox": pydyf.Array([0, 0, across, down]),
            "Resources": pydyf.Dictionary({"XObject": pydyf.Dictionary({"Scan": image.reference})}),
            "Contents": drawing.reference,
        }
        self._document.add_page(pydyf.Dictionary(page))

    def contents(self) -> Scratch:
        file = Scratch()
        self._document.write(SimpleNamespace(write=file.append), version=b"1.4")
        return file


class _StoredStream(pydyf.Object):  # type: ignore[misc]
    """A stream whose bytes are read only as it is written."""

    def __init__(self, read: Callable[[], bytes], **entries: object) -> None:
        super().__init__()
        self._read, self._entries = read, entries

    @property
    def data(self) -> bytes:
        return bytes(pydyf.Stream([self._read()], self._entries).data)


def _page_size(width: int, height: int, resolution: bytes | None) -> tuple[float, float]:
    """Return the size in points. Without a resolution that can be believed, the page is as long as A4."""
    dots = struct.unpack_from(">2I", resolution) if resolution else (0, 0)
    size = [side / (each or 1) * POINTS_A_METRE for side, each in zip((width, height), dots, strict=True)]
    longest = SIDES[1] if min(dots) > SCREEN_DOTS_A_METRE else A3_LENGTH
    scale = 1 if all(dots) and max(size) <= longest else A4_LENGTH / max(size)
    across, down = (round(max(side * scale, SIDES[0]), 2) for side in size)
    return float(across), float(down)
