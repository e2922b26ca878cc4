"""A caller's PIL image. Pillow drops details as it loads, so the file behind it is read where that can be."""

from __future__ import annotations

import os
import pickle
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from io import BytesIO
from itertools import dropwhile
from typing import IO
from zlib import compress, decompress

from PIL import Image, ImageSequence

from quantize.errors import ArgumentError
from quantize.metadata import exif
from quantize.metadata.containers import walk_png
from quantize.read.base import Decoded, Header, Reader, Request, read_whole
from quantize.read.identify import identify, open_reader
from quantize.read.pillow import PillowReader, color_tags, embedded, read_frame, storage

# MPO, TIFF and HEIF also claim to be animated, when they hold previews or pages.
ANIMATED = ("PNG", "GIF", "WEBP", "AVIF")


def open_image(image: object, stack: ExitStack) -> Reader:
    if not isinstance(image, Image.Image):
        raise ArgumentError(f"an image is a path, bytes, a PIL image or an array, not {type(image).__name__}")
    stream = getattr(image, "fp", None)
    if stream is None and (image.format == "GIF" or (image.format == "PNG" and _count(image) > 1)):
        with _put_back(image):  # even counting a GIF's frames is a seek
            if _count(image) > 1:
                image.seek((image.tell() + 1) % _count(image))  # takes the file up again
                stream = _copy(image.fp)  # type: ignore[attr-defined]
    if stream is None:
        return _LoadedAnimation(image) if _count(image) > 1 else _LoadedStill(image)
    if image.format not in ANIMATED and (image.format != "TIFF" or image.tell()):
        return PillowReader(image)
    stack.callback(stream.seek, stream.tell())
    return open_reader(stream, identify(stream))


def _count(image: Image.Image) -> int:
    return getattr(image, "n_frames", 1) if image.format in ANIMATED else 1


class _LoadedStill(PillowReader):
    def read(self, request: Request) -> Decoded:
        decoded = super().read(request)
        if self.image.format == "PNG" and decoded.embedded.orientation != 1 and self._has_late_exif():
            decoded.embedded.orientation = 1
        return decoded

    def _has_late_exif(self) -> bool:
        """Whether the EXIF stands after the pixels. `info` has it either way, so the file is read."""
        name, block = getattr(self.image, "filename", ""), exif.bare(self.image.info.get("exif", b""))
        if not os.path.isfile(name):
            return False
        with suppress(OSError), open(name, "rb") as file:
            late = dropwhile(lambda chunk: chunk.kind != b"IDAT", walk_png(file))
            return any(exif.bare(c.read(file) or b"") == block for c in late if c.kind == b"eXIf")
        return False


class _LoadedAnimation:
    """A WebP or AVIF whose file Pillow has let go. Its frames are copied, and kept compressed."""

    def __init__(self, image: Image.Image) -> None:
        self._image, self.header = image, Header(None, *image.size, _count(image))

    def read(self, request: Request) -> Decoded:
        with _put_back(image := self._image):
            packed = [compress(pickle.dumps(frame.copy()), 1) for frame in ImageSequence.Iterator(image)]
        return Decoded(
            lambda to_srgb: (read_frame(pickle.loads(decompress(frame)), to_srgb, []) for frame in packed),
            color_tags(image),
            embedded(image),
            storage=storage(image),
            plays=image.info.get("loop", 0),
        )


@contextmanager
def _put_back(image: Image.Image) -> Iterator[None]:
    """Restore an image afterwards, since seeking its other frames discards what the caller drew on it."""
    position, state = image.tell(), deepcopy(image.__getstate__())
    try:
        yield
    finally:
        image.seek(_count(image) - 1)  # Pillow rewinds an APNG rightly only from its end
        image.load()
        image.seek(position)
        image.load()
        image.__setstate__(state)


def _copy(stream: IO[bytes]) -> IO[bytes]:
    position, copy = stream.tell(), BytesIO(read_whole(stream))
    stream.seek(position)
    return copy
