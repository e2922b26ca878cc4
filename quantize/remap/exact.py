"""Indices that change no pixel."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from quantize import _core
from quantize.arrays import Bytes, words
from quantize.color.histogram import count_colors
from quantize.model import Frame, IndexedFrame, Palette
from quantize.options.values import MAX_COLORS
from quantize.palette.order import in_table_order
from quantize.support.stream import with_previous


class TooManyColorsError(Exception):
    pass


def as_stored(frames: Iterable[Frame], table: Palette) -> Iterator[IndexedFrame]:
    for frame in frames:
        assert frame.indices is not None
        yield IndexedFrame(frame.indices, table, frame.duration)


def on_own_palettes(frames: Iterable[Frame]) -> Iterator[IndexedFrame]:
    """Give each frame a palette of the colours that it adds to the screen or else of all its own."""
    for before, (pixels, duration, _) in with_previous(frames):
        layers = [(pixels, False)]
        if before is not None:
            changed = words(pixels) != words(before.pixels)
            if (pixels[changed, 3] == 255).all():
                layers.insert(0, (pixels * changed[..., None], True))
        for layer, is_over in layers:
            if len(colors := count_colors(layer).colors) <= MAX_COLORS:
                palette = in_table_order(Palette.from_array(colors).colors, ())
                yield IndexedFrame(look_up(layer, palette), palette, duration, is_over)
                break
        else:
            raise TooManyColorsError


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
