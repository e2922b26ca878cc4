"""SSIMULACRA2 for transparency and animations, and a grade that a plain background cannot flatter."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantize.arrays import Bytes, Mask, is_opaque, words
from quantize.color.alpha import PAGES
from quantize.metrics.ssimulacra2 import SCALES, TILE, Reference, count_scales
from quantize.model import Box, Gamut, Picture

REGION_TILES = 4  # a side of the smallest region that counts as sizeable: 128 pixels
# A region may lose this many times what the target lets the whole lose, and these points more.
REGION_LOSS, REGION_POINTS = 1.25, 5
THIN = 32  # with a shorter side the metric drops the scales that see a wrong colour
ROUGH_FRAMES, ROUGH_PIXELS = 5, 1 << 20
MOST_HELD_PIXELS = 1 << 22  # of all frames, for their half of the work to be done only once


class Scores(NamedTuple):
    whole: float
    grade: float  # the highest target that the whole, the subject and every region all meet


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
        return self.scores(copies, trims=False).whole

    def scores(self, copies: Iterable[Bytes], trims: bool = True) -> Scores:
        """Without `trims`, the subject is not scored by itself, and only regions can lower the grade."""
        wholes, subjects, regions = [], [], []
        for number, (frame, copy) in enumerate(zip(self._frames, copies, strict=True)):
            everything = Box(0, 0, *frame.shape[:2])
            maps = [each.errors(copy) for each in self._references(number, frame, everything)]
            wholes.append(score := min(errors.score for errors in maps))
            regions.append(min(errors.worst_region(REGION_TILES) for errors in maps))
            if trims and (box := subject_box(frame)) != everything:
                score = min(
                    each.errors(copy[box.area]).score for each in self._references(number, frame, box)
                )
            if min(frame.shape[:2]) < THIN:
                score = min(score, self._at_every_scale(frame, copy))
            subjects.append(score)
        by_region = 100 - max(100 - _mean(regions) - REGION_POINTS, 0) / REGION_LOSS
        return Scores(_mean(wholes), min(_mean(wholes), _mean(subjects), by_region))

    def _at_every_scale(self, frame: Bytes, copy: Bytes) -> float:
        return min(
            Reference(frame, page, self._gamut, self._threads, SCALES).errors(copy).score
            for page in _pages(frame)
        )

    def _references(self, number: int, frame: Bytes, box: Box) -> list[Reference]:
        if (references := self._held.get((number, box))) is None:
            pixels = frame[box.area]
            # With fewer scales the metric weighs all anew, which a thin margin should not bring about.
            scales = count_scales(frame) if 2 * pixels.size > frame.size > pixels.size else 0
            references = [
                Reference(pixels, page, self._gamut, self._threads, scales) for page in _pages(pixels)
            ]
            if (number + 1) * frame.size // 4 <= MOST_HELD_PIXELS:
                self._held[number, box] = references
        return references


def _pages(pixels: Bytes) -> tuple[int, ...]:
    return PAGES[:1] if is_opaque(pixels) else PAGES


def _mean(values: list[float]) -> float:
    return sum(values) / len(values)


def rough_scores(picture: Picture, copies: Callable[[Mask], Iterable[Bytes]], threads: int) -> Scores:
    """Score evenly spaced bands of evenly spaced frames. `copies` gives those rows of each frame."""
    frame_step = -(-len(picture.frames) // ROUGH_FRAMES)
    band_step = -(-picture.width * picture.height // ROUGH_PIXELS)
    bands = np.arange(picture.height) // (REGION_TILES * TILE)
    rows = bands % band_step == min(band_step, bands[-1]) // 2
    originals = [frame[rows] for frame in islice(picture.pixels, 0, None, frame_step)]
    return Scorer(originals, picture.gamut, threads).scores(islice(copies(rows), 0, None, frame_step))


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
