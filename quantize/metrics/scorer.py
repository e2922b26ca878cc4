"""SSIMULACRA2 for transparency and animations, and a grade that a plain background cannot flatter."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantize.arrays import Bytes, words
from quantize.color.alpha import pages_for
from quantize.metrics.ssimulacra2 import (
    SCALES,
    TILE,
    ErrorMap,
    Reference,
    Rows,
    count_scales,
    estimated_errors,
)
from quantize.model import Box, Gamut
from quantize.support.caching import cached_property

REGION_TILES = 4  # a side of the smallest region that counts as sizeable: 128 pixels
# A region may lose this many times what the target lets the whole lose, and these points more.
REGION_LOSS, REGION_POINTS = 1.25, 5
THIN = 32  # with a shorter side the metric drops the scales that see a wrong colour
QUICKLY_SCORED = 1 << 16  # pixels
LEAST_ESTIMATED = 78  # an estimate is off by a share of the points that are lost
MOST_HELD_PIXELS = 1 << 22  # of all frames, for their half of the work to be done only once


class Scores(NamedTuple):
    whole: float
    grade: float  # the highest target that the whole and every region meet
    is_estimate: bool = False


PERFECT = Scores(100.0, 100.0)


class Scorer:
    """Scores copies of a stream of frames.

    With alpha, a frame gets the lower of its scores on a dark and a light page. An animation gets the
    mean of its frames.
    """

    def __init__(self, frames: Iterable[Bytes], gamut: Gamut | None = None, threads: int = 1) -> None:
        self._frames, self._gamut, self._threads = frames, gamut, threads
        self._held: dict[tuple[int, Box], list[Reference]] = {}

    def score(self, copies: Iterable[Bytes]) -> float:
        return self.scores(copies).whole

    def scores(self, copies: Iterable[Rows]) -> Scores:
        wholes, regions, thin = [], [], []
        for number, (frame, copy) in enumerate(zip(self._frames, copies, strict=True)):
            maps = [each.errors(copy) for each in self._references(number, frame, Box.of(frame))]
            wholes.append(min(errors.score for errors in maps))
            regions.append(_worst_region(maps, wholes[-1]))
            thin.append(self._at_every_scale(frame, copy) if min(frame.shape[:2]) < THIN else 100)
        return Scores(_mean(wholes), min(_mean(wholes), _mean(thin), region_grade(_mean(regions))))

    def subject_score(self, copies: Iterable[Bytes]) -> float:
        """Return the score without the margins of one colour, or 100 if no frame has any."""
        if all(box.height * box.width == area for box, area in self._subjects):
            return 100
        frames = enumerate(zip(self._frames, copies, self._subjects, strict=True))
        return _mean(
            [
                min(each.errors(copy[box.area]).score for each in self._references(number, frame, box))
                for number, (frame, copy, (box, _)) in frames
            ]
        )

    @cached_property
    def _subjects(self) -> list[tuple[Box, int]]:
        """What each frame has within its margins, and its whole area."""
        return [(subject_box(frame), frame.size // 4) for frame in self._frames]

    def _at_every_scale(self, frame: Bytes, copy: Rows) -> float:
        return min(
            Reference(frame, page, self._gamut, self._threads, SCALES).errors(copy).score
            for page in pages_for(frame)
        )

    def _references(self, number: int, frame: Bytes, box: Box) -> list[Reference]:
        if (references := self._held.get((number, box))) is None:
            pixels = frame[box.area]
            # With fewer scales the metric weighs all anew, which a thin margin should not bring about.
            scales = count_scales(frame) if 2 * pixels.size > frame.size > pixels.size else 0
            references = [
                Reference(pixels, page, self._gamut, self._threads, scales) for page in pages_for(pixels)
            ]
            if (number + 1) * frame.size // 4 <= MOST_HELD_PIXELS:
                self._held[number, box] = references
        return references


def _mean(values: list[float]) -> float:
    return sum(values) / len(values)


def estimate(pairs: Iterable[tuple[Bytes, Rows]], gamut: Gamut | None, threads: int) -> Scores:
    """Return the scores of frames and their copies, to within 3 points, mostly in under half the time."""
    wholes, regions, is_estimate = [], [], False
    for frame, copy in pairs:
        if frame.size // 4 > QUICKLY_SCORED and min(frame.shape[:2]) >= 2 * TILE:
            found = [
                estimated_errors(frame, copy, page, gamut, threads, LEAST_ESTIMATED)
                for page in pages_for(frame)
            ]
            maps, is_estimate = [errors for errors, _ in found], is_estimate or any(each for _, each in found)
        else:
            maps = [Reference(frame, page, gamut, threads).errors(copy) for page in pages_for(frame)]
        wholes.append(min(errors.score for errors in maps))
        regions.append(_worst_region(maps, wholes[-1]))
    return Scores(_mean(wholes), min(_mean(wholes), region_grade(_mean(regions))), is_estimate)


def _worst_region(maps: list[ErrorMap], whole: float) -> float:
    is_one_region = max(maps[0].areas.shape) <= REGION_TILES
    return whole if is_one_region else min(errors.worst_region(REGION_TILES) for errors in maps)


def region_grade(score: float) -> float:
    """Return the highest target that allows a region to have this score."""
    return 100 - max(100 - score - REGION_POINTS, 0) / REGION_LOSS


def subject_box(frame: Bytes) -> Box:
    """Return what is left when margins of one colour are trimmed, each side by its own."""
    pixels = words(frame)
    top, bottom = _unlike_ends(pixels)
    left, right = _unlike_ends(pixels[top:bottom].T)
    return Box(top, left, bottom - top, right - left)


def _unlike_ends(rows: NDArray[np.uint32]) -> tuple[int, int]:
    """Return the span of the rows without those at each end that are all the colour of their corner."""

    def margin(rows: NDArray[np.uint32]) -> int:
        is_flat = (rows[0] == rows[0, 0]).all()
        return int((rows != rows[0, 0]).any(axis=1).argmax()) if is_flat else 0

    first, last = margin(rows), len(rows) - margin(rows[::-1])
    return (first, last) if first < last else (0, len(rows))
