"""An animation as the boxes that change, so that work on it need not follow the size of its canvas."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from quantize.arrays import Bytes, words
from quantize.model import Box, Frame
from quantize.support.stream import Progress, Stream, with_previous


class Update(NamedTuple):
    """The part of a frame outside which it equals the frame before. The first is the whole canvas."""

    box: Box
    pixels: Bytes
    duration: float


class PatchedFrames(Stream[Frame]):
    """Frames whose file knows their updates. Editing them gives a plain stream, which does not."""

    def __init__(self, make: Callable[[], Iterable[Frame]], updates: Stream[Update]) -> None:
        super().__init__(make, len(updates))
        self.updates = updates

    def watched(self, progress: Progress | None) -> PatchedFrames:
        return PatchedFrames(super().watched(progress).__iter__, self.updates.watched(progress))


def updates_of(frames: Iterable[Frame]) -> Iterable[Update]:
    return frames.updates if isinstance(frames, PatchedFrames) else _compared(frames)


def _compared(frames: Iterable[Frame]) -> Iterator[Update]:
    for before, (pixels, duration, _) in with_previous(frames):
        box = Box.around(words(pixels) != words(before.pixels)) if before else Box.of(pixels)
        yield Update(box, pixels[box.area], duration)
