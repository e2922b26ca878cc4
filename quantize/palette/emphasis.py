"""Trading a palette's least useful entries for hues that it has lost.

Least squares gives two shades of a large area an entry each before a small red badge gets one, but people
miss the badge first. So here an error counts by the fourth root of its area, and hue before lightness.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from quantize.arrays import Bytes, Floats, Mask, words
from quantize.cluster.points import Points, cluster_means, nearest
from quantize.color.appearance import appearance, chroma, gaps
from quantize.model import Histogram, Palette, mix, ramp
from quantize.options.values import Color

HUE_COUNTS = range(3, 65)  # two entries are for dark and light; with more than these, no hue is lost
LEAST_GAIN = 1.5  # times the loss; less costs a photo at 4 colours its main tones
ROUNDS = 2  # since the fit after a trade can lose another hue
CELL_MASK = 0xF0F0F0F0  # colours are pooled in cubes of 16 levels
CANDIDATES = 32  # cells that are tried as the new entry
LEAST_SHARE = 0.001  # of the pixels: less is not a thing

# Distances are those of `appearance`. A hue is lost if it is far from every entry's, or if it is
# off its own entry's and forms a tight group. The fringe of a wide spread of colours does neither.
MISSING_GAPS, GAP_COUNTS = (54.0, 48.0), (8, 16)  # among more entries, a nearer hue is worth one
OFF_GAP = 30.0
TIGHT_RADIUS, ISOLATION = 21.0, 3  # a tight group has so many times the pixels of a ring as wide again
FAR = 1e9

Colors = tuple[Color, ...]
Refit = Callable[[Colors, Colors], Colors]


def with_lost_hues(visible: Histogram, entries: Colors, pinned: Colors, flat: Colors, refit: Refit) -> Colors:
    """Return the entries after every trade that gains. `refit(pinned, others)` moves the others to suit.

    Of the `pinned` colours only a `flat` one may go, and only if its nearest entry is pinned too.
    """
    cells = Cells(visible)
    for _ in range(ROUNDS):
        before = entries
        while found := cells.lost_hue(Palette(entries).array):
            hue, gain = found
            offered = Palette((*entries, hue))
            is_pinned = np.array([color in (*pinned, hue) for color in offered.colors])
            vectors = _vectors(offered.array)
            neighbours = (_errors(vectors, vectors) + FAR * np.eye(len(offered))).argmin(axis=1)
            is_twin = np.array([color in flat for color in offered.colors]) & is_pinned[neighbours]
            spare, loss = cells.least_useful(offered.array, is_pinned & ~is_twin)
            if gain <= LEAST_GAIN * loss or hue in entries:
                break
            entries = tuple(color for color in offered.colors if color != offered[spare])
            pinned = tuple(color for color in (*pinned, hue) if color in entries)
            flat = tuple(color for color in flat if color in entries)
        if entries == before:
            break
        entries = refit(pinned, tuple(color for color in entries if color not in pinned))
    return entries


class Cells:
    """An image's visible colours, pooled into a few hundred."""

    def __init__(self, visible: Histogram) -> None:
        cubes = words(visible.colors) & CELL_MASK  # a histogram's order keeps each cube together
        labels = np.cumsum(np.diff(cubes, prepend=cubes[0]) != 0, dtype=np.int32)
        points = Points(visible.colors.astype(np.float64), visible.counts / visible.pixels)
        means, self._shares = cluster_means(points, labels, labels[-1] + 1)
        self._colors: Bytes = np.rint(means).astype(np.uint8)
        self._vectors, self._most_alpha = _vectors(self._colors), int(visible.colors[:, 3].max())

    def lost_hue(self, entries: Bytes) -> tuple[Color, float] | None:
        """Return the colour whose hue is missed most, and by how much. Soft edges and shadows have none."""
        vectors, offered, shares = self._vectors, _vectors(entries), self._shares
        shown, errors = nearest(vectors, offered)
        is_solid = self._colors[:, 3] >= (self._most_alpha & CELL_MASK)
        is_off = is_solid & (chroma(vectors - offered[shown]) > OFF_GAP)
        if shares[is_off].sum() < LEAST_SHARE:
            return None
        worst = np.argsort(-errors * np.sqrt(shares) * is_off, kind="stable")[: min(CANDIDATES, is_off.sum())]
        with_each = _errors(vectors, vectors[worst])
        changes = (errors[:, None] - with_each).clip(0) * is_off[:, None]
        gap = mix(*MISSING_GAPS, ramp(len(entries), *GAP_COUNTS))
        is_missing = is_solid & (nearest(vectors[:, 1:3], offered[:, 1:3])[1] > gap**2)
        is_lost = is_missing[worst] & (self._areas(is_missing[:, None] & (changes > 0)) >= LEAST_SHARE)
        inside, around = (self._areas(with_each < radius**2) for radius in (TIGHT_RADIUS, 2 * TIGHT_RADIUS))
        is_lost |= inside >= np.maximum(ISOLATION * (around - inside), LEAST_SHARE)
        if not (gains := self._importance(changes) * is_lost).any():
            return None
        served = (shares * (changes[:, gains.argmax()] > 0))[:, None]
        red, green, blue, _ = map(round, (self._colors * served).sum(axis=0) / served.sum())
        return (red, green, blue, self._most_alpha), float(gains.max())

    def least_useful(self, entries: Bytes, is_spared: Mask) -> tuple[int, float]:
        """Return the entry that would be missed least, and by how much. Opaque cells need opaque entries."""
        is_barred = (self._colors[:, 3:] == 255) & (entries[:, 3] < 255)
        errors = _errors(self._vectors, _vectors(entries)) + FAR * is_barred
        first, second = np.partition(errors, 1, axis=1).T[:2, :, None]
        losses = np.where(is_spared, np.inf, self._importance((errors == first) * (second - first)))
        return int(losses.argmin()), float(losses.min())

    def _importance(self, changes: Floats) -> Floats:
        """Return each column's mean change of error, times the fourth root of the area that changes."""
        areas = self._areas(changes > 0) + 1 / FAR
        importance: Floats = self._areas(changes) / areas * np.sqrt(np.sqrt(areas))
        return importance

    def _areas(self, table: Floats | Mask) -> Floats:
        """Return the sum of each column, with every cell counted by its share of the pixels."""
        sums: Floats = (table * self._shares[:, None]).sum(axis=0)
        return sums


def _vectors(colors: Bytes) -> Floats:
    """Return (n, 4): how colours look on a mid-grey page, and their alpha."""
    return np.hstack([(appearance(colors, "oklab") - (128, 0, 0)) * (colors[:, 3:] / 255), colors[:, 3:]])


def _errors(rows: Floats, columns: Floats) -> Floats:
    return gaps(rows, columns) + np.square(rows[:, 3, None] - columns[:, 3])
