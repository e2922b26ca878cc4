"""The part of a frame that must be stored, where a patch can replace a box or lie over it: APNG and WebP."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from quantize.arrays import Bytes, words
from quantize.model import Box, Frame, IndexedFrame, Patch


class Change(NamedTuple):
    box: Box
    whole: Bytes  # all that the box holds
    overlay: Bytes | None = None  # the same with unchanged pixels clear, if laying that over will do


def index_changes(before: IndexedFrame | None, frame: IndexedFrame) -> Change:
    """Compare two frames on one palette."""
    if before is None:
        return Change(Box(0, 0, *frame.indices.shape), frame.indices)
    changed = frame.indices != before.indices
    box, clear = Box.around(changed), frame.palette.clear_index
    indices, changed = frame.indices[box.area], changed[box.area]
    if clear is None or changed.all() or (frame.palette.array[indices[changed], 3] < 255).any():
        return Change(box, indices)
    return Change(box, indices, np.where(changed, indices, np.uint8(clear)))


def pixel_changes(before: Frame | None, frame: Frame, grid: int = 1) -> Change:
    """The box starts on a multiple of `grid`."""
    if before is None:
        return Change(Box(0, 0, *frame.pixels.shape[:2]), frame.pixels)
    changed = words(frame.pixels) != words(before.pixels)
    top, left, height, width = Box.around(changed)
    box = Box(top - top % grid, left - left % grid, height + top % grid, width + left % grid)
    pixels, changed = np.ascontiguousarray(frame.pixels[box.area]), changed[box.area]
    if changed.all() or (pixels[changed, 3] < 255).any():
        return Change(box, pixels)
    return Change(box, pixels, pixels * changed[..., None])


def smallest_patch(change: Change, compress: Callable[[Bytes], bytes]) -> Patch:
    patches = [Patch(change.box, compress(change.whole))]
    if change.overlay is not None:
        patches.append(Patch(change.box, compress(change.overlay), is_over=True))
    return min(patches, key=lambda patch: len(patch.data))
