"""From any source to the Picture that a colour-managed viewer shows of it."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO
from itertools import islice, takewhile
from math import inf
from typing import IO, TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from quantize.arrays import words
from quantize.errors import InputError, QuantizeError
from quantize.metadata.containers import TruncatedError
from quantize.model import VIDEO, Box, Frame, Picture
from quantize.options.settings import UNEDITED, Editing
from quantize.options.values import HASTY_DURATION, MAX_COLORS, MOST_FPS, MOST_HASTY, MetadataPolicy
from quantize.read.base import MOST_FRAMES, Decoded, Header, Reader, Request
from quantize.read.color import Conversion, OutsideSrgbError
from quantize.read.concatenated import split_images
from quantize.read.crop import box_within, cropped
from quantize.read.hidden import HiddenColors
from quantize.read.identify import identify, open_reader
from quantize.read.orientation import SIDEWAYS, upright
from quantize.read.resize import Framing, framing, resized
from quantize.read.samples import ToSrgb
from quantize.read.sequence import join
from quantize.read.spooled import SpooledFrames
from quantize.read.timeline import retimed
from quantize.support.scratch import Scratch
from quantize.support.stream import Progress, Stream
from quantize.updates import PatchedFrames, Update

if TYPE_CHECKING:
    from PIL import Image

__all__ = [
    "IMAGE_SUFFIXES",
    "Header",
    "OneSource",
    "Source",
    "TiffPage",
    "decode",
    "is_sequence",
    "probe",
    "tiff_pages",
]


@dataclass(frozen=True)
class TiffPage:
    """One page of a TIFF that has several."""

    file: str | Scratch
    directory: int
    title: str  # such as "page 2 of 3"


OneSource: TypeAlias = "str | os.PathLike[str] | bytes | Image.Image | NDArray[Any]"
# A list is the frames of an animation. So are several images in what a pipe held.
Source: TypeAlias = "OneSource | list[Any] | tuple[OneSource, ...] | SpooledFrames | Scratch | TiffPage"
_File: TypeAlias = "str | os.PathLike[str] | bytes | memoryview | Scratch"

# What a search of a folder picks up. A file's own bytes, not its name, say how it is read.
IMAGE_SUFFIXES = frozenset(
    {
        *(".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".gif", ".webp", ".tif", ".tiff", ".bmp"),
        *(".avif", ".heic", ".heif", ".hif", ".jp2", ".j2k", ".qoi", ".tga", ".pcx"),
        *(".pbm", ".pgm", ".ppm", ".pnm"),
    }
)


def decode(
    source: Source,
    *,
    max_pixels: int,
    metadata: MetadataPolicy = "default",
    at_least: int | None = None,
    keeps_gamut: Callable[[str | None], bool] = lambda format: False,
    editing: Editing = UNEDITED,
    crop: Callable[[Picture, Box], Picture] = cropped,
    resize: Callable[[Picture, Framing], Picture] = resized,
    most_fps: Callable[[str | None], float] = lambda format: MOST_FPS,
    threads: int = 1,
    progress: Progress | None = None,
) -> Picture:
    """Read `source`, which is never modified.

    With `at_least`, a JPEG may be decoded at a smaller scale that leaves that many pixels.
    If `keeps_gamut` is true of the source's format, a picture that sRGB cannot hold stays in its own space.
    `most_fps` is the rate that the output can show, also by the source's format.
    An InputError gives the cause and not the file's name.
    """
    request = Request(
        max_pixels, None if editing.changes_size else at_least, editing, most_fps(VIDEO), threads
    )

    def at_size(picture: Picture) -> Picture:
        if editing.crop:
            box, notes = box_within(editing.crop, picture.width, picture.height)
            picture = replace(crop(picture, box), notes=picture.notes + notes)
        to = framing(picture.width, picture.height, editing.bounds, editing.covers)
        request.check(Header(None, to.width, to.height, len(picture.frames)))
        return resize(picture, to._replace(filter=editing.filter))

    def still(source: Source) -> Picture:
        return at_size(_read(source, Request(max_pixels), metadata, lambda format: False))

    if (parts := _parts(source)) is not None:
        picture = join(parts, still, request, _size(source))
    elif (picture := _read(source, request, metadata, keeps_gamut)).source_format != VIDEO:
        picture = at_size(retimed(picture, editing, most_fps(picture.source_format)))
    if picture.is_animated and editing.longest_pause < inf:
        from quantize.read.pauses import with_short_pauses

        picture = replace(picture, frames=picture.frames.watched(progress)).held()
        shortest, progress = 1000 / most_fps(picture.source_format), None
        picture = with_short_pauses(picture, editing.longest_pause, editing.hold, shortest)
    if picture.is_animated:
        if editing.plays not in (None, picture.plays):
            picture = replace(picture, plays=editing.plays or 0, is_retimed=True)
        picture = replace(picture, frames=picture.frames.watched(progress))
    return picture.held()


def is_sequence(source: Source) -> bool:
    """Whether it is several images, which are the frames of one animation."""
    return _parts(source) is not None


def _parts(source: Source) -> Sequence[Any] | None:
    """Return the images of a source that holds several, or else None."""
    if isinstance(source, list | tuple | SpooledFrames):
        return source
    if isinstance(source, np.ndarray) and source.ndim == 4:
        return list(source)
    if isinstance(source, Scratch):  # what a pipe held
        with source.open() as stream, explained(format := identify(stream)):
            places = list(islice(split_images(stream, format), MOST_FRAMES + 1))
        return _Pieces(source, places) if len(places) > 1 else None
    return None


class _Pieces(Sequence[bytes]):
    def __init__(self, whole: Scratch, places: list[slice]) -> None:
        self._whole, self._places = whole, places

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, number: Any) -> Any:
        return self._whole[self._places[number]]


def _size(source: Source) -> int | None:
    """Return the bytes of the files that a source stands for, or None for pixels from memory."""
    if isinstance(source, list | tuple | SpooledFrames):
        sizes = list(takewhile(bool, map(_size, source)))
        return sum(filter(None, sizes)) if len(sizes) == len(source) else None
    if isinstance(source, str | os.PathLike):
        return os.path.getsize(source) if os.path.isfile(source) else None
    return len(source) if isinstance(source, bytes | Scratch) else None


def _read(
    source: Source, request: Request, metadata: MetadataPolicy, keeps_gamut: Callable[[str | None], bool]
) -> Picture:
    with _opened(source) as (reader, size):
        request.check(reader.header)
        if not reader.header.width * reader.header.height:
            raise InputError("the image has no pixels")
        decoded = reader.read(request)
        format = None if size is None else reader.header.format
        picture = _in_best_space(reader.header, decoded, keeps_gamut(format))
        return replace(
            picture,
            metadata=decoded.embedded.carried(metadata),
            source_format=format,
            source_bytes=size,
            notes=tuple(dict.fromkeys([*decoded.notes, *decoded.embedded.notes(metadata)])),
        )


def _in_best_space(header: Header, decoded: Decoded, keeps_gamut: bool) -> Picture:
    """Return the picture in sRGB or, if `keeps_gamut` and sRGB would clip it, in its own space."""
    if (space := decoded.tags.space(decoded.notes)) is None:
        return _picture(header, decoded, None)
    from quantize.read.matrix_space import MatrixSpace

    own = space if keeps_gamut and isinstance(space, MatrixSpace) and not space.is_hdr else None
    conversion = Conversion(space, refuses_to_clip=own is not None)
    with suppress(OutsideSrgbError):
        picture = _picture(header, decoded, conversion, converts_now=space.may_clip)
        if conversion.is_clipped:
            decoded.notes.append("colours outside sRGB were clipped")
        storage = replace(picture.storage, is_clipped=conversion.is_clipped, is_hdr=space.is_hdr)
        return replace(picture, storage=storage)
    assert own
    gamut, recode = own.as_gamut(decoded.storage.depth)
    return replace(_picture(header, decoded, recode), gamut=gamut)


def _picture(header: Header, decoded: Decoded, to_srgb: ToSrgb | None, converts_now: bool = False) -> Picture:
    """Return the upright picture. With `converts_now`, even a long animation goes through `to_srgb` once."""
    format, width, height, count = header
    turn, table = decoded.embedded.orientation, decoded.table and decoded.table.palette(to_srgb)
    is_cleared = format == VIDEO or table is not None  # by its reader
    hidden = HiddenColors(keeps_pixels=count == 1 and to_srgb is None)

    def frames() -> Iterator[Frame]:
        with explained(format):
            for pixels, duration, indices in decoded.frames(to_srgb):
                duration = 0 if count == 1 else _as_played(duration)
                pixels = upright(words(pixels), turn)[..., None].view(np.uint8)
                pixels = pixels if is_cleared else hidden.cleared(pixels)
                yield Frame(pixels, duration, None if indices is None else upright(indices, turn))

    def updates() -> Iterator[Update]:
        with explained(format):
            for update in decoded.updates() if decoded.updates else ():
                yield update._replace(duration=_as_played(update.duration))

    is_patched = decoded.updates and turn == 1 and to_srgb is None
    stream = PatchedFrames(frames, Stream(updates, count)) if is_patched else Stream(frames, count)
    size = (height, width) if turn in SIDEWAYS else (width, height)
    storage = replace(decoded.storage, table=table, is_converted=to_srgb is not None)
    picture = Picture(stream, *size, decoded.plays if count > 1 else 0, storage=storage)
    # A video tells of its progress as it is read, and anything else may need the file that is open now.
    picture = picture if format == VIDEO and not converts_now else picture.held()
    picture = picture if is_cleared else hidden.noted(picture)
    if converts_now or (table is not None and len(table) < MAX_COLORS and not picture.is_long):
        highest = max(0 if frame.indices is None else frame.indices.max() for frame in picture.frames)
        if table is not None and highest >= len(table):  # viewers show black there, which is no entry
            return picture.changed(lambda pixels: pixels)
    return picture


def _as_played(duration: float) -> float:
    return HASTY_DURATION if duration <= MOST_HASTY else duration


def probe(source: Source) -> Header:
    """Return the format and size without decoding any pixels. A video counts as one frame."""
    if parts := _parts(source):
        return probe(parts[0])._replace(frames=len(parts))
    with _opened(source) as (reader, _):
        return reader.header


def tiff_pages(file: str | Scratch) -> list[TiffPage]:
    """Return the pages of a TIFF that has several, and none for any other image."""
    with explained(None), ExitStack() as stack:
        if identify(stream := _open_stream(file, stack)) != "tiff":
            return []
        from quantize.read.tiff import page_directories

        with explained("tiff"):
            found = page_directories(stream)
    pages = [TiffPage(file, each, f"page {number} of {len(found)}") for number, each in enumerate(found, 1)]
    return pages if len(pages) > 1 else []


@contextmanager
def _opened(source: Source) -> Iterator[tuple[Reader, int | None]]:
    """Yield a reader and the file's size."""
    with explained(None), ExitStack() as stack:
        if isinstance(source, np.ndarray):
            from quantize.read.array import ArrayReader

            yield ArrayReader(source), None
        elif isinstance(source, TiffPage):
            from quantize.read.tiff import TiffReader

            with explained("tiff"):
                page = TiffReader(_open_stream(source.file, stack), source.directory, source.title)
                yield page, page.stored_bytes
        elif isinstance(source, str | os.PathLike | bytes | bytearray | memoryview | Scratch):
            stream = _open_stream(source, stack)
            size, format = stream.seek(0, os.SEEK_END), identify(stream)
            with explained(format):
                if len(list(islice(split_images(stream, format), 2))) > 1:
                    raise InputError(f"it holds several {format.upper()} images; give each a file of its own")
                yield _open_video(source, stream) if format == VIDEO else open_reader(stream, format), size
        else:
            from quantize.read.opened import open_image

            yield open_image(source, stack), None


@contextmanager
def explained(format: str | None) -> Iterator[None]:
    """Turn whatever a decoder raises into an InputError."""
    try:
        yield
    except QuantizeError:
        raise
    except MemoryError:
        raise InputError("there is not enough memory to decode it") from None
    except Exception as error:  # a damaged file makes Pillow and its plugins raise nearly any type
        if isinstance(error, OSError) and error.strerror and error.errno != errno.EINVAL:
            raise InputError(error.strerror.lower()) from error
        detail = " ".join(str(error).split())
        if "truncated" in detail.lower() or detail.lower() == "not enough image data":
            raise TruncatedError from error
        cause = f"damaged or unsupported {format.upper()} data" if format else "the image cannot be read"
        raise InputError(f"{cause} ({detail or type(error).__name__})") from error


def _open_video(source: _File, stream: IO[bytes]) -> Reader:
    """Return a reader that opens the video again for each pass."""
    from quantize.read.video import VideoReader

    if isinstance(stream, BytesIO):
        return VideoReader(partial(BytesIO, stream.getvalue()))
    return VideoReader(source.open if isinstance(source, Scratch) else lambda: open(stream.name, "rb"))


def _open_stream(source: _File, stack: ExitStack) -> IO[bytes]:
    if isinstance(source, Scratch):
        return stack.enter_context(source.open())
    if isinstance(source, bytes | bytearray | memoryview):
        return BytesIO(source)
    file = stack.enter_context(open(source, "rb"))  # noqa: SIM115
    return file if file.seekable() else BytesIO(file.read())
