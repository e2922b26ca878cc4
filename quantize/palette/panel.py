"""The inks of a panel or a printer, and the pure colour that each stands for.

A dashboard is drawn in a screen's black, white and hues. Measured inks are duller, so the nearest one is
often not the one that was meant.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantize.arrays import Bytes, Mask, words
from quantize.model import Palette

Levels = NDArray[np.int16]

# By hue, in degrees, with the hue at which each name gives way to the next.
PURE_HUES = {
    15: (255, 0, 0),
    42: (255, 128, 0),
    75: (255, 255, 0),
    170: (0, 255, 0),
    200: (0, 255, 255),
    270: (0, 0, 255),
    335: (255, 0, 255),
    360: (255, 0, 0),
}
MOST_GREY_CHROMA = 28  # levels between a colour's highest and lowest channel
LIGHTEST_BLACK, DARKEST_WHITE = 72, 150
MOST_GREYS, MOST_GREYS_WITH_HUES = 16, 4
# A screen or a tape of one colour has few inks, and its paper is strongly tinted.
MOST_TINTED, LEAST_TINT, MOST_TINT_SPREAD = 4, 128, 60

# A colour is near a grey ink within these shares of the way to the next lighter and darker one.
NEAR_ABOVE, NEAR_BELOW = 0.23, 0.1
LEAST_NEAR, LEAST_CHROMA = 6, 48  # levels; the first are always near, and with the second a stroke has a hue
LEAST_SATURATION, LEAST_VALUE = 0.55, 112  # for being near a coloured ink
NEAR_WARM, NEAR_COOL = 12, 34  # degrees of hue; what is called green or blue spans far more than yellow
STROKE_HUE = 50  # a stroke cannot be mixed, and so takes an ink from further off
LEAST_CONTRAST = 40  # levels of luma between a stroke and its ground
LIGHTEST_CODE = 80
DARKEST_YELLOW = 0.8  # of the luma of a pure hue; a darker orange is brown, and a darker yellow olive


class Inks(NamedTuple):
    measured: Palette
    pure: Palette  # entry for entry
    greys: NDArray[np.intp]  # the numbers of the entries from black to white
    hues: NDArray[np.intp]  # and of the coloured ones

    def near(self, colors: Bytes) -> Levels:
        """Return the entry that each of (n, 4) colours is meant as, or -1 if it lies between inks."""
        levels, tones, entries = self._levels, luma(colors), np.full(len(colors), -1, np.int16)
        lows = levels - np.maximum(NEAR_BELOW * np.diff(levels, prepend=0), LEAST_NEAR)
        highs = levels + np.maximum(NEAR_ABOVE * np.diff(levels, append=255), LEAST_NEAR)
        is_grey = (chroma(colors) <= MOST_GREY_CHROMA) | (len(self.hues) == 0)
        for entry, low, high in zip(self.greys, lows, highs, strict=True):
            entries[is_grey & (tones >= low) & (tones <= high)] = entry
        is_vivid = chroma(colors) >= LEAST_SATURATION * colors[:, :3].max(axis=1)
        return self._with_hues(entries, colors, is_vivid, NEAR_WARM, NEAR_COOL)

    def of_strokes(self, colors: Bytes, grounds: Bytes) -> Levels:
        """Return for each of (n, 4) colours the nearest entry that stands out from its ground as it does."""
        levels, tones, ground = self._levels, luma(colors), luma(grounds)
        nearest = np.searchsorted((levels[1:] + levels[:-1]) // 2, tones)
        darker = np.searchsorted(levels, ground - LEAST_CONTRAST, side="right") - 1
        lighter = np.searchsorted(levels, ground + LEAST_CONTRAST)
        places = np.where(tones < ground, np.minimum(nearest, darker), np.maximum(nearest, lighter))
        greys = self.greys.take(places, mode="clip").astype(np.int16)
        entries = self._with_hues(greys, colors, chroma(colors) >= LEAST_CHROMA, STROKE_HUE, STROKE_HUE)
        return np.where(entries == self.near(grounds), greys, entries)

    def of_code(self, color: Bytes) -> int:
        """Return the entry for the dark modules of a code: their own ink if that is dark, or black."""
        entry = int(self.near(color)[0])
        is_dark = entry in self.hues and luma(self.pure.array[entry]) <= LIGHTEST_CODE
        return entry if is_dark else int(self.greys[0])

    @property
    def _levels(self) -> Levels:
        return np.array(self.pure.array[self.greys, 0], np.int16)

    def _with_hues(self, entries: Levels, colors: Bytes, is_colored: Mask, warm: int, cool: int) -> Levels:
        """Give colours the ink of the nearest hue within so many degrees, and an ink's own that ink."""
        entries, angles, tones = entries.copy(), hue(colors), luma(colors)
        least = np.where(is_colored & (colors[:, :3].max(axis=1) >= LEAST_VALUE), 360, 0)
        for entry in self.hues:
            both = np.stack([self.pure.array[entry], self.measured.array[entry]])
            to_pure, to_measured = (_apart(angles, angle) for angle in hue(both))
            gap, (has_red, has_green) = np.minimum(to_pure, to_measured), both[0, :2] > 0
            is_near = (gap <= warm) | (to_pure <= cool * (not has_red))
            is_light = tones >= DARKEST_YELLOW * luma(both).min() * (has_red and has_green)
            is_nearer = (gap < least) & is_near & is_light
            entries[is_nearer], least[is_nearer] = entry, gap[is_nearer]
        for entry in (*self.greys, *self.hues):
            entries[words(colors) == words(self.measured.array)[entry]] = entry
        return entries


def panel_inks(palette: Palette) -> Inks | None:
    """Return a palette's inks, or None unless it has a black, a white, and at most one of each hue."""
    firsts = {color: palette.colors.index(color) for color in palette.colors[: MOST_GREYS + 1] if color[3]}
    if len(palette) > MOST_GREYS + 1 or len(firsts) < 2 or any(color[3] < 255 for color in firsts):
        return None
    colors, entries = palette.array, np.array(list(firsts.values()))
    tones, angles = luma(colors).tolist(), hue(colors)
    entries = np.array(sorted(entries, key=tones.__getitem__))
    is_grey, paper = chroma(colors[entries]) <= MOST_GREY_CHROMA, entries[-1]
    if len(entries) <= MOST_TINTED and chroma(colors)[paper] >= LEAST_TINT and not is_grey[1:].any():
        is_grey |= _apart(angles[entries], angles[paper]) <= MOST_TINT_SPREAD
    greys, hues = entries[is_grey], entries[~is_grey]
    if not 2 <= len(greys) <= (MOST_GREYS_WITH_HUES if len(hues) else MOST_GREYS):
        return None
    black, white = tones[greys[0]], tones[greys[-1]]
    if black > LIGHTEST_BLACK or white < DARKEST_WHITE:
        return None
    pure = {entry: (round(255 * (tones[entry] - black) / (white - black)),) * 3 for entry in greys}
    pure |= {entry: next(rgb for end, rgb in PURE_HUES.items() if angles[entry] < end) for entry in hues}
    if len(set(pure.values())) < len(pure):
        return None
    table = ((*pure[firsts[color]], 255) if color[3] else color for color in palette.colors)
    return Inks(palette, Palette.from_array(np.array(list(table), np.uint8)), greys, hues)


def luma(colors: Bytes) -> Levels:
    red, green, blue = (colors[..., channel].astype(np.uint16) for channel in range(3))
    return np.array((77 * red + 150 * green + 29 * blue + 128) >> 8, np.int16)


def chroma(colors: Bytes) -> Bytes:
    spread: Bytes = np.ptp(colors[:, :3], axis=1)
    return spread


def hue(colors: Bytes) -> NDArray[np.int32]:
    """Return the hues of HSV, in whole degrees."""
    rgb, rows = colors[:, :3].astype(np.int32), np.arange(len(colors))
    top = rgb.argmax(axis=1)
    turn = 60 * (rgb[rows, (top + 1) % 3] - rgb[rows, (top + 2) % 3]) // np.maximum(chroma(colors), 1)
    return np.array((120 * top + turn) % 360, np.int32)


def _apart(angles: NDArray[np.int32], angle: int) -> NDArray[np.int32]:
    return np.abs((angles - angle + 180) % 360 - 180)
