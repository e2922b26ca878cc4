"""Remapping frames one by one: a still, or an animation that needs no dither. film.py takes the others."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal

from quantize.model import Box, Frame, IndexedFrame, Patch
from quantize.remap.dither import Remapper
from quantize.remap.rate_aware import RateAwareRemapper
from quantize.remap.strips import Held

# How a format compresses: by deflate, by LZW, or in a way of its own that profits from deflate's repeats.
CostModel = Literal["deflate", "lzw", "repeats"]


def remap_frames(frames: Iterable[Frame], remapper: Remapper, held: Held | None) -> Iterator[IndexedFrame]:
    """Choose indices without regard to their cost."""
    for pixels, duration, _ in frames:
        yield IndexedFrame(remapper.remap(pixels, held), remapper.palette, duration)


def remap_frames_for(
    cost_model: CostModel, frames: Iterable[Frame], lossy: RateAwareRemapper, held: Held | None
) -> Iterator[IndexedFrame]:
    """Choose indices for the least error plus bits."""
    for pixels, duration, _ in frames:
        indices, data = (lossy.for_lzw if cost_model == "lzw" else lossy.for_deflate)(pixels, held)
        patch = None if cost_model == "repeats" else Patch(Box.of(indices), data)
        yield IndexedFrame(indices, lossy.remapper.palette, duration, patch=patch)
