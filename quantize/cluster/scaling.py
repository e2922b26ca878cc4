"""Putting columns on a common scale, and centres back in their own units."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from quantize.arrays import Floats
from quantize.cluster.points import collapse
from quantize.cluster.tables import as_counts
from quantize.options.values import check_choice

Scaling = Literal["none", "z-score", "robust"]


@dataclass(frozen=True, eq=False)
class Scaler:
    """Maps each column to (value - offset) / spread; with neither, it changes nothing."""

    offset: Floats | None = None
    spread: Floats | None = None

    def apply(self, rows: Floats) -> Floats:
        return rows if self.offset is None or self.spread is None else (rows - self.offset) / self.spread

    def undo(self, rows: Floats) -> Floats:
        return rows.copy() if self.offset is None or self.spread is None else rows * self.spread + self.offset


def fit_scaler(rows: Floats, weights: Floats, scaling: Scaling | None) -> Scaler:
    if scaling is None or scaling == "none":
        return Scaler()
    check_choice("scaling", scaling, get_args(Scaling))
    # Merged first, weights and repeated rows give the same scale to the last bit.
    points = collapse(rows[weights > 0], as_counts(weights[weights > 0]))[0]
    rows, weights = points.values, points.weights
    # Measured from one row, a constant column has no deviation at all, not a rounding error's worth.
    offset = rows[0] + np.average(rows - rows[0], axis=0, weights=weights)
    spread = np.sqrt(np.average(np.square(rows - offset), axis=0, weights=weights))
    if scaling == "robust":
        low, offset, high = np.transpose([_quartiles(column, weights) for column in rows.T])
        # A column that is mostly one value has no interquartile range, yet still has units to lose.
        spread = np.where(high > low, high - low, spread)
    return Scaler(offset, np.where(spread > 0, spread, 1))


def _quartiles(column: Floats, counts: Floats) -> Floats:
    """Return what `numpy.percentile` gives at 25, 50 and 75 when each value is repeated `counts` times."""
    order = np.argsort(column, kind="stable")
    ends = np.cumsum(counts[order])
    places = np.array([0.25, 0.5, 0.75]) * (ends[-1] - 1)
    whole = np.floor(places)
    below, above = (column[order[np.searchsorted(ends[:-1], whole + middle)]] for middle in (0.5, 1.5))
    quartiles: Floats = below + (above - below) * (places - whole)
    return quartiles
