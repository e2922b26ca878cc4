"""Putting a dashboard or a label on a panel's inks, so that only what is large enough to be mixed is mixed.

Each pixel belongs to a photo, to a field of one colour, to a stroke such as a letter's, or to a QR code.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantize.arrays import LEAST_OPAQUE, Bytes, Mask, words
from quantize.color.flat import FEWEST_FLAT_PIXELS, flat_colors
from quantize.color.graphic import WeightedPixels
from quantize.color.histogram import is_among
from quantize.color.qr_codes import find_codes
from quantize.color.squares import highest, lowest, total
from quantize.model import Histogram
from quantize.options.values import MAX_COLORS
from quantize.palette.panel import LEAST_CONTRAST, MOST_GREY_CHROMA, Inks, Levels, chroma, luma
from quantize.remap.strips import Held

Keys = NDArray[np.uint32]  # colours with their luma in the place of alpha, so that they sort by it

# Each reach is the pixels on either side of the middle of a square.
FIELD_REACH, FIELD_GROWTH = 6, 32  # a field holds such a square, and runs on for so many pixels
EDGE_REACH = 2  # a smoothed edge has both its colours within this
FRINGE_REACH, LEAST_HUE = 3, 0.24  # coloured strokes change the channels of such a square so unequally
GRAIN, RIPPLE = 8, 16  # levels by which JPEG and resampling disturb a flat colour, and do so near an edge
JPEG_BLOCK = 16
RINGING, MOST_RIPPLED = 4, 24  # pixels over which JPEG blurs an outline, and colours that are tried
DARK_PAPER, LIGHT_PAPER = 56, 230  # beyond these, a flat grey is paper even if JPEG has blurred its outline
LEAST_PAGE = 0.3  # but only in a picture with this share of one such grey, which a pale sky lacks
PAPER_REACH, LEAST_PAPER = 6, 50  # among letters, paper has so many pixels of such a square
PHOTO_REACH, HOLE_REACH, PHOTO_GROWTH = 12, 24, 48  # the smallest photo, its largest calm part; pixels


class Layout(NamedTuple):
    solid: Held  # the entries of the pixels that take one ink, and -1 for the others
    mixed: Mask  # the pixels that are mixed from the pure colours; the rest are a photo's, or clear
    pixels: Bytes  # opaque, and with sharp edges


def fills_of(pixels: Bytes, histogram: Histogram) -> Histogram:
    """Return the colours of paper and of outlined areas, unlike the calm parts of a photo."""
    if len(histogram) <= 2:
        return histogram.visible
    tones = luma(histogram.colors)
    is_paper = (chroma(histogram.colors) <= MOST_GREY_CHROMA) & (
        (tones <= DARK_PAPER) | (tones >= LIGHT_PAPER)
    )
    is_page = _gap(histogram.colors, histogram.colors[(histogram.flat * is_paper).argmax()]) <= GRAIN // 2
    is_paper &= histogram.counts[is_page].sum() >= LEAST_PAGE * histogram.pixels
    is_outlined = is_among(histogram.colors, WeightedPixels(pixels, histogram).fills.array)
    is_flat = is_among(histogram.colors, flat_colors(histogram, MAX_COLORS).array)
    is_fill = is_flat & (is_paper | is_outlined)
    untried = np.flatnonzero(~is_fill & (histogram.flat >= FEWEST_FLAT_PIXELS))
    for number in untried[np.argsort(-histogram.flat[untried], kind="stable")[:MOST_RIPPLED]]:
        is_fill[number] = _is_rippled_fill(_gap(pixels, histogram.colors[number]))
    return histogram[is_fill].visible


def _is_rippled_fill(gap: Bytes) -> bool:
    """Whether the areas near a colour are level and end in a step. `gap` is each pixel's distance from it."""
    seeds = highest(lowest(gap == 0, 1), 2 * FIELD_REACH)
    body = highest(lowest(gap <= RIPPLE, EDGE_REACH), EDGE_REACH) & seeds
    around = highest(body, RINGING) & ~highest(body, RINGING - 1)
    return bool(
        around.any() and (gap[body] <= GRAIN // 2).mean() > 0.5 and (gap[around] > 3 * RIPPLE).mean() > 0.7
    )


def lay_out(pixels: Bytes, histogram: Histogram, inks: Inks) -> Layout:
    """Decide how each of (height, width, 4) pixels is to be drawn."""
    is_clear, fills = pixels[..., 3] == 0, fills_of(pixels, histogram)
    pixels = _colors(np.where(is_clear, np.uint32(0xFFFFFF), words(pixels)))
    tones = luma(pixels)
    keys = np.asarray(tones.astype(np.uint32) << 24 | words(pixels) & 0xFFFFFF, np.uint32)
    is_flat = lowest(keys, 1) == highest(keys, 1)
    is_fill = is_flat & np.isin(words(pixels), words(fills.colors)) | is_clear
    is_fill |= _rippled(
        pixels, is_fill & (chroma(pixels.reshape(-1, 4)).reshape(tones.shape) > MOST_GREY_CHROMA)
    )
    is_drawn, is_detail = ~_photos(pixels, _nearest(keys, is_fill), is_fill), ~highest(is_flat, 1)
    is_page = is_flat & (words(pixels) == words(histogram.colors)[histogram.flat.argmax()])
    is_field = _fields(pixels, tones, is_page)
    ground = _nearest(keys, is_field)
    keys = _without_fringes(keys, ground, is_drawn & is_detail & ~is_field)
    shows_smoothing = len(inks.greys) > 2
    sharp = _colors(keys if shows_smoothing else _sharpened(keys, ground, is_detail))
    colors, numbers = np.unique(words(sharp), return_inverse=True)
    solid = inks.near(_colors(colors))[numbers.reshape(tones.shape)]
    is_stroke = is_drawn & _strokes(luma(sharp), tones, _tones(ground))
    solid[is_stroke] = inks.of_strokes(sharp[is_stroke], _colors(ground[is_stroke]))
    for box in find_codes(tones):
        dark, light = np.quantile(keys[box.area], [0.15, 0.85], method="lower")
        is_dark = keys[box.area] < dark + (light - dark) // 2
        solid[box.area] = np.where(is_dark, inks.of_code(_colors(dark[None])), inks.greys[-1])
        is_drawn[box.area] = True
    is_drawn &= ~is_clear
    return Layout(np.where(is_drawn, solid, np.int16(-1)), is_drawn & (solid < 0), sharp)


def _rippled(pixels: Bytes, is_fill: Mask) -> Mask:
    """Spread fills in place over the blocks at their edges, in which JPEG leaves nothing flat."""
    return _grown(is_fill, *_alike_neighbours(pixels), JPEG_BLOCK)


def _photos(pixels: Bytes, paper: Keys, is_fill: Mask) -> Mask:
    """Return the areas that have little of the nearest fill's colour, with what hangs on to them."""
    gap = _gap(pixels, _colors(paper))
    is_busy = (total(gap <= RIPPLE, PAPER_REACH) < LEAST_PAPER) & ~highest(is_fill, PAPER_REACH)
    middles = lowest(is_busy, PHOTO_REACH - PAPER_REACH)
    photos = lowest(highest(middles, PHOTO_REACH + HOLE_REACH), HOLE_REACH)
    # A photo's shadows and highlights run into pure black and white. Other paper keeps its grain.
    is_open = ((gap > GRAIN) | (_tones(paper) % 255 == 0)) & ~highest(is_fill, 1)
    return _grown(
        photos & is_open, is_open[1:] & is_open[:-1], is_open[:, 1:] & is_open[:, :-1], PHOTO_GROWTH
    )


def _fields(pixels: Bytes, tones: Levels, is_page: Mask) -> Mask:
    """Return the areas of one tone that are wide enough to be mixed, with their corners and inlets."""
    middles = highest(tones, FIELD_REACH) - lowest(tones, FIELD_REACH) <= RIPPLE
    return _grown(middles | is_page, *_alike_neighbours(pixels), FIELD_GROWTH)


def _alike_neighbours(pixels: Bytes) -> tuple[Mask, Mask]:
    """Return which pixels differ by no more than grain from the one below, and from the one to the right."""
    return _gap(pixels[1:], pixels[:-1]) <= GRAIN, _gap(pixels[:, 1:], pixels[:, :-1]) <= GRAIN


def _grown(mask: Mask, down: Mask, across: Mask, steps: int) -> Mask:
    """Spread a mask in place between the neighbours that are joined, `down` and `across`."""
    for _ in range(steps):
        for lines, is_joined in ((mask, down), (mask.T, across.T)):
            is_reached = is_joined & (lines[1:] | lines[:-1])
            lines[1:] |= is_reached
            lines[:-1] |= is_reached
    return mask


def _strokes(own: Levels, tones: Levels, ground: Levels) -> Mask:
    """Return the pixels that stand out from their ground, in areas too narrow for a field."""
    below = lowest(highest(tones, FIELD_REACH), FIELD_REACH) - own
    above = own - highest(lowest(tones, FIELD_REACH), FIELD_REACH)
    strokes: Mask = np.minimum(np.where(own < ground, below, above), np.abs(own - ground)) >= LEAST_CONTRAST
    return strokes


def _sharpened(keys: Keys, ground: Keys, is_detail: Mask) -> Keys:
    """Give each pixel of a smoothed edge the darkest or the lightest colour near it."""
    dark, light = lowest(keys, EDGE_REACH), highest(keys, EDGE_REACH)
    is_faint = _tones(light) - _tones(dark) < LEAST_CONTRAST  # as between letters that hide their ground
    dark, light = np.where(is_faint, [np.minimum(dark, ground), np.maximum(light, ground)], [dark, light])
    low, high = _tones(dark), _tones(light)
    is_edge = (high - low >= LEAST_CONTRAST) & is_detail
    return np.where(is_edge, np.where(2 * _tones(keys) <= low + high, dark, light), keys)


def _without_fringes(keys: Keys, ground: Keys, is_detail: Mask) -> Keys:
    """Turn detail on a grey ground grey where its hues cancel out, as those of subpixel text do."""
    pixels, under, area = _colors(keys), _colors(ground[is_detail]), (2 * FRINGE_REACH + 1) ** 2
    blurred = [total(total(pixels[..., n], FRINGE_REACH), FRINGE_REACH)[is_detail] for n in range(3)]
    change = np.array(blurred) - under.T[:3].astype(np.int32) * area * area
    is_grey = np.zeros_like(is_detail)
    is_grey[is_detail] = (np.ptp(change, axis=0) < LEAST_HUE * np.abs(change).max(axis=0)) & (
        chroma(under) <= MOST_GREY_CHROMA
    )
    return np.where(highest(is_grey, 1) & is_detail, (keys >> 24) * np.uint32(0x01010101), keys)


def _gap(first: Bytes, second: Bytes) -> Bytes:
    """Return the most levels by which a channel differs."""
    gaps = np.maximum(first, second) - np.minimum(first, second)
    return np.asarray(np.maximum(np.maximum(gaps[..., 0], gaps[..., 1]), gaps[..., 2]))


def _nearest(keys: Keys, mask: Mask) -> Keys:
    """Return the nearest masked colour along each pixel's row or column, or white if there is none."""
    nearest, least = np.full(keys.shape, 0xFFFFFFFF, np.uint32), np.full(keys.shape, keys.size, np.int32)
    for turns in range(4):
        colors, masked, found, distances = (np.rot90(each, turns) for each in (keys, mask, nearest, least))
        places = np.arange(colors.shape[1], dtype=np.int32)
        last = np.maximum.accumulate(np.where(masked, places, -1), axis=1)
        is_nearer = (last >= 0) & (places - last < distances)
        np.copyto(found, np.take_along_axis(colors, last, axis=1), where=is_nearer)
        np.copyto(distances, places - last, where=is_nearer)
    return nearest


def _tones(keys: Keys) -> Levels:
    return (keys >> 24).astype(np.int16)


def _colors(keys: Keys) -> Bytes:
    return np.ascontiguousarray(keys | LEAST_OPAQUE)[..., None].view(np.uint8)
