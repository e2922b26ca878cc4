"""Whole frames from the patches that GIF, APNG and WebP store, as browsers play them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from quantize.model import Bytes, Frame
from quantize.read.base import Header, Patch


def compose(header: Header, patches: Sequence[Patch], read: Callable[[Patch], Bytes]) -> Iterator[Frame]:
    """The canvas starts clear, and patches are cut off at its edge."""
    if len(patches) == 1 and patches[0].box == (0, 0, header.height, header.width):
        yield Frame(read(patches[0]))
        return
    canvas = np.zeros((header.height, header.width, 4), np.uint8)
    for patch in patches:
        under, shown = canvas[patch.box.area], canvas.copy()
        pixels = read(patch)[: under.shape[0], : under.shape[1]]
        shown[patch.box.area] = _blend(under, pixels) if patch.blends and pixels.size else pixels
        if patch.afterwards != "restore":
            under[...] = shown[patch.box.area] if patch.afterwards == "keep" else 0
        yield Frame(shown, patch.duration)


def _blend(under: Bytes, pixels: Bytes) -> Bytes:
    from PIL import Image

    return np.asarray(Image.alpha_composite(Image.fromarray(under), Image.fromarray(pixels)))
