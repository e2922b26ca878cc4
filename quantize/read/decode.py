"""From any source to the Picture that a colour-managed viewer shows of it."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BytesIO
from typing import IO, TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from quantize.errors import ArgumentError, InputError, QuantizeError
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
        is_animated = len(decoded.pixels) > 1
        pixels = _upright(decoded.pixels, decoded.embedded.orientation)
        return Picture(
            Stream.of(map(Frame, pixels, decoded.durations if is_animated else (0,))),
            width=pixels.shape[2],
            height=pixels.shape[1],
            plays=decoded.plays if is_animated else 0,
            metadata=decoded.embedded.carried(metadata),
            source_format=None if size is None else reader.header.format,
            source_bytes=size,
            notes=tuple(dict.fromkeys([*decoded.notes, *decoded.embedded.notes(metadata)])),
        )


def probe(source: Source) -> Header:
    """Return the format and size without decoding any pixels."""
    with _opened(source) as (reader, _):
        return reader.header


@contextmanager
def _opened(source: Source) -> Iterator[tuple[Reader, int | None]]:
    """Yield a reader and the file's size, and turn whatever a decoder raises into an InputError."""
    format = None
    try:
        with ExitStack() as stack:
            if isinstance(source, np.ndarray):
                from quantize.read.array import ArrayReader

                yield ArrayReader(source), None
            elif isinstance(source, str | os.PathLike | bytes | bytearray | memoryview):
                stream = _open_stream(source, stack)
                size, format = stream.seek(0, os.SEEK_END), identify(stream)
                yield open_reader(stream, format), size
            else:
                yield _open_image(source, stack), None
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


def _open_image(image: object, stack: ExitStack) -> Reader:
    """Read the file behind `image` while it stands for that file; Pillow drops details as it loads."""
    from PIL import Image

    from quantize.read.pillow import PillowReader

    if not isinstance(image, Image.Image):
        raise ArgumentError(f"an image is a path, bytes, a PIL image or an array, not {type(image).__name__}")
    if image.format in ("PNG", "GIF") and getattr(image, "is_animated", False):
        stream = getattr(image, "_fp", None)
    elif image.format in ("PNG", "GIF", "TIFF", "AVIF") and getattr(image, "tile", None) and not image.tell():
        stream = getattr(image, "fp", None)
    else:
        stream = None
    if stream is None:
        return PillowReader(image)
    stack.callback(stream.seek, stream.tell())
    return open_reader(stream, identify(stream))


def _upright(pixels: Bytes, orientation: int) -> Bytes:
    """Apply an EXIF orientation to (frames, height, width, 4) pixels."""
    if orientation == 1:
        return pixels
    frames, height, width, _ = pixels.shape
    is_sideways = orientation > 4
    turned = np.empty((frames, width, height, 4) if is_sideways else pixels.shape, np.uint8)
    across, down = -1 if orientation in (2, 3, 6, 7) else 1, -1 if orientation in (3, 4, 7, 8) else 1
    as_stored = words(turned)[:, ::down, ::across]
    if is_sideways:
        as_stored = as_stored.swapaxes(1, 2)
    for top in range(0, height, TURN_BAND):
        as_stored[:, top : top + TURN_BAND] = words(pixels)[:, top : top + TURN_BAND]
    return turned
