"""One page of a TIFF, through tifffile."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, SAMPLEFORMAT, TiffFile, TiffFileError, TiffPage

from quantize.arrays import Bytes
from quantize.errors import InputError
from quantize.metadata.containers import TruncatedError
from quantize.metadata.jpeg_segments import area
from quantize.metadata.tiff_tags import tiff_metadata
from quantize.model import Frame, Storage
from quantize.read import samples
from quantize.read.base import Decoded, Header, Request, read_whole
from quantize.read.codecs import imagecodecs
from quantize.read.color import ColorTags
from quantize.read.samples import Model, Samples, Table, ToSrgb

# Each photometric interpretation's model, and how many samples hold the colour.
MODELS: dict[int, tuple[Model, int]] = {
    **dict.fromkeys((PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK), ("grey", 1)),
    **dict.fromkeys((PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB), ("rgb", 3)),
    PHOTOMETRIC.PALETTE: ("rgb", 1),
    PHOTOMETRIC.SEPARATED: ("cmyk", 4),
}
BY_LIBTIFF = (COMPRESSION.OJPEG, COMPRESSION.THUNDERSCAN)
# The list is closed, since other codecs unpack to whatever size their own data declares.
COMPRESSIONS = (
    *(COMPRESSION.NONE, COMPRESSION.LZW, COMPRESSION.PACKBITS, COMPRESSION.LZMA, COMPRESSION.ZSTD),
    *(COMPRESSION.DEFLATE, COMPRESSION.ADOBE_DEFLATE, COMPRESSION.JPEG, *BY_LIBTIFF),
    *(COMPRESSION.CCITTRLE, COMPRESSION.CCITTFAX3, COMPRESSION.CCITTFAX4),
)
MOST_OVERHANG, SPARE_BYTES = 4, 64 << 20  # tiles reach past the image's edge
MOST_SAMPLES = 8  # a pixel: colour, alpha and a few masks
READ_AT_ONCE, MOST_PADDING = 1 << 22, 16  # bytes


def single_page_end(stream: IO[bytes]) -> int:
    """Return where a TIFF of one page ends, or else 0. Its directory, values and pixels come in any order."""
    with suppress(TiffFileError, IndexError):  # the reader says what is wrong
        file = _opened(stream)
        page, layout = file.pages.first, file.tiff
        stream.seek(page.offset + layout.tagnosize + len(page.tags) * layout.tagsize)
        if any(stream.read(layout.offsetsize)):  # a link to the next page
            return 0
        ends = [stream.tell()]
        ends += (tag.valueoffset + tag.valuebytecount for tag in page.tags)
        end = max(ends + _segment_ends(page))
        stream.seek(end)
        padding = stream.read(MOST_PADDING)
        return int(end + len(padding) - len(padding.lstrip(b"\0")))
    return 0


def page_directories(stream: IO[bytes]) -> list[int]:
    """Return the number of each page's directory. The others hold previews."""
    file = _opened(stream)
    directories = list(_page_directories(file))
    # tifffile ends quietly at a link that leads past the end of the file.
    stream.seek(file.pages.next_page_offset or 0)
    link = int.from_bytes(stream.read(file.tiff.offsetsize), "little" if file.byteorder == "<" else "big")
    if link >= file.filehandle.size:
        raise TruncatedError
    return directories


def _opened(stream: IO[bytes]) -> TiffFile:
    stream.seek(0)
    return TiffFile(stream, name="", is_lsm=False, is_ndpi=False, is_scanimage=False)


def _segment_ends(page: TiffPage) -> list[int]:
    return [start + size for start, size in zip(page.dataoffsets, page.databytecounts, strict=False)]


def _page_directories(file: TiffFile) -> Iterator[int]:
    seen = set()
    for number in range(file.filehandle.size):
        try:
            page = file.pages.get(number, cache=False)
        except IndexError:
            return
        if page.offset in seen:
            return
        seen.add(page.offset)
        if not (number and isinstance(page, TiffPage) and page.is_reduced):
            yield number


class TiffReader:
    def __init__(self, stream: IO[bytes], directory: int = 0, title: str | None = None) -> None:
        """Open one page. Without a `title` it stands for the whole file, and any others get a note."""
        self._stream, self._directory, self._title = stream, directory, title
        self._notes = [title] if title else []
        try:
            self._file = _opened(stream)
            self._page = page = self._file.pages.get(directory).aspage()
        except (TiffFileError, IndexError):
            raise TruncatedError from None
        ends = _segment_ends(page)
        if not ends or len(ends) < math.prod(page.chunked) or max(ends) > self._file.filehandle.size:
            raise TruncatedError
        if page.is_reduced and page.subifds:
            raise InputError("the first page is only a preview, as in a camera's raw file; develop it first")
        self.header = Header("tiff", page.imagewidth, page.imagelength)
        self.stored_bytes = sum(page.databytecounts)

    def read(self, request: Request) -> Decoded:
        page = self._page
        model, colors = MODELS.get(page.photometric, ("rgb", MOST_SAMPLES + 1))
        is_known = page.dtype is not None and page.dtype.kind in "buif" and page.imagedepth == 1
        is_odd_lab = page.photometric == PHOTOMETRIC.CIELAB and page.bitspersample != 8
        if not is_known or is_odd_lab or not colors <= page.samplesperpixel <= MOST_SAMPLES:
            kind = f"{page.samplesperpixel} x {page.bitspersample} bits a pixel"
            raise InputError(f"this kind of TIFF ({kind}) is not read; save it as RGB")
        self._check_segments()
        if not self._title and (pages := self._count_pages()) > 1:
            self._notes.append(f"first of {pages} pages")
        profile = None if page.photometric == PHOTOMETRIC.CIELAB else page.iccprofile
        storage = Storage(
            "indexed" if page.photometric == PHOTOMETRIC.PALETTE else "grey" if model == "grey" else "color",
            int(np.max(page.bitspersample)),
            is_lossy=page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG),
        )
        tags, embedded = ColorTags(model, profile=profile), tiff_metadata(page)
        return Decoded(self._frames, tags, embedded, self._notes, storage=storage, table=self._table())

    def _check_segments(self) -> None:
        """Refuse tiles or strips that would cost far more than the image."""
        page, file = self._page, self._file.filehandle
        if page.compression not in COMPRESSIONS:
            name = getattr(page.compression, "name", page.compression)
            raise InputError(f"this TIFF's compression ({name}) is not read; save it with LZW or deflate")
        unpacked = math.prod(page.chunks) * math.prod(page.chunked) * np.dtype(page.dtype).itemsize
        if max(unpacked, sum(page.databytecounts)) > MOST_OVERHANG * page.nbytes + SPARE_BYTES:
            raise InputError(
                f"too large: the TIFF's tiles take over {MOST_OVERHANG} times the bytes of its "
                f"{page.imagewidth}x{page.imagelength} image, plus {SPARE_BYTES >> 20} MiB"
            )
        if page.compression == COMPRESSION.JPEG:  # each declares a size of its own
            for start, length in zip(page.dataoffsets, page.databytecounts, strict=False):
                file.seek(start)
                if area(file.read(length)) > MOST_OVERHANG * math.prod(page.chunks):
                    raise InputError("too large: a JPEG inside the TIFF is far larger than its tile")

    def _table(self) -> Table | None:
        page = self._page
        if page.samplesperpixel > 1 or page.bitspersample > 8 or page.sampleformat != SAMPLEFORMAT.UINT:
            return None
        if page.compression in BY_LIBTIFF:
            return None
        if page.photometric == PHOTOMETRIC.PALETTE:
            return Table(self._colormap().tobytes())
        greys = Table.of_greys(page.bitspersample)
        return Table(greys.colors[::-1]) if page.photometric == PHOTOMETRIC.MINISWHITE else greys

    def _count_pages(self) -> int:
        pages = 0
        with suppress(Exception):  # the first page is whole
            for _ in _page_directories(self._file):
                pages += 1
        return pages

    def _frames(self, to_srgb: ToSrgb | None) -> Iterator[Frame]:
        page, colors = self._page, MODELS[self._page.photometric][1]
        pixels = np.empty((page.imagelength, page.imagewidth, 4), np.uint8)
        if table := self._table():
            yield table.paint(self._samples(None)[..., 0], to_srgb)
            return
        stored = self._samples(pixels)
        colors = 3 if page.compression in BY_LIBTIFF else colors
        extra = (*page.extrasamples, EXTRASAMPLE.UNASSALPHA)[0] if stored.shape[2] > colors else None
        bits = 8 if page.compression in BY_LIBTIFF else page.bitspersample
        if stored.dtype.kind == "u" and bits <= 16:
            black, white = 0.0, float((1 << bits) - 1)
        else:
            black, white = samples.guess_range(stored[..., :colors], self._notes)
        opaque = 1 if stored.dtype.kind == "f" and stored[..., -1].max() <= 1 else white
        if page.photometric == PHOTOMETRIC.MINISWHITE and page.compression not in BY_LIBTIFF:
            black, white = white, black
        for rows in samples.strips(pixels):
            color, alpha = self._color(stored[rows, :, :colors], black, white), None
            if extra in (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA):
                alpha = samples.deepen(stored[rows, :, colors], 0, opaque)
                if extra == EXTRASAMPLE.ASSOCALPHA:
                    color = samples.deepen(samples.widen(color) / np.maximum(alpha, 1)[..., None], 0, 1)
            pixels[rows] = samples.to_rgba(color, to_srgb, alpha, is_ink=colors == 4)
        yield Frame(pixels)

    def _samples(self, pixels: Bytes | None) -> Samples:
        """Return (height, width, samples), which may lie in the memory of `pixels`."""
        page = self._page
        is_luma = page.photometric == PHOTOMETRIC.YCBCR
        if page.compression in BY_LIBTIFF or (
            is_luma and (page.compression != COMPRESSION.JPEG or page.shaped[0] > 1)
        ):
            return self._by_libtiff()
        planes, _, height, width, count = page.shaped
        out = None
        if pixels is not None and planes == 1 and page.nbytes <= pixels.nbytes:
            out = samples.tail(pixels, page.shaped, np.dtype(page.dtype))
        stored = page.asarray(out=out, squeeze=False, maxworkers=1, buffersize=READ_AT_ONCE)
        stored = np.moveaxis(stored, 0, -1).reshape(height, width, planes * count)
        return stored.view(np.uint8) if stored.dtype == bool else stored

    def _by_libtiff(self) -> Samples:
        """Return the RGB of the old kinds that tifffile leaves out, without the flips that libtiff makes."""
        pixels = imagecodecs.tiff_decode(read_whole(self._stream), self._directory, asrgb=True)
        turn = (self._page.tags.valueof("Orientation", 1) - 1) % 4
        pixels = pixels[:: -1 if turn > 1 else 1, :: -1 if turn in (1, 2) else 1]
        return pixels[..., :3]

    def _color(self, stored: Samples, black: float, white: float) -> Samples:
        """Return grey, RGB or CMYK of 8 or 16 bits."""
        if self._page.photometric == PHOTOMETRIC.PALETTE and stored.shape[2] == 1:
            return self._colormap()[stored[..., 0]]
        if self._page.photometric == PHOTOMETRIC.CIELAB:
            from PIL import Image

            return np.asarray(Image.frombytes("LAB", stored.shape[1::-1], stored.tobytes()).convert("RGB"))
        is_plain = stored.dtype == np.uint8 and (black, white) == (0, 255)
        return stored if is_plain else samples.deepen(stored, black, white)

    def _colormap(self) -> Bytes:
        """Return the table in 8 bits. It is stored in 16, of which some writers fill only the lower 8."""
        entries = np.asarray(self._page.colormap).T
        return np.asarray(entries >> 8 if entries.max() > 255 else entries, np.uint8)
