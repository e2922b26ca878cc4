"""The first page of a TIFF."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import partial
from typing import IO, cast

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from quantize.errors import InputError
from quantize.metadata.containers import TruncatedError, read_exactly
from quantize.metadata.embedded import Embedded
from quantize.model import Bytes
from quantize.read import samples
from quantize.read.base import Decoded, Header, Request
from quantize.read.color import ColorTags
from quantize.read.pillow import PillowReader
from quantize.read.samples import Model, Samples
from quantize.read.tiff_samples import (
    COMPRESSIONS,
    UNCOMPRESSED,
    StoredTiff,
    read_samples,
    segments,
)

BIG_II, BIG_MM = b"II+\0", b"MM\0+"  # BigTIFF in each byte order
WHITE_IS_ZERO = 0
# For each photometric interpretation that is plain samples, their model and how many hold the colour.
MODELS: dict[int, tuple[Model, int]] = {
    WHITE_IS_ZERO: ("grey", 1),
    1: ("grey", 1),
    2: ("rgb", 3),
    5: ("cmyk", 4),
}
PREMULTIPLIED, STRAIGHT = 1, 2  # kinds of extra sample
MOST_SAMPLES = 8  # a pixel: colour, alpha and a few masks
DESCRIPTIVE_TAGS = (
    *(Tag.Orientation, Tag.XResolution, Tag.YResolution, Tag.ResolutionUnit, Tag.Artist, Tag.Copyright),
    *(Tag.ImageDescription, Tag.Make, Tag.Model, Tag.Software, Tag.DateTime),
)


class _WholeReads:
    """Raises at the end of the file, where Pillow would warn and go on with half of the tags."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.read, self.seek, self.tell = partial(read_exactly, stream), stream.seek, stream.tell


class TiffReader:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, size = stream, stream.seek(0, os.SEEK_END)
        stream.seek(0)
        self._head = stream.read(16)
        self._tags = tags = self._directory()
        if not segments(tags) or max(map(sum, segments(tags))) > size:
            raise TruncatedError
        if _is_preview(tags) and Tag.SubIFDs in tags:
            raise InputError("the first page is only a preview, as in a camera's raw file; develop it first")
        self._bits, self._count = tags.get(Tag.BitsPerSample, (1,))[0], tags.get(Tag.SamplesPerPixel, 1)
        self._photometric: int = tags.get(Tag.PhotometricInterpretation, WHITE_IS_ZERO)
        self.header = Header("tiff", tags[Tag.ImageWidth], tags[Tag.ImageLength])

    def read(self, request: Request) -> Decoded:
        pages = self._count_pages()
        notes = [f"first of {pages} pages"] if pages > 1 else []
        if self._is_plain():
            pixels = self._convert(read_samples(self._stream, self._tags, request), notes)
        else:
            pixels = self._read_by_pillow(request, notes)
        return Decoded(pixels[None], self._embedded(), notes)

    def _is_plain(self) -> bool:
        """Whether to read the samples here. Pillow takes packed and coded ones, and the commonest kinds."""
        if self._photometric not in MODELS or self._count > MOST_SAMPLES:
            return False
        is_rgba = self._count == 4 and self._tags.get(Tag.ExtraSamples) == (STRAIGHT,)
        is_common = self._bits == 8 and (is_rgba or self._count == MODELS[self._photometric][1])
        return (
            (not is_common or self._head.startswith(BIG_MM))
            and set(self._tags.get(Tag.BitsPerSample, ())) in ({8}, {16}, {32}, {64})
            and self._tags.get(Tag.Compression, UNCOMPRESSED) in COMPRESSIONS
        )

    def _read_by_pillow(self, request: Request, notes: list[str]) -> Bytes:
        self._stream.seek(0)
        try:
            image = StoredTiff(self._stream)
        except SyntaxError:
            raise InputError(
                f"this kind of TIFF ({self._count} x {self._bits} bits a pixel) is not read; save it as RGB"
            ) from None
        if image.mode.startswith("I"):  # 12-bit grey
            return self._convert(np.asarray(image)[..., None], notes)
        decoded = PillowReader(image, "tiff").read(request)
        notes += decoded.notes
        return decoded.pixels.squeeze(0)

    def _convert(self, stored: Samples, notes: list[str]) -> Bytes:
        model, colors = MODELS[self._photometric]
        extra = self._tags.get(Tag.ExtraSamples, (STRAIGHT,))[0] if self._count > colors else None
        if stored.dtype.kind == "u" and self._bits <= 16:
            black, white = 0.0, float((1 << self._bits) - 1)
        else:
            black, white = samples.guess_range(stored[..., :colors], notes)
        opaque = 1 if stored.dtype.kind == "f" and stored[..., -1].max() <= 1 else white
        if self._photometric == WHITE_IS_ZERO:
            black, white = white, black
        to_srgb = ColorTags(profile=self._tags.get(Tag.InterColorProfile)).converter(model, notes)
        pixels = np.empty((*stored.shape[:2], 4), np.uint8)
        for rows in samples.strips(pixels):
            color = samples.deepen(stored[rows, :, :colors], black, white)
            if extra not in (PREMULTIPLIED, STRAIGHT):
                pixels[rows] = samples.to_rgba(color, to_srgb)
                continue
            alpha = samples.deepen(stored[rows, :, colors], 0, opaque)
            if extra == PREMULTIPLIED:
                color = samples.deepen(color / np.maximum(alpha, 1)[..., None], 0, 1)
            pixels[rows] = samples.to_rgba(color, to_srgb)
            pixels[rows, :, 3] = samples.narrow(alpha)
            samples.clear_hidden(pixels[rows])
        return pixels

    def _directory(self, offset: int | None = None, group: int | None = None) -> ImageFileDirectory_v2:
        # Pillow knows a BigTIFF only by the little-endian magic number.
        head = BIG_II + self._head[4:] if self._head.startswith((BIG_II, BIG_MM)) else self._head[:8]
        directory = ImageFileDirectory_v2(head, self._head[:2], group)
        self._stream.seek(offset or directory.next)
        directory.load(cast("IO[bytes]", _WholeReads(self._stream)))
        return directory

    def _count_pages(self) -> int:
        seen, pages, following = {self._tags.offset}, 1, self._tags.next
        with suppress(TruncatedError):  # the first page is whole
            while following and following not in seen:
                seen.add(following)
                pages += 1
                directory = self._directory(following)
                pages -= _is_preview(directory)
                following = directory.next
        return pages

    def _embedded(self) -> Embedded:
        """A TIFF's own tags are its EXIF. Those that describe the picture are gathered into a block."""
        block, found = Image.Exif(), Embedded()
        for tag in DESCRIPTIVE_TAGS:
            if (value := self._tags.get(tag)) is not None:
                block[tag] = value.encode("latin-1") if isinstance(value, str) else value
        found.add_exif(block.tobytes())
        with suppress(Exception):  # Pillow cannot write back every tag that it can read
            for group in (IFD.Exif, IFD.GPSInfo):
                if group in self._tags:
                    block[group] = dict(self._directory(self._tags[group], group))
                    block[group].pop(IFD.Interop, None)
            found.add_exif(block.tobytes())
        if isinstance(xmp := self._tags.get(Tag.XMLPacket), bytes):
            found.xmp = xmp
        return found


def _is_preview(tags: ImageFileDirectory_v2) -> bool:
    return bool(tags.get(Tag.NewSubfileType, 0) & 1)
