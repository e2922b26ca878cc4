"""Measuring an animation while it is made, so that its source need not be read again."""

from __future__ import annotations

import numpy as np

from quantize import _core
from quantize.arrays import Bytes, words
from quantize.color.spaces import to_vectors
from quantize.metrics.scorer import Scorer, Scores, estimate
from quantize.metrics.squared_error import decibels
from quantize.model import IndexedFrame, Palette, Picture
from quantize.options.values import Space
from quantize.updates import Update

KEPT_FRAMES, KEPT_PIXELS = 12, 1 << 21
JUDGED_FRAMES, JUDGED_PIXELS = 6, 1 << 23
WCSS_SAMPLE = 1 << 13  # pixels of each kept frame


class FilmMeter:
    """Sees each frame beside its source, and keeps the pairs that show at a few evenly spaced times."""

    def __init__(self, picture: Picture, duration: float, guides_search: bool) -> None:
        """With `guides_search`, its scores pick the default file, so it keeps more frames of a large film."""
        self._picture, self._error, self._count = picture, 0.0, 0
        size = picture.width * picture.height
        kept = min(
            max(KEPT_PIXELS // size, 2, min(JUDGED_PIXELS // size, JUDGED_FRAMES) * guides_search),
            KEPT_FRAMES,
        )
        self._time, self._period = 0.0, duration / min(kept, len(picture.frames))
        self._sources: list[Bytes] = []
        self._copies: list[Bytes] = []
        self._palette, self._bytes, self._first_bytes = Palette(()), 0, 0
        self._source, self._screen = np.zeros((2, picture.height, picture.width, 4), np.uint8)
        self._screen_error = 0.0
        self._last: IndexedFrame | None = None
        self.colors = np.empty(0, np.uint32)  # the entries of all palettes

    def see(self, update: Update, frame: IndexedFrame) -> None:
        """Add the next frame, with the update that it was made from."""
        area = frame.changed_box(self._last).joined(update.box).area
        is_whole = self._screen[area].size == self._screen.size
        self._screen_error = 0 if is_whole else self._screen_error - self._error_in(area)
        if frame.is_over and self._last:
            shown, palette = np.ascontiguousarray(self._screen[area]), frame.palette
            _core.paint_layer(frame.indices[area].copy(), palette.array, palette.clear_index or 0, shown)
        else:
            shown = frame.palette.paint(frame.indices[area])
        self._source[update.box.area], self._screen[area], self._last = update.pixels, shown, frame
        self._screen_error += self._error_in(area)
        self._error += self._screen_error
        if frame.palette != self._palette:
            self._palette, entries = frame.palette, np.sort(words(frame.palette.array))
            places = np.searchsorted(self.colors, entries)
            is_new = places == np.searchsorted(self.colors, entries, side="right")
            self.colors = np.insert(self.colors, places[is_new], entries[is_new])
        self._time += frame.duration
        while (len(self._sources) + 0.5) * self._period < self._time:
            self._sources.append(self._source.copy())
            self._copies.append(self._screen.copy())
        self._bytes += len(frame.patch.data) if frame.patch else 0
        self._first_bytes = self._first_bytes if self._count else self._bytes
        self._count += 1

    def _error_in(self, area: tuple[slice, slice]) -> float:
        source, last = np.ascontiguousarray(self._source[area]), self._last
        if not last or last.is_over:  # then both are opaque
            return _core.squared_difference(source, np.ascontiguousarray(self._screen[area]))
        return _core.squared_error(source.reshape(-1, 4), last.indices[area].ravel(), last.palette.array)

    @property
    def psnr(self) -> float | None:
        return decibels(self._error, self._picture.area)

    def wcss(self, space: Space) -> float:
        """Estimate the sum over all opaque pixels of the squared distance to the colour shown."""
        step = max(1, self._picture.width * self._picture.height // WCSS_SAMPLE) | 1
        sources, copies = (
            to_vectors(
                np.vstack([each.reshape(-1, 4)[::step] for each in frames]), space, False, self._picture.gamut
            )
            for frames in (self._sources, self._copies)
        )
        return float(np.square(sources - copies).sum() / len(sources) * self._picture.area)

    def scores(self, threads: int) -> Scores:
        """Score the kept frames."""
        return (
            Scorer(self._sources, self._picture.gamut, threads)
            .scores(self._copies)
            ._replace(is_estimate=len(self._copies) < self._count)
        )

    def estimate(self, threads: int) -> Scores:
        """Estimate the scores from the kept frames."""
        scores = estimate(zip(self._sources, self._copies, strict=True), self._picture.gamut, threads)
        return scores._replace(is_estimate=scores.is_estimate or len(self._copies) < self._count)

    @property
    def first_share(self) -> float:
        """The first frame's share of the bytes, as far as the frames came with their compression."""
        return self._first_bytes / max(self._bytes, 1)
