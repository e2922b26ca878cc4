"""Taking away the colours under alpha 0, which no viewer shows, and remembering what they were."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from quantize.arrays import LEAST_VISIBLE, Bytes, words
from quantize.color.data.channels import hides_a_picture
from quantize.model import Hidden, Picture
from quantize.read.samples import STRIP_PIXELS, finish
from quantize.support.parallel import spans


class HiddenColors:
    """Clears the frames of one picture."""

    def __init__(self, keeps_pixels: bool) -> None:
        self._keeps_pixels, self._found = keeps_pixels, set[Hidden]()
        self._pixels: Bytes | None = None

    def cleared(self, pixels: Bytes) -> Bytes:
        """Return the pixels with (0, 0, 0, 0) wherever alpha is 0."""
        if not _hides_color(pixels):
            self._found.add("none")
            return pixels
        self._found.add("data" if hides_a_picture(pixels) else "color")
        self._pixels = pixels if self._keeps_pixels else None
        return finish(pixels.copy(), None, has_alpha=True)

    def noted(self, picture: Picture) -> Picture:
        """Return the picture with what was found in its storage. A long animation is judged by its start."""
        for _ in () if self._found else picture.frames:
            if self._found != {"data"}:
                break
        # An animation that fades in hides a picture too, but not in every frame.
        hidden: Hidden = min(self._found) if len(self._found) == 1 else "color"
        return replace(picture, storage=replace(picture.storage, hidden=hidden, pixels=self._pixels))


def _hides_color(pixels: Bytes) -> bool:
    every = words(pixels).ravel()
    strips = (every[part] for part in spans(len(every), STRIP_PIXELS))
    # Less 1, a word of 0 wraps round to the highest.
    return every.min() < LEAST_VISIBLE and any(
        (strip - np.uint32(1)).min() < LEAST_VISIBLE - 1 for strip in strips
    )
