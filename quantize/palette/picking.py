"""Picking, one at a time, the colours that a person would point at.

k-means spends its centres on large dull areas and averages the rest into mud. Here it only cuts the
image's colours into small groups. Each pick is the group that best combines size, vividness and
distance from the earlier picks, and it is then moved to the real colour at its dense core. If the
picks leave much of the image far from them all, the one that is missed least gives way.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from quantize.arrays import Bytes, Floats, ramps
from quantize.cluster.engine import cluster
from quantize.cluster.points import Points, cluster_means
from quantize.color.appearance import appearance, chroma, gaps, shaded_gaps
from quantize.color.difference import differences
from quantize.model import Histogram, Palette
from quantize.options.settings import Fitting

# All distances and chromas are those of `appearance`, where black to white is 255.
GROUPS = 384  # gives a hue on a thousandth of a photo a group of its own
GROUP_PASSES = 4  # they need to be small, not optimal

# A graphic has no shading, so each of its flat colours is a thing, however like another.
FLAT_BONUS = 4  # lifts a small flat area above the blends along a long edge

PHOTO_REACH, GRAPHIC_REACH = 20.0, 12.0  # colours this close add to a group's size
MAIN_REACH = 40.0  # the same for the first pick, which stands for the picture as a whole
EXPLAINED = 14.0  # pixels this close to a pick count half towards another
DISTINCT = 90.0  # past this a colour is simply another one, and further is hardly better
SPECK = 0.0007  # a share that is noise as often as it is a thing
VIVID = 120.0  # the chroma that doubles a colour's appeal
BROAD_PICKS = 3  # the first picks lean towards large areas, the later ones towards accents

SHADES = 40.0  # how far the shades of one object reach, by `shaded_gaps`
LIT_REACH = 35.0
LIT_CHROMA, LIT_LIGHTNESS = 75.0, 130.0  # from here up, a shade is preferred to a commoner, duller one
CORE_REACH = 30.0
CORE_STEPS = (12.0, 10.0, 7.0, 7.0)  # radii of a mean shift that closes in on the densest spot
EXACT_SHARE = 0.2  # one colour that is this much of a core is given exactly

# These are in CIEDE2000.
TWINS = (7.0, 11.0)  # from a colour that repeats an earlier pick to one that is its own
TWIN_APPEAL = 0.03  # what is left to a twin, which an image of few colours still needs
NAMED = (16.0, 23.0)  # from a pixel that a colour describes to one that it does not

MOST_UNNAMED = 0.08  # a share that is not worth an accent
LEAST_GAIN = 0.025  # the share of the image that a swap must newly name
ACCENT_SHARE = 0.05  # a colour that is like no other counts as this much of the image, however small
CANDIDATES = 32  # groups that are tried for a swap

FAR = 1e9


def pick_colors(histogram: Histogram, count: int, is_flat: bool, fitting: Fitting) -> Bytes:
    """Return `count` different colours of an opaque histogram that has so many besides the locked."""
    locked = Palette(fitting.lock).array
    picker = _Picker(histogram, max(GROUPS, 2 * (count + len(locked))), is_flat, fitting)
    for color, vector in zip(locked, appearance(locked, fitting.distance.space), strict=True):
        picker.take(color, vector, np.flatnonzero((histogram.colors == color).all(axis=1)))
    picks = histogram.colors[[picker.pick() for _ in range(count)]]
    return _name_large_areas(np.vstack([locked, picks]), len(locked), picker.samples, picker.sizes)


def _name_large_areas(picks: Bytes, locked: int, samples: Bytes, sizes: Floats) -> Bytes:
    """Swap picks for samples while that leaves far less of the image unnamed. Return all but the locked."""
    sizes = sizes / sizes.sum()
    apart = differences(picks, samples)
    for _ in range(len(picks) - locked):
        missed = ramps(apart, *NAMED)
        unnamed = np.cumsum(sizes * missed.min(axis=0))
        if unnamed[-1] < MOST_UNNAMED or len(picks) == 1:
            break
        marks = (np.arange(CANDIDATES) + 0.5) / CANDIDATES * unnamed[-1]
        candidates = samples[np.unique(np.searchsorted(unnamed, marks))]
        theirs = differences(candidates, np.vstack([samples, picks]))
        least, second = np.sort(missed, axis=0)[:2]
        without = np.where(missed == least, second, least)  # each pick in turn
        left = np.minimum(without[:, None], ramps(theirs[:, : len(samples)], *NAMED))
        uniqueness = ramps(np.sort(differences(picks, picks))[:, 1], TWINS[1], 2 * NAMED[0])
        bonus = np.maximum(0, ACCENT_SHARE * uniqueness - ((without - least) * sizes).sum(axis=1))
        gains = unnamed[-1] - (left * sizes).sum(axis=2) - bonus[:, None]
        gains[:locked] = gains[:, theirs[:, len(samples) :].min(axis=1) < TWINS[1]] = 0
        old, new = np.unravel_index(np.argmax(gains), gains.shape)
        if gains[old, new] < LEAST_GAIN:
            break
        picks[old], apart[old] = candidates[new], theirs[new, : len(samples)]
    return picks[locked:]


class _Picker:
    def __init__(self, histogram: Histogram, groups: int, is_flat: bool, fitting: Fitting) -> None:
        total = histogram.pixels
        self.is_photo = not is_flat
        self.vectors = appearance(histogram.colors, fitting.distance.space)
        shares = (histogram.counts + (0 if self.is_photo else FLAT_BONUS) * histogram.flat) / total
        self.labels = np.arange(len(histogram), dtype=np.int32)
        if len(histogram) > groups:
            tempered = Points(self.vectors, np.sqrt(shares))  # so that rare hues get groups too
            manhattan = fitting.distance.manhattan
            self.labels = cluster(tempered, groups, manhattan=manhattan, max_passes=GROUP_PASSES).labels
        self.centres, self.sizes = cluster_means(Points(self.vectors, shares), self.labels, groups)
        self.colors = histogram.colors
        self.samples = self.colors[self._middles()]  # a real colour for each group
        self.appeal = shares * _lit_bonus(self.vectors) if self.is_photo else shares
        self.group_appeal = np.bincount(self.labels, self.appeal, groups)
        self.measure = shaded_gaps if self.is_photo else gaps

        self.between = self.measure(self.centres, self.centres)
        self.gaps = gaps(self.centres, self.centres)
        self.neighbours = _kernel(self.between, PHOTO_REACH if self.is_photo else GRAPHIC_REACH)
        self.novelty = np.full(groups, FAR)  # `measure` to the nearest pick
        self.clearance = np.full(groups, FAR)  # `gaps` to the nearest pick
        self.own = np.ones(groups)  # falls to 0 for a twin of a pick
        flat = np.bincount(self.labels, histogram.flat * is_flat, groups)
        self.is_thing = 2 * flat > np.bincount(self.labels, histogram.counts, groups)  # and so never a twin
        self.free = self.sizes > 0
        self.taken = 0

    def pick(self) -> int:
        """Return the next colour's place in the histogram."""
        group = int(np.argmax(np.where(self.free, self._scores(), -1)))
        index = self._core(self._lit_shade(group) if self.is_photo else group)
        self.take(self.colors[index], self.vectors[index], np.array([index]))
        return index

    def take(self, color: Bytes, vector: Floats, indices: NDArray[np.intp]) -> None:
        """Note a colour of the palette, and its place in the histogram if it has one."""
        self.novelty = np.minimum(self.novelty, self.measure(self.centres, vector[None])[:, 0])
        self.clearance = np.minimum(self.clearance, gaps(self.centres, vector[None])[:, 0])
        own = ramps(differences(color[None], self.samples)[0], *TWINS)
        self.own = np.minimum(self.own, np.maximum(own, self.is_thing))
        self.free[self.labels[indices]] = False
        self.taken += 1

    def _middles(self) -> NDArray[np.intp]:
        """Return the place in the histogram of the member nearest to each group's centre."""
        first, second, third = np.square(self.vectors - self.centres.take(self.labels, axis=0)).T
        distances, least = first + second + third, np.full(len(self.centres), FAR)
        np.minimum.at(least, self.labels, distances)
        places = np.zeros(len(least), np.intp)
        nearest = np.flatnonzero(distances == least.take(self.labels))
        np.maximum.at(places, self.labels[nearest], nearest)
        return places

    def _scores(self) -> Floats:
        """Return how good a next pick each group would be."""
        size = (self.neighbours * (self.sizes * _saturate(self.novelty, EXPLAINED**2))).sum(axis=1)
        presence = np.sqrt(np.sqrt(size))  # sixteen times the area is twice as noticeable
        if not self.taken:
            interest = (_kernel(self.between, MAIN_REACH) * self.sizes).sum(axis=1)
        else:
            interest = _saturate(size, SPECK) * np.sqrt(_saturate(self.novelty, DISTINCT**2))
            interest *= 1 + chroma(self.centres) / VIVID
            if self.taken < BROAD_PICKS:
                interest *= np.sqrt(presence)
        scores: Floats = presence * interest * np.maximum(self.own, TWIN_APPEAL)
        return scores

    def _lit_shade(self, group: int) -> int:
        """Return the group that shows this one's object in the light: a yellow hat may be mostly olive."""
        shades = self._around(group, self.between[group], np.minimum(self.novelty, SHADES**2))
        appeal = self.group_appeal[shades]
        density = (_kernel(self.gaps[np.ix_(shades, shades)], LIT_REACH) * appeal).sum(axis=1)
        return int(np.flatnonzero(shades)[np.argmax(density * _saturate(self.novelty[shades], SHADES**2))])

    def _core(self, group: int) -> int:
        """Return the place in the histogram of the colour at the densest spot near a group."""
        near = self._around(group, self.gaps[group], np.minimum(self.clearance, CORE_REACH**2))
        members = np.flatnonzero(near.take(self.labels))
        # Column by column in memory, which is how the sums below read them.
        vectors = np.asfortranarray(self.vectors.take(members, axis=0))
        appeal, centre = self.appeal.take(members), self.centres[group]
        for radius in CORE_STEPS:
            distances = gaps(vectors, centre[None])[:, 0]
            weights = _kernel(distances, radius) * appeal
            if weights.any():
                centre = (vectors * weights[:, None]).sum(axis=0) / weights.sum()
        is_exact = weights.max() > EXACT_SHARE * weights.sum()
        return int(members[np.argmax(weights) if is_exact else np.argmin(distances)])

    def _around(self, group: int, distances: Floats, limits: Floats) -> NDArray[np.bool_]:
        near: NDArray[np.bool_] = self.free & (distances <= limits) & (self.own >= self.own[group])
        near[group] = True
        return near


def _lit_bonus(vectors: Floats) -> Floats:
    glow: Floats = np.square(chroma(vectors) / LIT_CHROMA) * vectors[:, 0] / LIT_LIGHTNESS
    return 1 + glow * glow


def _kernel(squared_distances: Floats, radius: float) -> Floats:
    """Fall smoothly from 1 to 0 at `radius`, with no exponential, which differs among processors."""
    weights = squared_distances / -(radius * radius)
    weights += 1
    return np.square(np.maximum(weights, 0, out=weights), out=weights)


def _saturate(values: Floats, halfway: float) -> Floats:
    return values / (values + halfway)
