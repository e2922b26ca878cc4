"""Finding the rectangle of a frame that a file must store."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from quantize.arrays import LEAST_VISIBLE, Bytes, Mask, words
from quantize.model import Box, Palette

WEBP_GRID = 2  # its frames start on even rows and columns


class Change(NamedTuple):
    box: Box
    stored: Mask  # the pixels of the box that the screen does not show already
    is_erased: bool = False  # before the next frame, in which some of its pixels turn clear


class Layout(NamedTuple):
    """One way to store a change, in a format whose patches can replace a box or lie over it."""

    box: Box
    values: Bytes  # pixels or indices
    is_over: bool = False


def change_of(changed: Mask, grid: int = 1) -> Change:
    """Return the least box around the `changed` pixels that starts on a multiple of `grid`."""
    top, left, height, width = Box.around(changed)
    box = Box(top - top % grid, left - left % grid, height + top % grid, width + left % grid)
    return Change(box, changed[box.area])


def erasing_change(changed: Mask, pixels: Bytes, following: Bytes, last: Change | None) -> Change:
    """Return the change for GIF, where a pixel turns clear only if the frame before erases its whole box."""
    is_visible = words(pixels) >= LEAST_VISIBLE
    stored = changed & is_visible if last else np.ones_like(changed)
    if last and last.is_erased:
        stored[last.box.area] = is_visible[last.box.area]
    vanishing = is_visible & (words(following) < LEAST_VISIBLE)
    box = Box.around(stored | vanishing)
    return Change(box, stored[box.area], bool(vanishing.any()))


def layouts(before: Bytes | None, now: Bytes, palette: Palette | None = None, grid: int = 1) -> list[Layout]:
    """Return the ways to store a frame of pixels, or of indices into `palette`. The first replaces."""
    if before is None:
        return [Layout(Box(0, 0, *now.shape[:2]), now)]
    box, changed, _ = change_of(now != before if palette else words(now) != words(before), grid)
    whole, clear = np.ascontiguousarray(now[box.area]), palette.clear_index if palette else 0
    alphas = palette.array[whole[changed], 3] if palette else whole[changed, 3]
    if clear is None or changed.all() or (alphas < 255).any():
        return [Layout(box, whole)]
    over = np.where(changed, whole, np.uint8(clear)) if palette else whole * changed[..., None]
    return [Layout(box, whole), Layout(box, over, is_over=True)]
