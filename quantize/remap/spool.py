"""Indexed frames, kept for another pass in about the space that they take in a file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import deflate
import numpy as np

from quantize.model import Bytes, IndexedFrame
from quantize.stream import with_previous


class Spool:
    """Holds the first frame as it is, and each later one as its compressed difference from the last."""

    def __init__(self) -> None:
        self._frames: list[IndexedFrame] = []

    def record(self, frames: Iterable[IndexedFrame]) -> Iterator[IndexedFrame]:
        """Pass the frames on, and keep them."""
        for before, frame in with_previous(frames):
            stored = frame.indices if before is None else _squeeze(frame.indices ^ before.indices)
            self._frames.append(frame._replace(indices=stored, patch=None))
            yield frame

    def __iter__(self) -> Iterator[IndexedFrame]:
        yield (first := self._frames[0])
        indices = first.indices
        for frame in self._frames[1:]:
            difference = np.frombuffer(deflate.deflate_decompress(frame.indices.data, indices.size), np.uint8)
            yield frame._replace(indices=(indices := indices ^ difference.reshape(indices.shape)))


def _squeeze(difference: Bytes) -> Bytes:
    return np.frombuffer(deflate.deflate_compress(difference.reshape(-1).data, 1), np.uint8)
