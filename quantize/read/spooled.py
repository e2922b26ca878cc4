"""The frames that a generator gives, kept so that they can be read again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import deflate

from quantize.errors import ArgumentError
from quantize.read.base import MOST_FRAMES
from quantize.support.scratch import Scratch


class SpooledFrames(Sequence[Any]):
    """Keeps a copy of each frame as it comes, since a generator may draw the next one over it."""

    def __init__(self, frames: Iterable[object]) -> None:
        self._scratch = Scratch()
        self._places = [self._scratch.append(_packed(frame)) for frame in islice(frames, MOST_FRAMES + 1)]

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, number: Any) -> Any:
        import pickle

        return pickle.loads(deflate.gzip_decompress(self._scratch[self._places[number]]))


def _packed(frame: object) -> bytearray:
    import pickle

    from PIL import Image

    if isinstance(frame, Image.Image):  # the frame that it shows now; pickling drops a palette's alpha
        frame = frame.convert("RGBA") if frame.mode == "P" else frame.copy()
    try:
        return deflate.gzip_compress(pickle.dumps(frame), 1)
    except (TypeError, AttributeError, pickle.PicklingError):
        raise ArgumentError(f"a frame is an image, not {type(frame).__name__}") from None
