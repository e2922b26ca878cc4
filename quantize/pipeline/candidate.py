"""A file that could be the result."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from math import inf

from quantize.arrays import Bytes, Mask
from quantize.metrics.film_meter import FilmMeter
from quantize.metrics.scorer import PERFECT, Scores
from quantize.model import IndexedFrame, Palette, play
from quantize.pipeline.prepare import PreparedImage
from quantize.support.stream import Stream


@dataclass(frozen=True, eq=False)
class Candidate:
    data: bytes
    palette: Palette  # empty if no one palette holds its colours
    frames: Iterable[IndexedFrame] | None  # None likewise
    is_exact: bool  # it shows every pixel of the prepared picture as it is
    scores: Scores | None = None  # if they were needed
    least_gain: float = 0  # the share of an original's bytes that it must save to be worth the change
    flaw: str | None = None  # what it gets wrong that its score does not show
    meter: FilmMeter | None = None  # of a quantized animation
    overall: Palette | None = None  # if its palettes change, the one that would have served all frames
    frame_count: int | None = None  # in the file, if that is known without reading it
    notes: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return len(self.data)

    @property
    def grade(self) -> float:
        return self.scores.grade if self.scores else -inf

    def shown(self, image: PreparedImage) -> Stream[Bytes]:
        if self.is_exact or (frames := self.frames) is None:
            return image.picture.pixels
        return Stream(lambda: (frame.pixels for frame in play(frames)), len(image.picture.frames))

    def rows(self, image: PreparedImage, rows: Mask) -> Iterable[Bytes]:
        """Yield some rows of each frame as shown, without painting the others."""
        if self.is_exact or self.frames is None:
            return (pixels[rows] for pixels in image.picture.pixels)
        parts = (frame._replace(indices=frame.indices[rows]) for frame in self.frames)
        return (frame.pixels for frame in play(parts))


class Original:
    """The input's own file, without the metadata that the policy drops. It is read only if it is wanted."""

    def __init__(self, read: Callable[[], bytes], size_on_disk: int) -> None:
        self._read, self.size_on_disk = read, size_on_disk

    @cached_property
    def candidate(self) -> Candidate:
        return Candidate(self._read(), Palette(()), None, is_exact=True, scores=PERFECT)
