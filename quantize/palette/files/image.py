"""An image as a palette."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from PIL import Image

from quantize.arrays import Bytes, words
from quantize.errors import ArgumentError
from quantize.model import Palette
from quantize.options.values import MAX_CATALOGUE
from quantize.read.decode import decode
from quantize.support.parallel import spans

_CHUNK = 1 << 16  # pixels searched at a time, so that a photo is refused at its first rows


def read_image(source: bytes | Image.Image, max_pixels: int) -> Palette:
    """Return an indexed image's table in order, or another's colours in order of appearance."""
    picture = decode(source, max_pixels=max_pixels, metadata="none")
    table = picture.storage.table
    return table if table and picture.storage.model == "indexed" else _distinct_colors(picture.pixels)


def _distinct_colors(frames: Iterable[Bytes]) -> Palette:
    seen: dict[int, None] = {}
    for chunk in (words(frame).ravel()[part] for frame in frames for part in spans(frame.size // 4, _CHUNK)):
        values, first = np.unique(chunk, return_index=True)
        seen |= dict.fromkeys(values[np.argsort(first)].tolist())
        if len(seen) > MAX_CATALOGUE:
            raise ArgumentError(
                f"the image has more than {MAX_CATALOGUE} colours; "
                "take a palette from it first, with `quantize palette IMAGE -k 16 -o palette.gpl`"
            )
    return Palette.from_array(np.array(list(seen), np.uint32).view(np.uint8).reshape(-1, 4))
