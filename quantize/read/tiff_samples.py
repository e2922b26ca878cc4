"""A TIFF's samples as they are stored, for the depths and channels that Pillow has no mode for."""

from __future__ import annotations

import struct
from io import BytesIO
from itertools import product
from typing import IO

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile

from quantize.model import Bytes
from quantize.read.base import Header, Request
from quantize.read.samples import Samples

UNCOMPRESSED = 1
# Those that work on plain bytes: LZW, deflate under two numbers, PackBits, LZMA and Zstandard.
COMPRESSIONS = (UNCOMPRESSED, 5, 8, 32946, 32773, 34925, 50000)
SAMPLE_KINDS = {1: "u", 2: "i", 3: "f"}
DIFFERENCES, FLOAT_DIFFERENCES = 2, 3  # predictors
SEPARATE_PLANES = 2


class StoredTiff(TiffImageFile):
    """Leaves the pixels unturned, and skips Pillow's limit on size."""

    def _setup(self) -> None:
        super()._setup()
        self._size = self._tile_size

    def load_prepare(self) -> None:
        if self._im is None:
            self.im = Image.new(self.mode, self.size).im
        super().load_prepare()

    def load_end(self) -> None:
        pass


def segments(tags: ImageFileDirectory_v2) -> list[tuple[int, int]]:
    """Return the offset and length of each strip or tile. Old writers leave the lengths out."""
    starts = tags.get(Tag.TileOffsets) or tags.get(Tag.StripOffsets, ())
    lengths = tags.get(Tag.TileByteCounts) or tags.get(Tag.StripByteCounts) or [0] * len(starts)
    return list(zip(starts, lengths, strict=True))


def read_samples(stream: IO[bytes], tags: ImageFileDirectory_v2, request: Request) -> Samples:
    """Return (height, width, samples) for whole-byte samples under one of `COMPRESSIONS`."""
    width, height, count = tags[Tag.ImageWidth], tags[Tag.ImageLength], tags.get(Tag.SamplesPerPixel, 1)
    kind, order = SAMPLE_KINDS[tags.get(Tag.SampleFormat, (1,))[0]], "<" if tags.prefix == b"II" else ">"
    dtype = np.dtype(f"{order}{kind}{tags[Tag.BitsPerSample][0] // 8}")
    across = tags.get(Tag.TileWidth, width)
    down = tags.get(Tag.TileLength) or min(tags.get(Tag.RowsPerStrip, height), height)
    request.check(Header("tiff", across, down))
    together = 1 if tags.get(Tag.PlanarConfiguration) == SEPARATE_PLANES else count
    stored = np.empty((height, width, count), dtype.newbyteorder("="))
    places = product(range(0, count, together), range(0, height, down), range(0, width, across))
    for (plane, top, left), (start, length) in zip(places, segments(tags), strict=True):
        part = stored[top : top + down, left : left + across, plane : plane + together]
        stream.seek(start)
        rows = _unpack(stream, length, tags, len(part), across * together * dtype.itemsize)
        part[...] = _undo_predictor(rows, tags.get(Tag.Predictor), dtype, together)[:, : part.shape[1]]
    return stored


def _unpack(stream: IO[bytes], length: int, tags: ImageFileDirectory_v2, rows: int, row_bytes: int) -> Bytes:
    compression = tags.get(Tag.Compression, UNCOMPRESSED)
    if compression == UNCOMPRESSED:
        return np.frombuffer(stream.read(rows * row_bytes), np.uint8).reshape(rows, row_bytes)
    # Pillow's libtiff unpacks any bytes that are presented as a file of 8-bit grey.
    fields = {
        Tag.ImageWidth: row_bytes,
        Tag.ImageLength: rows,
        Tag.BitsPerSample: 8,
        Tag.Compression: compression,
        Tag.PhotometricInterpretation: 1,
        Tag.StripOffsets: 8,
        Tag.StripByteCounts: length,
    }
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in fields.items())
    directory = struct.pack("<H", len(fields)) + entries + bytes(4)
    return np.asarray(
        StoredTiff(BytesIO(b"II*\0" + struct.pack("<I", 8 + length) + stream.read(length) + directory))
    )


def _undo_predictor(rows: Bytes, predictor: int | None, dtype: np.dtype[np.generic], count: int) -> Samples:
    shape = len(rows), -1, count
    if predictor == FLOAT_DIFFERENCES:
        # A row holds the top bytes of all its samples, then the next bytes, and so on.
        planes = rows.reshape(shape).cumsum(axis=1, dtype=np.uint8).reshape(len(rows), dtype.itemsize, -1)
        return np.ascontiguousarray(planes.swapaxes(1, 2)).view(dtype.newbyteorder(">")).reshape(shape)
    if predictor == DIFFERENCES:
        steps = rows.view(f"{dtype.str[0]}u{dtype.itemsize}").reshape(shape)
        return steps.cumsum(axis=1, dtype=f"u{dtype.itemsize}").view(dtype.newbyteorder("="))
    return rows.view(dtype).reshape(shape)
