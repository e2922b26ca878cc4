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

KEPT_FRAMES, KEPT_PIXELS = 12, 1 << 21
WCSS_SAMPLE = 1 << 13  # pixels of each kept frame


class FilmMeter:
    """Sees each frame beside its source, and keeps a few evenly spaced pairs."""

    def __init__(self, picture: Picture) -> None:
        self._picture, self._error, self._count = picture, 0.0, 0
        kept = min(max(KEPT_PIXELS // (picture.width * picture.height), 2), KEPT_FRAMES)
        self._step = -(-len(picture.frames) // kept)
        self._sources: list[Bytes] = []
        self._copies: list[Bytes] = []
        self._palette, self._bytes, self._first_bytes = Palette(()), 0, 0
        self._screen: Bytes = np.empty((0, 0, 4), np.uint8)
        self.colors = np.empty(0, np.uint32)  # the entries of all palettes

    def see(self, source: Bytes, frame: IndexedFrame) -> None:
        """Add the next frame, with the pixels that it was made from."""
        if self._count and frame.is_over and frame.patch:
            area, palette = frame.patch.box.area, frame.palette
            shown = self._screen[area].copy()
            _core.paint_layer(frame.indices[area].copy(), palette.array, palette.clear_index or 0, shown)
            self._screen[area] = shown
        else:
            self._screen = frame.shown(self._screen if self._count else None)
        if frame.is_over:  # then both are opaque
            self._error += _core.squared_difference(source, self._screen)
        else:
            self._error += _core.squared_error(
                source.reshape(-1, 4), frame.indices.ravel(), frame.palette.array
            )
        if frame.palette != self._palette:
            self._palette, entries = frame.palette, np.sort(words(frame.palette.array))
            places = np.searchsorted(self.colors, entries)
            is_new = places == np.searchsorted(self.colors, entries, side="right")
            self.colors = np.insert(self.colors, places[is_new], entries[is_new])
        if self._count % self._step == self._step // 2:
            self._sources.append(source)
            self._copies.append(self._screen.copy())
        self._bytes += len(frame.patch.data) if frame.patch else 0
        self._first_bytes = self._first_bytes if self._count else self._bytes
        self._count += 1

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
            ._replace(is_estimate=self._step > 1)
        )

    def estimate(self, threads: int) -> Scores:
        """Estimate the scores from the kept frames."""
        scores = estimate(zip(self._sources, self._copies, strict=True), self._picture.gamut, threads)
        return scores._replace(is_estimate=scores.is_estimate or self._step > 1)

    @property
    def first_share(self) -> float:
        """The first frame's share of the bytes, as far as the frames came with their compression."""
        return self._first_bytes / max(self._bytes, 1)
