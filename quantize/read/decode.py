"""From any source to the Picture that a colour-managed viewer shows of it."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from io import BytesIO
from typing import IO, TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from quantize.errors import InputError, QuantizeError
from quantize.metadata.containers import TruncatedError
from quantize.model import Bytes, Frame, Picture, words
from quantize.options import MetadataPolicy
from quantize.read.base import Header, Reader, Request
from quantize.read.identify import identify, open_reader
from quantize.stream import Stream

if TYPE_CHECKING:
    from PIL import Image

__all__ = ["IMAGE_SUFFIXES", "Header", "Source", "decode", "probe"]

Source: TypeAlias = "str | os.PathLike[str] | bytes | Image.Image | NDArray[Any]"

# What a search of a folder picks up. A file's own bytes, not its name, say how it is read.
IMAGE_SUFFIXES = frozenset(
    {
        *(".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".gif", ".webp", ".tif", ".tiff", ".bmp"),
        *(".avif", ".heic", ".heif", ".hif", ".jp2", ".j2k", ".qoi", ".tga", ".pcx"),
        *(".pbm", ".pgm", ".ppm", ".pnm"),
    }
)

TURN_BAND = 64  # stored rows turned at a time, so that both sides of the copy stay in the cache


def decode(
    source: Source, *, max_pixels: int, metadata: MetadataPolicy = "default", at_least: int | None = None
) -> Picture:
    """Read `source`, which is never modified.

    With `at_least`, a JPEG may be decoded at a smaller scale that leaves that many pixels.
    An InputError gives the cause and not the file's name.
    """
    with _opened(source) as (reader, size):
        request = Request(max_pixels, at_least)
        request.check(reader.header)
        if not reader.header.width * reader.header.height:
            raise InputError("the image has no pixels")
        decoded = reader.read(request)
        format, width, height, count = reader.header
        orientation, to_srgb = decoded.embedded.orientation, decoded.tags.converter(decoded.notes)

        def frames() -> Iterator[Frame]:
            with _explained(format):
                for frame in decoded.frames(to_srgb):
                    yield Frame(_upright(frame.pixels, orientation), frame.duration if count > 1 else 0)

        picture = Picture(
            Stream(frames, count),
            *((height, width) if orientation > 4 else (width, height)),
            plays=decoded.plays if count > 1 else 0,
            metadata=decoded.embedded.carried(metadata),
            source_format=None if size is None else format,
            source_bytes=size,
        ).held()
        return replace(
            picture, notes=tuple(dict.fromkeys([*decoded.notes, *decoded.embedded.notes(metadata)]))
        )


def probe(source: Source) -> Header:
    """Return the format and size without decoding any pixels."""
    with _opened(source) as (reader, _):
        return reader.header


@contextmanager
def _opened(source: Source) -> Iterator[tuple[Reader, int | None]]:
    """Yield a reader and the file's size."""
    with _explained(None), ExitStack() as stack:
        if isinstance(source, np.ndarray):
            from quantize.read.array import ArrayReader

            yield ArrayReader(source), None
        elif isinstance(source, str | os.PathLike | bytes | bytearray | memoryview):
            stream = _open_stream(source, stack)
            size, format = stream.seek(0, os.SEEK_END), identify(stream)
            with _explained(format):
                yield open_reader(stream, format), size
        else:
            from quantize.read.opened import open_image

            yield open_image(source, stack), None


@contextmanager
def _explained(format: str | None) -> Iterator[None]:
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
        if "truncated" in detail.lower() or detail == "not enough image data":
            raise TruncatedError from error
        cause = f"damaged or unsupported {format.upper()} data" if format else "the image cannot be read"
        raise InputError(f"{cause} ({detail or type(error).__name__})") from error


def _open_stream(source: str | os.PathLike[str] | bytes, stack: ExitStack) -> IO[bytes]:
    if isinstance(source, bytes | bytearray | memoryview):
        return BytesIO(source)
    file = stack.enter_context(open(source, "rb"))  # noqa: SIM115
    return file if file.seekable() else BytesIO(file.read())


def _upright(pixels: Bytes, orientation: int) -> Bytes:
    """Apply an EXIF orientation to (height, width, 4) pixels."""
    if orientation == 1:
        return pixels
    height, width, _ = pixels.shape
    is_sideways = orientation > 4
    turned = np.empty((width, height, 4) if is_sideways else pixels.shape, np.uint8)
    across, down = -1 if orientation in (2, 3, 6, 7) else 1, -1 if orientation in (3, 4, 7, 8) else 1
    as_stored = words(turned)[::down, ::across]
    if is_sideways:
        as_stored = as_stored.T
    for top in range(0, height, TURN_BAND):
        as_stored[top : top + TURN_BAND] = words(pixels)[top : top + TURN_BAND]
    return turned
