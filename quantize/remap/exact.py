"""Indices that change no pixel."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from quantize import _core
from quantize.arrays import Bytes
from quantize.model import Frame, IndexedFrame, Palette
from quantize.options.values import MAX_COLORS


def as_stored(frames: Iterable[Frame], table: Palette) -> Iterator[IndexedFrame]:
    for frame in frames:
        assert frame.indices is not None
        yield IndexedFrame(frame.indices, table, frame.duration)


def used_colors(frames: Iterable[IndexedFrame]) -> Palette:
    """Return the entries that frames on one palette use."""
    used = np.zeros(MAX_COLORS, bool)
    for frame in frames:
        used[frame.indices] = True
    return Palette.from_array(frame.palette.array[used[: len(frame.palette)]])


def renumbered(frames: Iterable[IndexedFrame], palette: Palette) -> Iterator[IndexedFrame]:
    """Move frames to another palette, which has every colour that they use."""
    for frame in frames:
        if frame.palette != palette:
            numbers = look_up(frame.palette.array[None], palette)
            frame = IndexedFrame(translated(frame.indices, numbers), palette, frame.duration)
        yield frame


def translated(indices: Bytes, numbers: Bytes) -> Bytes:
    """Return `numbers[indices]`, several times as fast."""
    table = numbers.tobytes().ljust(MAX_COLORS, b"\0")
    return np.frombuffer(indices.tobytes().translate(table), np.uint8).reshape(indices.shape)


def look_up(pixels: Bytes, palette: Palette) -> Bytes:
    """Return the first entry that equals each pixel, or 0 if none does."""
    indices = np.empty(pixels.shape[:2], np.uint8)
    _core.look_up(pixels, palette.array, np.arange(len(palette), dtype=np.uint8), indices)
    return indices
