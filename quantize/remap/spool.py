"""Indexed frames, kept for another pass."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import deflate
import numpy as np

from quantize.model import Box, IndexedFrame, Palette
from quantize.support.scratch import Scratch
from quantize.support.stream import with_previous


class _Stored(NamedTuple):
    place: slice
    entries: int  # that follow the indices; none if the palette is that of the frame before
    duration: float
    box: Box  # of the indices that are stored
    is_over: bool


class Spool:
    """Holds the first frame as it is, and compresses the others into scratch space."""

    def __init__(self) -> None:
        self._first: list[IndexedFrame] = []
        self._rest: list[_Stored] = []
        self._scratch = Scratch()

    def record(self, frames: Iterable[IndexedFrame]) -> Iterator[IndexedFrame]:
        """Pass the frames on, and keep them."""
        for before, frame in with_previous(frames):
            if before is None:
                self._first.append(frame._replace(patch=None))
            else:
                area = (box := frame.changed_box(before)).area
                change = frame.indices[area] if frame.is_over else frame.indices[area] ^ before.indices[area]
                table = b"" if frame.palette == before.palette else frame.palette.array.tobytes()
                place = self._scratch.append(deflate.deflate_compress(change.tobytes() + table, 1))
                self._rest.append(_Stored(place, len(table) // 4, frame.duration, box, frame.is_over))
            yield frame

    def __iter__(self) -> Iterator[IndexedFrame]:
        yield (first := self._first[0])
        indices, palette = first.indices, first.palette
        for place, entries, duration, box, is_over in self._rest:
            height, width = box.height, box.width
            data = deflate.deflate_decompress(self._scratch[place], height * width + 4 * entries)
            change, table = np.split(np.frombuffer(data, np.uint8), [height * width])
            palette = Palette.from_array(table.reshape(-1, 4)) if entries else palette
            if is_over:
                indices = np.full_like(indices, palette.clear_index or 0)
                indices[box.area] = change.reshape(height, width)
            else:
                indices = indices.copy()
                indices[box.area] ^= change.reshape(height, width)
            yield IndexedFrame(indices, palette, duration, is_over)
