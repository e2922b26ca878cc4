"""Finding the rectangle of a frame that a file must store."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantize.arrays import LEAST_VISIBLE, Bytes, Mask, words
from quantize.model import Box, Palette
from quantize.support.stream import with_next
from quantize.updates import Update

WEBP_GRID = 2  # its frames start on even rows and columns


class TimedUpdate(NamedTuple):
    box: Box
    pixels: Bytes
    duration: float
    lifetimes: NDArray[np.float32]  # for each pixel, the frames that it will last; 0 where it is as it was


class Change(NamedTuple):
    box: Box
    stored: Mask  # the pixels of the box that the screen does not show already
    is_erased: bool = False  # before the next frame, in which some of its pixels turn clear


class Layout(NamedTuple):
    """One way to store a change, in a format whose patches can replace a box or lie over it."""

    box: Box
    values: Bytes  # pixels or indices
    is_over: bool = False


def changes(
    updates: Iterable[TimedUpdate], grid: int = 1, erases: bool = False
) -> Iterator[tuple[Change, TimedUpdate]]:
    """Yield what a file must store of each update, and the update in that box.

    `erases` is for GIF, where a pixel turns clear only if the frame before erases its whole box.
    """
    canvas: Bytes = np.empty(0, np.uint8)
    erased = None
    for update, following in with_next(updates):
        if is_first := not canvas.size:
            canvas = np.empty(update.pixels.shape, np.uint8)
        canvas[update.box.area] = update.pixels
        vanishing = _vanishing(canvas, following) if erases and following else None
        outer = _on_grid(update.box, grid).joined(erased).joined(vanishing)
        lifetimes = update.lifetimes
        if outer != update.box:
            lifetimes = np.zeros((outer.height, outer.width), np.float32)
            lifetimes[update.box.within(outer)] = update.lifetimes
        stored = lifetimes > 0
        if erased:
            stored[erased.within(outer)] = True
        if erases and not is_first:
            stored &= words(canvas[outer.area]) >= LEAST_VISIBLE
        box = _on_grid(Box.around(stored).moved(outer.top, outer.left), grid)
        if vanishing:
            box = vanishing.joined(box if stored.any() else None)
        inner, erased = box.within(outer), box if vanishing else None
        part = TimedUpdate(box, canvas[box.area].copy(), update.duration, lifetimes[inner].copy())
        yield Change(box, stored[inner], bool(vanishing)), part


def as_they_are(updates: Iterable[Update]) -> Iterator[TimedUpdate]:
    """Mark the pixels of each update that differ from the frame before."""
    canvas = np.empty(0, np.uint8)
    for box, pixels, duration in updates:
        if canvas.size:
            changed, canvas[box.area] = words(pixels) != words(canvas[box.area]), pixels
        else:
            changed, canvas = np.ones(pixels.shape[:2], bool), pixels.copy()
        yield TimedUpdate(box, pixels, duration, changed.astype(np.float32))


def _vanishing(canvas: Bytes, update: TimedUpdate) -> Box | None:
    """Return the box around the pixels that an update turns clear."""
    box = update.box
    turns = (words(canvas[box.area]) >= LEAST_VISIBLE) & (words(update.pixels) < LEAST_VISIBLE)
    return Box.around(turns).moved(box.top, box.left) if turns.any() else None


def _on_grid(box: Box, grid: int) -> Box:
    return box.joined(box.moved(-(box.top % grid), -(box.left % grid)))


def layouts(before: Bytes | None, now: Bytes, palette: Palette | None = None, grid: int = 1) -> list[Layout]:
    """Return the ways to store a frame of pixels, or of indices into `palette`. The first replaces."""
    if before is None:
        return [Layout(Box.of(now), now)]
    differs = now != before if palette else words(now) != words(before)
    changed = differs[(box := _on_grid(Box.around(differs), grid)).area]
    whole, clear = np.ascontiguousarray(now[box.area]), palette.clear_index if palette else 0
    alphas = palette.array[whole[changed], 3] if palette else whole[changed, 3]
    if clear is None or changed.all() or (alphas < 255).any():
        return [Layout(box, whole)]
    over = np.where(changed, whole, np.uint8(clear)) if palette else whole * changed[..., None]
    return [Layout(box, whole), Layout(box, over, is_over=True)]
