"""From frame to frame. A pixel that is as it was keeps its index, so that nothing shimmers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Literal

import numpy as np

from quantize.arrays import Bytes, Mask, words
from quantize.model import Box, Frame, IndexedFrame, Patch
from quantize.remap.dither import Remapper
from quantize.remap.lzw import Screen
from quantize.remap.rate_aware import RateAwareRemapper
from quantize.remap.strips import Held
from quantize.support.stream import with_next

# How a format compresses: by deflate, by LZW, or in a way of its own that profits from deflate's repeats.
CostModel = Literal["deflate", "lzw", "repeats"]


def remap_frames(frames: Iterable[Frame], remapper: Remapper, pinned: Held | None) -> Iterator[IndexedFrame]:
    """Choose indices without regard to their cost. `pinned` gives those that the first frame must have."""
    memory = _Memory(pinned)
    for pixels, duration, _ in frames:
        indices = memory.note(pixels, remapper.remap(pixels, memory.unchanged(pixels)))
        yield IndexedFrame(indices, remapper.palette, duration)


def remap_frames_for(
    cost_model: CostModel, frames: Iterable[Frame], lossy: RateAwareRemapper, pinned: Held | None
) -> Iterator[IndexedFrame]:
    """Choose indices for the least error plus bits."""
    return _REMAPPERS[cost_model](frames, lossy, pinned)


class _Memory:
    """The last frame, and the indices that it got."""

    def __init__(self, pinned: Held | None) -> None:
        self._pinned = pinned
        self.pixels: Bytes | None = None
        self.indices = np.empty((0, 0), np.uint8)

    def unchanged(self, pixels: Bytes) -> Held | None:
        if self.pixels is None:
            return self._pinned
        return np.where(words(pixels) == words(self.pixels), self.indices, np.int16(-1))

    def settled(self, pixels: Bytes, remapper: Remapper) -> Held | None:
        """The indices that are known before a frame is compressed."""
        return self._pinned if self.pixels is None else remapper.hold_flat(pixels, self.unchanged(pixels))

    def note(self, pixels: Bytes, indices: Bytes) -> Bytes:
        self.pixels, self.indices = pixels, indices
        return indices


def _for_repeats(
    frames: Iterable[Frame], lossy: RateAwareRemapper, pinned: Held | None
) -> Iterator[IndexedFrame]:
    memory = _Memory(pinned)
    for pixels, duration, _ in frames:
        indices = memory.note(pixels, lossy.for_deflate(pixels, memory.unchanged(pixels))[0])
        yield IndexedFrame(indices, lossy.remapper.palette, duration)


def _for_deflate(
    frames: Iterable[Frame], lossy: RateAwareRemapper, pinned: Held | None
) -> Iterator[IndexedFrame]:
    memory = _Memory(pinned)
    for pixels, duration, _ in frames:
        held = memory.settled(pixels, lossy.remapper)
        if memory.pixels is None or held is None:
            indices, data = lossy.for_deflate(pixels, held)
            patch = Patch(Box(0, 0, *indices.shape), data)
        else:
            indices, patch = _deflate_changes(pixels, held, held != memory.indices, lossy)
        yield IndexedFrame(memory.note(pixels, indices), lossy.remapper.palette, duration, patch=patch)


def _deflate_changes(
    pixels: Bytes, held: Held, changed: Mask, lossy: RateAwareRemapper
) -> tuple[Bytes, Patch]:
    """Store the box that changed, in place of what was there or over it, whichever is smaller."""
    box, palette, shown = Box.around(changed), lossy.remapper.palette, held.astype(np.uint8)
    pixels, held, changed = pixels[box.area], held[box.area], changed[box.area]
    shown[box.area], data = lossy.for_deflate(pixels, held)
    if palette.clear_index is not None and not changed.all() and (pixels[changed, 3] == 255).all():
        overlay, over_data = lossy.for_deflate(pixels, np.where(changed, held, np.int16(palette.clear_index)))
        if len(over_data) < len(data) and (palette.array[overlay[changed], 3] == 255).all():
            shown[box.area][changed] = overlay[changed]
            return shown, Patch(box, over_data, is_over=True)
    return shown, Patch(box, data)


def _for_lzw(
    frames: Iterable[Frame], lossy: RateAwareRemapper, pinned: Held | None
) -> Iterator[IndexedFrame]:
    memory, screen, palette = _Memory(pinned), Screen(), lossy.remapper.palette
    for (pixels, duration, _), following in with_next(frames):
        held = memory.settled(pixels, lossy.remapper)
        # With no clear entry, every pixel is painted.
        after = None if following is None or palette.clear_index is None else following.pixels
        plan = screen.plan(pixels, after, held, palette)
        indices = np.empty(pixels.shape[:2], np.uint8) if held is None else held.astype(np.uint8)
        indices[plan.box.area], data = lossy.for_lzw(pixels[plan.box.area], plan.held)
        patch = Patch(plan.box, data, is_erased=plan.is_erased)
        if following is not None:
            screen.paint(palette.paint(indices), patch)
        yield IndexedFrame(memory.note(pixels, indices), palette, duration, patch=patch)


_REMAPPERS: dict[
    CostModel, Callable[[Iterable[Frame], RateAwareRemapper, Held | None], Iterator[IndexedFrame]]
] = {
    "deflate": _for_deflate,
    "lzw": _for_lzw,
    "repeats": _for_repeats,
}
