"""Pillow's decoders, writing straight into NumPy arrays."""

from __future__ import annotations

from collections.abc import Iterable

from PIL import Image, _imaging

from quantize.errors import InputError
from quantize.metadata.containers import TruncatedError
from quantize.read.samples import Samples


def view_as_image(array: Samples, mode: str) -> Image.Image:
    """Return an image that shares the memory of a contiguous (height, width, ...) array."""
    # `Image.frombuffer` does this too, but copies RGB, which Pillow holds as four bytes a pixel.
    memory = _imaging.map_buffer(array, (array.shape[1], array.shape[0]), "raw", 0, (mode, 0, 1))
    return Image.Image()._new(memory)


def run_decoder(name: str, arguments: tuple[object, ...], data: Iterable[bytes], image: Image.Image) -> None:
    """Feed pieces of compressed data to a decoder until `image` is full."""
    decoder, waiting = Image._getdecoder(image.mode, name, arguments), b""
    try:
        decoder.setimage(image.im, (0, 0, *image.size))
        for piece in data:
            waiting += piece
            used, error = decoder.decode(waiting)
            if error < 0:
                raise InputError("the pixel data is damaged")
            if used < 0:
                return
            waiting = waiting[used:]
    finally:
        decoder.cleanup()
    raise TruncatedError
