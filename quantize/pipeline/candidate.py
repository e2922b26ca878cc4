"""A file that could be the result."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from quantize.arrays import Bytes
from quantize.metrics.film_meter import FilmMeter
from quantize.metrics.scorer import PERFECT, QUICKLY_SCORED, Scorer, Scores, estimate
from quantize.metrics.ssimulacra2 import Rows
from quantize.model import IndexedFrame, Painted, Palette, play
from quantize.pipeline.prepare import PreparedImage
from quantize.support.caching import cached_property
from quantize.support.stream import Stream


@dataclass(frozen=True, eq=False)
class Encoding:
    """A file's bytes, and what they hold."""

    data: bytes
    palette: Palette  # empty if no one palette holds its colours
    frames: Iterable[IndexedFrame] | None  # None for the original, and for true colour
    is_exact: bool = False  # it shows every pixel of the prepared picture as it is
    is_packed: bool = False  # storing the same pixels again would not repay the time
    is_lossy_dither: bool = False  # of a still
    meter: FilmMeter | None = None  # of a quantized animation
    frame_count: int | None = None  # in the file, if that is known without reading it
    flaw: str | None = None  # what it gets wrong that its score does not show
    notes: tuple[str, ...] = ()
    pixels: Bytes | None = None  # of a still in true colour that is not exact

    def shown(self, image: PreparedImage) -> Stream[Bytes]:
        """Return the pixels that a viewer shows of each frame."""
        if self.pixels is not None:
            return Stream.of([self.pixels])
        if self.is_exact or (frames := self.frames) is None:
            return image.picture.pixels
        return Stream(lambda: (frame.pixels for frame in play(frames)), len(image.picture.frames))


class Candidate:
    """An encoding, which is packed and scored only when its size or its score is asked for.

    A search for a score needs the size of few files, and a search for a size needs the score of few.
    """

    def __init__(
        self,
        draft: Encoding,
        image: PreparedImage,
        scorer: Scorer | None = None,
        pack: Callable[[Encoding], Encoding] | None = None,
    ) -> None:
        """Without a `scorer`, an animation is scored by the frames that its meter kept."""
        self.draft, self._image, self._scorer, self._pack = draft, image, scorer, pack
        self._is_perfect = draft.is_exact and image.picture is image.reference

    @cached_property
    def encoding(self) -> Encoding:
        return self._pack(self.draft) if self._pack else self.draft

    @property
    def size(self) -> int:
        return len(self.encoding.data)

    @cached_property
    def scores(self) -> Scores:
        if self._is_perfect or not (self._scorer or self.draft.meter):
            return PERFECT
        if self._scorer:
            return self._scorer.scores(self._copies())
        assert self.draft.meter
        return self.draft.meter.scores(1)

    def quick_scores(self, threads: int) -> Scores:
        """Return the scores if they are known or cheap, and else an estimate."""
        draft, source = self.draft, self._image.reference
        if "scores" in vars(self) or self._is_perfect or source.area <= QUICKLY_SCORED:
            return self.scores
        if draft.meter:
            return draft.meter.estimate(threads)
        return estimate(zip(source.pixels, self._copies(), strict=True), source.gamut, threads)

    def _copies(self) -> Iterable[Rows]:
        """Return what the frames show. A still is painted a band at a time, as it is scored."""
        draft = self.draft
        if draft.frames is None or draft.is_exact or self._image.reference.is_animated:
            return draft.shown(self._image)
        return map(Painted, draft.frames)

    @cached_property
    def grade(self) -> float:
        """The highest `quality` that it meets, which the picture without its margins must meet too."""
        if self._is_perfect or not self._scorer:
            return self.scores.grade
        return min(self.scores.grade, self._scorer.subject_score(self.draft.shown(self._image)))
