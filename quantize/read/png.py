"""PNG and APNG. The chunks are read here, and Pillow inflates and unfilters all but the commonest kinds.

Pillow's own reader gets colour keys and APNG blending wrong, checks no pixel checksum, skips cICP, and
refuses a whole file for one long or damaged text chunk.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from operator import call
from typing import IO

import deflate
import numpy as np

from quantize import _core
from quantize.errors import InputError
from quantize.metadata.containers import (
    GREY,
    GREY_ALPHA,
    INDEXED,
    RGB,
    RGBA,
    PngChunk,
    TruncatedError,
    walk_png,
)
from quantize.metadata.embedded import PNG_TEXT_CHUNKS, Embedded, inflate
from quantize.model import Bytes, words
from quantize.parallel import parallel_map
from quantize.read import samples
from quantize.read.base import Decoded, Header, Request
from quantize.read.color import ColorTags
from quantize.read.samples import Samples, ToSrgb

DEPTHS = {GREY: (1, 2, 4, 8, 16), RGB: (8, 16), INDEXED: (1, 2, 4, 8), GREY_ALPHA: (8, 16), RGBA: (8, 16)}

PIECE_SIZE = 1 << 18  # bytes read at a time
MOST_INFLATED_AT_ONCE = 1 << 30  # bytes; a larger image is streamed
PAGE_SIZE, LEAST_TOUCHED_AHEAD = 4096, 1 << 25  # bytes
UNWRITTEN = 0xA5  # see `_inflate`


@dataclass
class _Frame:
    control: bytes
    data: list[PngChunk] = field(default_factory=list)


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
        self._frames = self._list_frames() if b"acTL" in self._before else []
        declared = int.from_bytes(self._payload(b"acTL")[:4])
        self.header = Header("png", width, height, max(declared, len(self._frames), 1))

    def read(self, request: Request) -> Decoded:
        embedded, pixel_data, notes = Embedded(), [], list[str]()
        for chunk in walk_png(self._stream):
            if chunk.kind == b"IDAT":
                pixel_data.append(chunk)
            elif chunk.kind in (b"eXIf", b"pHYs", *PNG_TEXT_CHUNKS) and (data := chunk.read(self._stream)):
                embedded.add_png_chunk(chunk.kind, data, is_late=bool(pixel_data))
        to_srgb = self._color_tags().converter("grey" if self._type in (GREY, GREY_ALPHA) else "rgb", notes)
        if b"acTL" not in self._before or (not self._frames and self.header.frames == 1):
            pixels = self._read_image(pixel_data, self.header.width, self.header.height, to_srgb)
            return Decoded(pixels[None], embedded, notes)
        return self._read_animation(to_srgb, embedded, notes)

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
            code_points=(code_points[0], code_points[1]) if len(code_points) == 4 else None,
            profile=inflate(profile.partition(b"\0")[2][1:]) if b"iCCP" in self._before else None,
            gamma=int.from_bytes(gamma) / 1e5 if has_gamma else None,
            chromaticity=(
                tuple(value / 1e5 for value in struct.unpack(">8I", chromaticity))
                if len(chromaticity) == 32
                else None
            ),
        )

    def _list_frames(self) -> list[_Frame]:
        """A default image that no fcTL comes before is for viewers without APNG, and is no frame."""
        frames = []
        for chunk in walk_png(self._stream):
            if chunk.kind == b"fcTL":
                frames.append(_Frame(chunk.read(self._stream) or b""))
            elif chunk.kind in (b"IDAT", b"fdAT") and frames:
                frames[-1].data.append(chunk)
        return frames

    def _read_animation(self, to_srgb: ToSrgb | None, embedded: Embedded, notes: list[str]) -> Decoded:
        from quantize.read.animation import Patch, compose

        if len(self._frames) < self.header.frames:
            raise TruncatedError
        durations = []

        def patches() -> Iterator[Patch]:
            for frame in self._frames:
                width, height, left, top, delay, unit, disposal, blends = struct.unpack(
                    ">4xIIIIHHBB", frame.control
                )
                if left + width > self.header.width or top + height > self.header.height:
                    raise InputError("a frame lies outside the image")
                durations.append(1000 * delay / (unit or 100))
                pixels = self._read_image(frame.data, width, height, to_srgb)
                yield Patch(pixels, left, top, blends, ("keep", "clear", "restore")[disposal])

        pixels = compose(self.header, patches())
        return Decoded(pixels, embedded, notes, tuple(durations), int.from_bytes(self._payload(b"acTL")[4:]))

    def _read_image(self, data: list[PngChunk], width: int, height: int, to_srgb: ToSrgb | None) -> Bytes:
        pixels = np.empty((height, width, 4), np.uint8)
        if self._depth == 16:
            self._read_deep(data, pixels, to_srgb)
        elif self._type in (GREY, INDEXED):
            indices = np.empty((height, width), np.uint8)
            self._inflate(data, indices, "P", "P" if self._depth == 8 else f"P;{self._depth}")
            samples.look_up(self._table(to_srgb), indices, pixels)
        elif self._type == RGB:
            self._read_true_color(data, pixels, "RGB")
            if key := self._key():
                word = int.from_bytes(bytes([*key, 255]), "little")
                for rows in samples.strips(pixels):
                    strip = words(pixels[rows])
                    strip *= strip != word
            samples.finish(pixels, to_srgb, has_alpha=bool(key and to_srgb))
        else:
            self._read_true_color(data, pixels, "RGBA" if self._type == RGBA else "LA")
            samples.finish(pixels, to_srgb, has_alpha=True)
        return pixels

    def _read_true_color(self, data: list[PngChunk], pixels: Bytes, layout: str) -> None:
        """The commonest kinds go through libdeflate and our own unfilter, at twice Pillow's speed."""
        height, length = len(pixels), 1 + pixels.shape[1] * len(layout)
        if layout != "LA" and not self._interlaced and height * length <= MOST_INFLATED_AT_ONCE:
            # Pillow has the last word on what libdeflate refuses: it tolerates junk after the last row.
            with suppress(deflate.DeflateError):
                rows = self._inflate_whole(data, height * length, pixels)
                if len(rows) == height * length and _core.unfilter(rows.reshape(height, length), pixels):
                    return
        self._inflate(data, pixels, "RGB" if layout == "RGB" else "RGBA", layout)

    def _inflate_whole(self, data: list[PngChunk], size: int, pixels: Bytes) -> Bytes:
        """Inflating cannot be shared, but meanwhile another thread can take the page faults of `pixels`."""

        def inflate_rows() -> Bytes:
            return np.frombuffer(deflate.zlib_decompress(self._joined(data), size), np.uint8)

        def touch_pages() -> Bytes:
            pixels.reshape(-1)[::PAGE_SIZE] = 0
            return pixels

        if size < LEAST_TOUCHED_AHEAD:
            return inflate_rows()
        return parallel_map(call, [inflate_rows, touch_pages], threads=2)[0]

    def _joined(self, data: list[PngChunk]) -> memoryview:
        # NumPy asks for huge pages, so a large file takes far fewer page faults.
        packed, filled = np.empty(sum(size for *_, size in data), np.uint8).data, 0
        for piece in self._pieces(data):
            packed[filled : filled + len(piece)] = piece
            filled += len(piece)
        return packed[:filled]

    def _read_deep(self, data: list[PngChunk], pixels: Bytes, to_srgb: ToSrgb | None) -> None:
        """Read all 16 bits: colour keys compare them, and linear samples need them in the shadows."""
        key, channels = self._key(), 3 if self._type == RGB else 4
        if self._type == GREY:
            stored = np.empty((*pixels.shape[:2], 1), ">u2")
            self._inflate(data, stored, "I;16B", "I;16B")
        elif self._type == GREY_ALPHA:
            stored = pixels.view(">u2")
            self._inflate(data, pixels, "RGBA", "RGBA")
        else:
            # Pillow keeps one byte of a colour sample, so each byte takes a pass.
            mode = "RGB" if self._type == RGB else "RGBA"
            stored = np.empty_like(pixels)
            self._inflate(data, pixels, mode, f"{mode};16B")
            self._inflate(data, stored, mode, f"{mode};16L")
        for rows in samples.strips(pixels):
            strip = stored[rows]
            if self._type in (RGB, RGBA):
                strip = (pixels[rows].astype(np.uint16) << 8 | strip)[..., :channels]
            pixels[rows] = samples.to_rgba(strip, to_srgb, key)

    def _key(self) -> list[int] | None:
        data, channels = self._payload(b"tRNS"), {GREY: 1, RGB: 3}.get(self._type)
        if channels is None or len(data) != 2 * channels:
            return None
        return [value % (1 << self._depth) for value in struct.unpack(f">{channels}H", data)]

    def _table(self, to_srgb: ToSrgb | None) -> Bytes:
        if self._type == INDEXED:
            if not (colors := self._payload(b"PLTE")):
                raise InputError("the PNG has no palette")
            return samples.color_table(colors, self._payload(b"tRNS"), to_srgb)
        greys = np.arange(0, 256, 255 // ((1 << self._depth) - 1), dtype=np.uint8).repeat(3)
        key = self._key()
        return samples.color_table(greys.tobytes(), samples.alphas_for_key(*key) if key else b"", to_srgb)

    def _inflate(self, data: list[PngChunk], out: Samples, mode: str, layout: str) -> None:
        from quantize.read.codec import run_decoder, view_as_image

        # The decoder reports success when the data ends between two rows. So the row that it writes last
        # is marked, and a mark that survives is tried with another value, in case it is the image's own.
        last_row = out[len(out) // 2 * 2 - 1 if self._interlaced else -1].view(np.uint8)
        for mark in (UNWRITTEN, UNWRITTEN ^ 0xFF):
            last_row[...] = mark
            pieces = self._pieces(data)
            run_decoder("zip", (layout, self._interlaced), pieces, view_as_image(out, mode))
            for _ in pieces:
                pass  # on to the last checksum
            if (last_row != mark).any():
                return
        raise TruncatedError

    def _pieces(self, chunks: list[PngChunk]) -> Iterator[bytes]:
        for kind, start, size in chunks:
            self._stream.seek(start)
            sequence_number = self._stream.read(4 if kind == b"fdAT" else 0)
            checksum = deflate.crc32(kind + sequence_number)
            for done in range(len(sequence_number), size, PIECE_SIZE):
                piece = self._stream.read(min(PIECE_SIZE, size - done))
                checksum = deflate.crc32(piece, checksum)
                yield piece
            if checksum != int.from_bytes(self._stream.read(4)):
                raise InputError("the pixel data is damaged")
