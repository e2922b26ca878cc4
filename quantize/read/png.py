"""PNG and APNG. The chunks are read here, and libpng inflates and unfilters all but the commonest kinds.

Pillow's own reader gets colour keys and APNG blending wrong, checks no pixel checksum, skips cICP, and
refuses a whole file for one long or damaged text chunk.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from io import BytesIO
from itertools import takewhile
from operator import call
from typing import IO, Any

import deflate
import numpy as np

from quantize import _core
from quantize.arrays import LEAST_OPAQUE, Bytes, words
from quantize.errors import InputError
from quantize.metadata.containers import (
    GREY,
    GREY_ALPHA,
    INDEXED,
    PNG_SIGNATURE,
    RGB,
    RGBA,
    PngChunk,
    TruncatedError,
    png_chunk,
    walk_png,
)
from quantize.metadata.embedded import PNG_TEXT_CHUNKS, Embedded, inflate
from quantize.model import Box, Frame, Storage
from quantize.read import samples
from quantize.read.base import Decoded, Header, Request, StoredPatch, read_whole
from quantize.read.color import ColorTags
from quantize.read.samples import Samples, Table, ToSrgb
from quantize.support.parallel import parallel_map

DEPTHS = {GREY: (1, 2, 4, 8, 16), RGB: (8, 16), INDEXED: (1, 2, 4, 8), GREY_ALPHA: (8, 16), RGBA: (8, 16)}

PIECE_SIZE = 1 << 18  # bytes read at a time
MOST_INFLATED_AT_ONCE = 1 << 30  # bytes; libpng inflates a larger image a row at a time
PAGE_SIZE, LEAST_TOUCHED_AHEAD = 4096, 1 << 25  # bytes


class PngReader:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        chunks = takewhile(lambda chunk: chunk.kind != b"IDAT", walk_png(stream))
        self._before = {chunk.kind: chunk for chunk in chunks}
        if b"CgBI" in self._before:
            raise InputError("this is Apple's CgBI variant of PNG, which only its own systems read")
        if b"IHDR" not in self._before:
            raise TruncatedError
        fields = struct.unpack(">IIBBxxB", self._payload(b"IHDR"))
        width, height, self._depth, self._type, self._interlaced = fields
        if self._depth not in DEPTHS.get(self._type, ()) or not width or not height:
            raise InputError("the PNG header is damaged")
        self._patches = self._list_patches() if b"acTL" in self._before else []
        declared = int.from_bytes(self._payload(b"acTL")[:4])
        self.header = Header("png", width, height, max(declared, len(self._patches), 1))

    def read(self, request: Request) -> Decoded:
        embedded, pixel_data = Embedded(), list[PngChunk]()
        for chunk in walk_png(self._stream):
            if chunk.kind == b"IDAT":
                pixel_data.append(chunk)
            elif chunk.kind in (b"eXIf", b"pHYs", *PNG_TEXT_CHUNKS) and (data := chunk.read(self._stream)):
                embedded.add_png_chunk(chunk.kind, data, is_late=bool(pixel_data))
        patches = self._patches or [StoredPatch(Box(0, 0, self.header.height, self.header.width), pixel_data)]
        if len(patches) < self.header.frames:
            raise TruncatedError
        for patch in patches:
            self.header.check_holds(patch.box)
        self._colors, self._alphas = self._payload(b"PLTE"), self._payload(b"tRNS")
        if self._type == INDEXED and not self._colors:
            raise InputError("the PNG has no palette")
        film = read_whole(self._stream) if len(patches) > 1 else None
        table = self._table()
        if table and self._patches:
            from quantize.read.animation import stay_in

            table = table if stay_in(table, self.header, patches) else None

        def frames(to_srgb: ToSrgb | None) -> Iterable[Frame]:
            stream = BytesIO(film) if film else self._stream
            indices, pixels = partial(self._read_indices, stream), partial(self._read_pixels, stream, to_srgb)
            if not self._patches:
                return [table.paint(indices(patches[0]), to_srgb) if table else Frame(pixels(patches[0]))]
            from quantize.read.animation import compose, compose_indices

            if table:
                return compose_indices(self.header, patches, indices, table, to_srgb)
            return compose(self.header, patches, pixels)

        is_grey, plays = self._type in (GREY, GREY_ALPHA), int.from_bytes(self._payload(b"acTL")[4:])
        storage = Storage("indexed" if self._type == INDEXED else "grey" if is_grey else "color", self._depth)
        return Decoded(frames, self._color_tags(), embedded, plays=plays, storage=storage, table=table)

    def _payload(self, kind: bytes) -> bytes:
        """Return a chunk from before the pixels; nothing if it is absent, or is damaged and dispensable."""
        data = self._before[kind].read(self._stream) if kind in self._before else b""
        if data is None and kind in (b"IHDR", b"PLTE", b"tRNS", b"acTL"):
            raise InputError(f"the PNG's {kind.decode()} chunk is damaged")
        return data or b""

    def _color_tags(self) -> ColorTags:
        profile, code_points = self._payload(b"iCCP"), self._payload(b"cICP")
        gamma, chromaticity = self._payload(b"gAMA"), self._payload(b"cHRM")
        has_gamma = len(gamma) == 4 and b"sRGB" not in self._before
        return ColorTags(
            "grey" if self._type in (GREY, GREY_ALPHA) else "rgb",
            code_points=(code_points[0], code_points[1]) if len(code_points) == 4 else None,
            profile=inflate(profile.partition(b"\0")[2][1:]) if b"iCCP" in self._before else None,
            gamma=int.from_bytes(gamma) / 1e5 if has_gamma else None,
            chromaticity=(
                tuple(value / 1e5 for value in struct.unpack(">8I", chromaticity))
                if len(chromaticity) == 32
                else None
            ),
        )

    def _list_patches(self) -> list[StoredPatch]:
        """Return an APNG's frames. An image with no fcTL before it is for old viewers, and is left out."""
        patches = []
        for chunk in walk_png(self._stream):
            if chunk.kind == b"fcTL":
                control = struct.unpack(">4xIIIIHHBB", chunk.read(self._stream) or b"")
                width, height, left, top, delay, unit, disposal, blends = control
                box, duration = Box(top, left, height, width), 1000 * delay / (unit or 100)
                patches.append(StoredPatch(box, [], duration, blends, ("keep", "clear", "restore")[disposal]))
            elif chunk.kind in (b"IDAT", b"fdAT") and patches:
                patches[-1].data.append(chunk)
        return patches

    def _read_indices(self, stream: IO[bytes], patch: StoredPatch) -> Bytes:
        # libpng would look indices up, so they are read as grey, whose levels it spreads from 0 to 255.
        levels = self._by_libpng(stream, patch, GREY)
        levels >>= 8 - self._depth
        return levels

    def _read_pixels(self, stream: IO[bytes], to_srgb: ToSrgb | None, patch: StoredPatch) -> Bytes:
        if table := self._table():
            return table.paint(self._read_indices(stream, patch), to_srgb).pixels
        pixels, key = np.empty((patch.box.height, patch.box.width, 4), np.uint8), self._key()
        if (self._depth, self._type) == (8, GREY_ALPHA):
            pairs = self._by_libpng(stream, patch, GREY_ALPHA).view("<u2")[..., 0]
            every_pair = np.arange(1 << 16, dtype="<u2").view(np.uint8).reshape(1, -1, 2)
            return samples.look_up(samples.to_rgba(every_pair, to_srgb)[0], pairs, pixels)
        if self._depth == 8 and self._unfilter(partial(_joined, stream, patch.data), pixels):
            if key:
                for strip in (words(pixels[rows]) for rows in samples.strips(pixels)):
                    strip[strip == int.from_bytes(bytes([*key, 255]), "little")] -= LEAST_OPAQUE
            return samples.in_srgb(pixels, to_srgb)
        # All 16 bits are read: colour keys compare them, and linear samples need them in the shadows.
        stored = np.atleast_3d(self._by_libpng(stream, patch, self._type))
        for rows in samples.strips(pixels):
            strip = stored[rows]
            alpha = (strip != np.array(key)).any(axis=2) * np.uint16(0xFFFF) if key else None
            pixels[rows] = samples.to_rgba(strip, to_srgb, alpha)
        return pixels

    def _unfilter(self, data: Callable[[], memoryview], pixels: Bytes) -> bool:
        """Fill `pixels` by libdeflate and our own unfilter, which is quickest. Return whether that worked."""
        height, length = len(pixels), 1 + pixels.shape[1] * (3 if self._type == RGB else 4)
        if self._interlaced or (size := height * length) > MOST_INFLATED_AT_ONCE:
            return False
        # Inflating cannot be shared, but meanwhile another thread can take the page faults of `pixels`.
        tasks: list[Callable[[], Any]] = [lambda: deflate.zlib_decompress(data(), size)]
        if size >= LEAST_TOUCHED_AHEAD:
            tasks.append(lambda: pixels.reshape(-1)[::PAGE_SIZE].fill(0))
        # libpng has the last word on what libdeflate refuses: it tolerates junk after the last row.
        with suppress(deflate.DeflateError):
            rows = np.frombuffer(parallel_map(call, tasks, threads=2)[0], np.uint8)
            return len(rows) == size and _core.unfilter(rows.reshape(height, length), pixels)
        return False

    def _by_libpng(self, stream: IO[bytes], patch: StoredPatch, color_type: int) -> Samples:
        """Decode a patch as a still with no other chunks, so that libpng changes no sample."""
        from quantize.read.codecs import imagecodecs

        size, data = (patch.box.width, patch.box.height), _joined(stream, patch.data)
        header = struct.pack(">IIBBxxB", *size, self._depth, color_type, bool(self._interlaced))
        chunks = png_chunk(b"IHDR", header), png_chunk(b"IDAT", data), png_chunk(b"IEND", b"")
        return imagecodecs.png_decode(b"".join([PNG_SIGNATURE, *chunks]))

    def _key(self) -> list[int] | None:
        channels = {GREY: 1, RGB: 3}.get(self._type)
        if channels is None or len(self._alphas) != 2 * channels:
            return None
        return [value % (1 << self._depth) for value in struct.unpack(f">{channels}H", self._alphas)]

    def _table(self) -> Table | None:
        if self._type == GREY and self._depth <= 8:
            return Table.of_greys(self._depth).with_key(key[0] if (key := self._key()) else None)
        return Table(self._colors, self._alphas) if self._type == INDEXED else None


def _joined(stream: IO[bytes], chunks: list[PngChunk]) -> memoryview:
    """Return the compressed pixels of some chunks, whose checksums must hold."""
    # NumPy asks for huge pages, so a large file takes far fewer page faults.
    packed, filled = np.empty(sum(size for *_, size in chunks), np.uint8).data, 0
    for kind, start, size in chunks:
        stream.seek(start)
        sequence_number = stream.read(4 if kind == b"fdAT" else 0)
        checksum = deflate.crc32(kind + sequence_number)
        for done in range(len(sequence_number), size, PIECE_SIZE):
            piece = stream.read(min(PIECE_SIZE, size - done))
            checksum = deflate.crc32(piece, checksum)
            packed[filled : (filled := filled + len(piece))] = piece
        if checksum != int.from_bytes(stream.read(4)):
            raise InputError("the pixel data is damaged")
    return packed[:filled]
