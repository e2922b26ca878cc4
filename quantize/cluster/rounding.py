"""A table rounded to 16-bit integers, on which Euclidean distances are many times quicker to find."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import Floats, Labels
from quantize.support.parallel import parallel_map, spans

# The longest row and centre, after rounding. The square of their sum fits in 31 bits.
ROW_REACH, CENTRE_REACH = 16_000, 28_000
MOST_COLUMNS = 1 << 20  # rounding more could add enough length to overflow
ORIGIN_ROWS = 256  # the origin need only lie among the rows
WORK_PER_THREAD = 1 << 26  # products: about a millisecond's work


class Rounded(NamedTuple):
    values: NDArray[np.int16]  # (n, d), with a column of zeros if d is odd
    squares: NDArray[np.int32]  # each row's squared length

    def part(self, rows: slice) -> Rounded:
        return Rounded(self.values[rows], self.squares[rows])


class RoundedTable:
    """Takes and returns centres and squared distances in the table's own units."""

    def __init__(self, values: Floats) -> None:
        self.exact = values
        self.origin: Floats = values[:: -(-len(values) // ORIGIN_ROWS)].mean(axis=0)
        radius = math.sqrt(_core.squared_radius(values, self.origin))
        self.step = max(radius / ROW_REACH, 1e-100)  # so that its square is still a number
        self.rows = self._round(values)

    def nearest(self, centres: Floats, threads: int) -> tuple[Labels, Floats]:
        """Return each row's nearest centre and its squared distance, to within the rounding."""
        labels, distances, to = *self._blanks(), self._round_centres(centres)
        self._in_parts(
            lambda part: _core.assign_rounded(*self.rows.part(part), *to, labels[part], distances[part]),
            centres,
            threads,
        )
        distances *= self.step**2
        return labels, distances

    def reaches(self, centres: Floats) -> bool:
        return math.sqrt(_core.squared_radius(centres, self.origin)) <= CENTRE_REACH * self.step

    def exactly_nearest(self, centres: Floats, threads: int) -> tuple[Labels, Floats]:
        """Like `nearest`, but exact: the rounding only rules centres out. `reaches` must hold for them."""
        labels, distances, to = *self._blanks(), self._round(centres)

        def assign(part: slice) -> None:
            rows, exact = self.rows.part(part), self.exact[part]
            _core.assign_screened(*rows, *to, exact, centres, labels[part], distances[part])

        self._in_parts(assign, centres, threads)
        return labels, distances

    def reassigned(
        self, labels: Labels, centres: Floats, shares: Floats, sizes: Floats, threads: int
    ) -> Labels:
        """Return the labels by Hartigan's rule. The weights of rows and of clusters each sum to 1."""
        moved, to = labels.copy(), self._round_centres(centres)
        self._in_parts(
            lambda part: _core.reassign_rounded(*self.rows.part(part), *to, shares[part], sizes, moved[part]),
            centres,
            threads,
        )
        return moved

    def _round(self, values: Floats) -> Rounded:
        rows, columns = values.shape
        rounded = Rounded(np.empty((rows, columns + columns % 2), np.int16), np.empty(rows, np.int32))
        _core.round_rows(values, self.origin, 1 / self.step, *rounded)
        return rounded

    def _round_centres(self, centres: Floats) -> Rounded:
        """Round the centres, after drawing in any that has overshot far past every row."""
        if not self.reaches(centres):
            offsets, reach = centres - self.origin, CENTRE_REACH * self.step
            lengths = np.sqrt(np.square(offsets).sum(axis=1, keepdims=True))
            centres = self.origin + offsets * (reach / np.maximum(lengths, reach))
        return self._round(centres)

    def _blanks(self) -> tuple[Labels, Floats]:
        return np.empty(len(self.exact), np.int32), np.empty(len(self.exact))

    def _in_parts(self, work: Callable[[slice], None], centres: Floats, threads: int) -> None:
        rows = max(WORK_PER_THREAD // centres.size, -(-len(self.exact) // threads))
        parallel_map(work, spans(len(self.exact), rows), threads)
