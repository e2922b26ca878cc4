"""k-means with centres confined to a set: a catalogue's colours, or a lattice's.

Snapping a free palette wastes the entries that meet on one member, and leaves the others placed for
neighbours that have moved. So that is only the start. Each centre then goes to the member nearest to its
cluster's mean, spare entries go where they gain most, and with few entries each is tried against the
members that are not in use, as in k-medoids.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import product

import numpy as np

from quantize.arrays import Bytes, Floats, Labels, words
from quantize.cluster.points import Points, cluster_means, collapse, nearest, pooled
from quantize.color.flat import flat_colors
from quantize.color.graphic import WeightedPixels
from quantize.color.histogram import subsample
from quantize.color.spaces import to_vectors
from quantize.model import Histogram, Palette
from quantize.options.lattice import levels, nearest_levels
from quantize.options.settings import Fitting
from quantize.options.values import CLEAR, Bits
from quantize.palette.emphasis import Colors
from quantize.palette.opacity import from_points, to_points
from quantize.palette.order import in_table_order
from quantize.palette.photo import fitting_weights

MOST_SAMPLE, MOST_PASSES = 1 << 15, 12  # colours; of Lloyd's iteration
HUE_GAP, HUE_SHARE = 10.0, 0.001  # a hue is lost if it is so much further off, in Oklab, on so many pixels
FEWEST_FOR_HUES = 5  # with fewer entries, the main colours need them all
HUE_BOOST, HUE_TRIES = 4.0, 3  # it then weighs so much more in each further search
FINE_BITS = 5
MOST_SWAPPED = 64  # entries; with more, one in the wrong place hardly shows
SWAP_POINTS, SWAP_MEMBERS, MOST_SWAPS = 512, 384, 48
LEAST_GAIN = 2e-4  # of the error, for a step to be taken


def confined(
    free: Palette,
    histogram: Histogram,
    k: int,
    fitting: Fitting,
    pinned: Colors,
    graphic: WeightedPixels | None,
) -> Palette:
    """Return up to k colours of `fitting.allowed`, starting from the `free` palette of any colours."""
    visible = histogram.visible
    members = _Members(fitting, visible.has_alpha)
    clear = (CLEAR,) * (CLEAR in free.colors)
    start = tuple(color for color in free.colors if color[3] and color not in (*fitting.lock, *pinned))
    pinned = tuple(color for color in (*fitting.lock, *members.rounded(pinned)) if color[3])
    if free.holds(histogram) or not len(visible):
        return _in_order((*clear, *pinned, *members.snapped(start)), fitting, histogram)

    flat = () if fitting.plain else flat_colors(visible, k).colors
    others = tuple(color for color in start if color not in flat or fitting.allowed.catalogue)
    flat = members.rounded(tuple(color for color in start if color in flat))
    # A flat colour stays if the set has it. The nearest of a catalogue has to earn its place.
    exact = (color for color, member in zip(flat, members.snapped(flat), strict=True) if color == member)
    pinned = tuple(dict.fromkeys((*pinned, *exact)))
    entries = Palette(tuple(dict.fromkeys((*pinned, *members.closest(others))))).array
    colors, weights = _demand(visible, fitting, graphic)
    search = _Search(members, colors, weights, len(pinned), k - len(clear))
    entries = search.run(entries) if fitting.plain or k < FEWEST_FOR_HUES else _keeping_hues(search, entries)
    return _in_order((*clear, *Palette.from_array(entries).colors), fitting, histogram)


def on_lattice(colors: Bytes, bits: Bits) -> Bytes:
    """Round each channel of (..., 4) colours but alpha."""
    moved = colors.copy()
    for channel, count in enumerate(bits):
        moved[..., channel] = np.frombuffer(nearest_levels(count), np.uint8)[colors[..., channel]]
    return moved


class _Members:
    """The colours that are allowed, and the space in which they are compared."""

    def __init__(self, fitting: Fitting, has_alpha: bool) -> None:
        self._bits, (self._space, metric) = fitting.allowed.bits, fitting.distance
        self.manhattan = metric == "manhattan"
        self.catalogue = Palette(tuple(color for color in fitting.allowed.catalogue if color[3])).array
        self._has_alpha = has_alpha or bool((self.catalogue[:, 3] < 255).any())

    def points(self, colors: Bytes) -> Floats:
        return to_points(colors, self._space, self._has_alpha)

    def rounded(self, colors: Colors) -> Colors:
        return Palette.from_array(on_lattice(Palette(colors).array, self._bits)).colors

    def snapped(self, colors: Colors) -> Colors:
        """Return the allowed colour for each. A lattice rounds, so that a pixel and a lock agree."""
        return self.closest(colors) if len(self.catalogue) else self.rounded(colors)

    def closest(self, colors: Colors) -> Colors:
        return Palette.from_array(self.nearest(self.points(Palette(colors).array))).colors

    def nearest(self, points: Floats) -> Bytes:
        if len(self.catalogue):
            return self.catalogue[nearest(points, self.points(self.catalogue), self.manhattan)[0]]
        colors = from_points(points, self._space)
        colors[:, 3] = colors[:, 3].clip(1)
        corners = self._corners(colors)
        errors = self.errors(self.points(corners.reshape(-1, 4)).reshape(8, *points.shape) - points)
        best: Bytes = corners[errors.argmin(axis=0), np.arange(len(points))]
        return best

    def errors(self, gaps: Floats) -> Floats:
        size: Callable[[Floats], Floats] = np.abs if self.manhattan else np.square
        return sum((size(gaps[..., axis]) for axis in range(gaps.shape[-1])), np.zeros(gaps.shape[:-1]))

    def _corners(self, colors: Bytes) -> Bytes:
        """Return the (8, n, 4) corners of the lattice's cells that hold the colours."""
        sides = []
        for channel, count in enumerate(self._bits):
            steps = np.frombuffer(levels(count), np.uint8)
            above = np.searchsorted(steps, colors[:, channel]).clip(1)
            sides.append((steps[above - 1], steps[above]))
        return np.array([np.column_stack([*corner, colors[:, 3]]) for corner in product(*sides)])


def _demand(visible: Histogram, fitting: Fitting, graphic: WeightedPixels | None) -> tuple[Bytes, Floats]:
    """Return the colours to be served, and their weights."""
    if graphic:
        counts = np.ceil(16 * graphic.tempered_weights).astype(np.int64)
        visible = Histogram(graphic.histogram.colors, counts, graphic.histogram.flat).visible
    most = min(fitting.effort.sample, MOST_SAMPLE) or len(visible)
    sample = visible if len(visible) <= most else subsample(visible, most, fitting.seed)
    # Only a fine lattice has enough near-blacks to waste entries on.
    if fitting.plain or fitting.allowed.catalogue or max(fitting.allowed.bits) < FINE_BITS:
        return sample.colors, sample.counts.astype(np.float64)
    return sample.colors, fitting_weights(sample, fitting.distance.space)


def _keeping_hues(search: _Search, start: Bytes) -> Bytes:
    """Search without giving up the small things of their own hue that the free palette made room for."""
    vectors = to_vectors(search.colors, "oklab", alpha=True)

    def drift(entries: Bytes) -> Floats:
        offered = to_vectors(entries, "oklab", alpha=True)
        gaps: Floats = np.square(vectors - offered[nearest(vectors, offered)[0]])[:, 1:3].sum(axis=1)
        return np.sqrt(gaps)

    before, weights, entries = drift(start), search.weights, search.run(start)
    limits = np.where(before < HUE_GAP, before + HUE_GAP, np.inf)
    for _ in range(HUE_TRIES):
        if search.weights[lost := drift(entries) > limits].sum() < HUE_SHARE * search.weights.sum():
            break
        weights = np.where(lost, HUE_BOOST * weights, weights)
        entries = search.reweighed(weights).run(start)
    return search.better(entries, start)


class _Search:
    """Improves up to k entries, of which the first `pinned` stay."""

    def __init__(self, members: _Members, colors: Bytes, weights: Floats, pinned: int, k: int) -> None:
        self._members, self._pinned, self._k = members, pinned, k
        self.colors, self.weights = colors, weights
        self._points = collapse(members.points(colors), weights)[0]
        # Each point's own nearest member. No other is of use while entries are to spare.
        own = members.nearest(self._points.values)
        self._least = members.errors(members.points(own) - self._points.values)
        _, first, self._own_numbers = np.unique(words(own), return_index=True, return_inverse=True)
        self._own_members = own[first]

    def reweighed(self, weights: Floats) -> _Search:
        return _Search(self._members, self.colors, weights, self._pinned, self._k)

    def run(self, entries: Bytes) -> Bytes:
        entries = self._converged(entries)
        return (
            self._converged(self._swapped(entries))
            if self._pinned < len(entries) <= MOST_SWAPPED
            else entries
        )

    def better(self, *palettes: Bytes) -> Bytes:
        return min(map(self._filled, palettes), key=lambda filled: filled[2])[0]

    def _converged(self, entries: Bytes) -> Bytes:
        """Run Lloyd's iteration for as long as it gains."""
        entries, labels, error = self._filled(entries)
        for _ in range(MOST_PASSES):
            means = cluster_means(self._points, labels, len(entries))[0][self._pinned :]
            moved = self._filled(np.vstack([entries[: self._pinned], self._members.nearest(means)]))
            if moved[2] >= error * (1 - LEAST_GAIN):
                break
            entries, labels, error = moved
        return entries

    def _swapped(self, entries: Bytes) -> Bytes:
        """Make the best exchange of an entry for a member, while one gains."""
        members, points = self._members, pooled(self._points, SWAP_POINTS)
        candidates = members.catalogue
        if not 0 < len(candidates) <= SWAP_MEMBERS:
            demand = np.sqrt(np.bincount(self._own_numbers, self._points.weights)).cumsum()
            marks = (np.arange(SWAP_MEMBERS) + 0.5) * (demand[-1] / SWAP_MEMBERS)
            candidates = self._own_members[np.unique(np.searchsorted(demand, marks))]
        candidates, chosen = np.vstack([entries, candidates]), np.arange(len(entries))
        costs = members.errors(points.values[:, None] - members.points(candidates)) * points.weights[:, None]
        for _ in range(MOST_SWAPS):
            own = np.column_stack([costs[:, chosen], np.full(len(points), np.inf)])
            first, second = np.partition(own, 1, axis=1).T[:2, :, None]
            with_candidate = np.minimum(costs, first)
            # The points of the entry that goes fall back on their second choice, or on the candidate.
            losses = Points(np.minimum(costs, second) - with_candidate, np.ones(len(points)))
            means, sizes = cluster_means(losses, own.argmin(axis=1).astype(np.int32), len(chosen))
            totals = (means * sizes[:, None] + with_candidate.sum(axis=0))[self._pinned :]
            going, coming = np.unravel_index(totals.argmin(), totals.shape)
            if totals[going, coming] >= first.sum() * (1 - LEAST_GAIN):
                break
            chosen[self._pinned + going] = coming
        return self.better(entries, candidates[chosen])

    def _filled(self, entries: Bytes) -> tuple[Bytes, Labels, float]:
        """Drop idle entries, and spend the spare ones. Also return the points' entries, and the error."""
        weights = self._points.weights
        while True:
            labels, errors = self._points.nearest(self._members.points(entries), self._members.manhattan)
            is_used = np.bincount(labels, minlength=len(entries)) > 0
            is_used[: self._pinned] = True
            entries, labels = entries[is_used], (is_used.cumsum(dtype=np.int32) - 1)[labels]
            gains = np.bincount(self._own_numbers, weights * (errors - self._least).clip(0))
            best = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 1e-6)]
            if len(entries) >= self._k or not len(best):
                return entries, labels, float((errors * weights).sum())
            # Neighbours would gain the same, so each cluster gives one at a time.
            clusters = np.empty(len(gains), np.int32)
            clusters[self._own_numbers] = labels
            best = best[np.sort(np.unique(clusters[best], return_index=True)[1])]
            entries = np.vstack([entries, self._own_members[best[: -((len(entries) - self._k) // 2)]]])


def _in_order(colors: Colors, fitting: Fitting, histogram: Histogram) -> Palette:
    """Return the palette with locked colours first, and a catalogue's in its order."""
    palette = in_table_order(dict.fromkeys(colors), fitting.lock, histogram)
    if not fitting.allowed.catalogue:
        return palette
    places = {color: place for place, color in enumerate(fitting.allowed.catalogue)}
    others = sorted(palette.colors[len(fitting.lock) :], key=lambda color: places.get(color, -1))
    return Palette((*fitting.lock, *others))
