"""A palette for each frame of a film, which stays for as long as a new one would not pay."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import Bytes, words
from quantize.cluster.points import nearest
from quantize.color.fixed_point import UNIT, XYB, to_fixed_point
from quantize.color.histogram import count_sample
from quantize.model import Gamut, Histogram, Palette
from quantize.options.settings import Fitting
from quantize.options.values import CLEAR, MAX_COLORS
from quantize.palette.fit import fit_palette

SAMPLE = 1 << 13  # pixels
REPEAT_WEIGHT = 0.03  # of a pixel like the one before it, so that a small icon can stand up to a background
ENTRY_BITS = 24
MOST_TABLES_SPARED = 4  # by starting on a palette that later frames can use too
# Under this share of a bit's price, a palette's error is lost in that of the lossy step. The first frame is
# held to less, since much of it stays for long.
CLOSE_ENOUGH, FIRST_CLOSE_ENOUGH = 0.75, 0.25
WORTH_A_FIT = 1.1  # times the error that the last palette had when it was new


class Demand(NamedTuple):
    """The colours that a frame has to paint."""

    histogram: Histogram  # a sample, drawn by weight
    stake: float  # the bits that a mean squared error of one level is worth over all of them


def demand_of(
    pixels: Bytes, weights: NDArray[np.float32], lifetimes: NDArray[np.float32], gamut: Gamut | None
) -> Demand:
    """Sample the pixels that change. `weights` are each cell's bits for a squared level of error."""
    drawn, colors = np.empty(SAMPLE, np.int64), words(pixels).ravel()
    stake = _core.sample_changes(pixels, weights, lifetimes, REPEAT_WEIGHT, drawn)
    places, counts = np.unique(drawn, return_counts=True)
    beside = np.stack([colors.take(places + step, mode="clip") for step in (-1, 1, 2, pixels.shape[1])])
    sample = count_sample(colors[places, None].view(np.uint8), counts, (beside == colors[places]).all(axis=0))
    return Demand(replace(sample, gamut=gamut), stake)


class ScenePalettes:
    """Gives palettes with a clear entry, for the pixels that stay. `overall` is one for the whole film.

    The `flat` colours are entries of each, since a later frame may reuse it.
    `price` is the squared error of a bit.
    """

    def __init__(
        self,
        overall: Palette,
        histogram: Histogram,
        frames: int,
        flat: Palette,
        price: float,
        fitting: Fitting,
        threads: int,
    ) -> None:
        if CLEAR not in overall.colors and len(overall) == MAX_COLORS:
            overall = fit_palette(histogram, MAX_COLORS - 1, fitting, threads)
        self._overall = Palette(tuple(dict.fromkeys((*overall.colors, CLEAR))))
        self._colors, self._frames = len(self._overall) - 1, frames
        self._flat, self._fitting, self._threads = flat.colors, fitting, threads
        self._price = price
        self._first: Palette | None = None
        self._last, self._fresh_error, self._fresh_colors = Palette(()), 0.0, 1

    def __call__(self, demand: Demand) -> Palette:
        # The first is the file's own table, and any other is stored again with each frame.
        table_cost = ENTRY_BITS * min(self._colors, len(demand.histogram)) / demand.stake
        if self._first is None and _error(demand, self._overall) <= FIRST_CLOSE_ENOUGH * self._price:
            self._first = self._overall
        if self._first is None:
            self._first = self._fit(demand)
            spared = table_cost * min(self._frames - 1, MOST_TABLES_SPARED)
            if _error(demand, self._overall) < self._fresh_error + spared:
                self._first = self._overall
            return self._first
        costs = {self._first: _error(demand, self._first)}
        if costs[self._first] <= max(table_cost, CLOSE_ENOUGH * self._price):
            return self._first
        if self._last and self._last is not self._first:
            costs.setdefault(self._last, _error(demand, self._last) + table_cost)
        # A frame that paints less than the last one did may get a much closer fit.
        likely_error = self._fresh_error * WORTH_A_FIT * min(1, len(demand.histogram) / self._fresh_colors)
        if min(costs.values()) > likely_error + table_cost:
            fresh = self._fit(demand)
            costs.setdefault(fresh, self._fresh_error + table_cost)
        return min(costs, key=costs.__getitem__)

    def _fit(self, demand: Demand) -> Palette:
        histogram = demand.histogram
        room = (self._colors - len(self._fitting.lock)) // 4
        fitted = fit_palette(histogram, self._colors, self._fitting, self._threads, self._flat[:room])
        self._last = Palette(tuple(dict.fromkeys((*fitted.colors, CLEAR))))
        self._fresh_error, self._fresh_colors = _error(demand, self._last), len(histogram)
        return self._last


def _error(demand: Demand, palette: Palette) -> float:
    histogram, space = demand.histogram, XYB.of(demand.histogram.gamut)
    opaque = palette.array[palette.array[:, 3] == 255]
    points, entries = (to_fixed_point(each, space)[:, :3] / UNIT for each in (histogram.colors, opaque))
    return float((nearest(points, entries)[1] * histogram.counts).sum() / histogram.pixels)
