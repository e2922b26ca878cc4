"""Holding an animation's pixels still, where their change is not worth its bits.

What comes out is the same film with its still areas exactly still, which every remapper leaves alone.
A pixel is always compared with what was last let through, so small changes add up and nothing drifts.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from quantize import _core
from quantize.arrays import Bytes
from quantize.model import Box, Histogram, Palette
from quantize.remap.patches import TimedUpdate
from quantize.remap.rate_aware import price_scale
from quantize.updates import Update

LOOKAHEAD, MOST_PIXELS_AHEAD = 8, 1 << 26  # frames, and the pixels in them
BEYOND = 4  # a pixel that outlasts them is taken to last so many more
USUAL_DURATION, MOST_SPAN = 100, 8  # a frame that is shown for longer counts as several, up to so many
# These are explained in _kernels/steady.hpp. The first two go with the price of a bit.
REACH, TOLERANCE = 24.0, 8.0
MASKING, SHIFT_WEIGHT, CHROMA_WEIGHT = 0.15, 1.0, 0.2
MOST_STEADY = 85  # of `lossy`; beyond it, what moves would leave a trail
TWIN_LEVELS, LEAST_DOMINANCE = 4, 2 / 3  # a clean background has this share of the flat pixels so near it
LEAST_REACH, MOST_REACH = 1e-3, 60.0  # with more, a mean over time would show as a ghost of what is to come


def steadied(updates: Iterable[Update], lossy: float, backgrounds: Bytes) -> Iterator[TimedUpdate]:
    """Yield the updates held steady. No pixel of the `backgrounds` changes, and with `lossy` at 0 none."""
    scale, rest = price_scale(min(lossy, MOST_STEADY)), _in_whole_cells(updates)
    reach = min(max(REACH * scale, LEAST_REACH), MOST_REACH)
    steadiness = reach, TOLERANCE * scale, MASKING, SHIFT_WEIGHT, CHROMA_WEIGHT
    window = deque(islice(rest, 1))
    source, steady, is_first = window[0].pixels.copy(), window[0].pixels.copy(), True
    lookahead = min(LOOKAHEAD, MOST_PIXELS_AHEAD // (steady.size // 4))
    window.extend(islice(rest, lookahead))
    while window:
        spans = [min(max(update.duration / USUAL_DURATION, 1), MOST_SPAN) for update in window]
        spans[-1] += BEYOND * (len(window) > lookahead > 0)
        ahead = [update.pixels for update in window], [update.box[:2] for update in window], spans
        box, pixels, duration = window.popleft()
        lifetimes = np.zeros(pixels.shape[:2], np.float32)
        _core.hold_steady(None if is_first else source, *ahead, steadiness, backgrounds, steady, lifetimes)
        source[box.area], is_first = pixels, False
        yield TimedUpdate(box, steady[box.area].copy(), duration, lifetimes)
        window.extend(islice(rest, 1))


def _in_whole_cells(updates: Iterable[Update]) -> Iterator[Update]:
    canvas: Bytes = np.empty(0, np.uint8)
    for box, pixels, duration in updates:
        canvas = canvas if canvas.size else np.empty(pixels.shape, np.uint8)
        canvas[box.area] = pixels
        top, left = (start - start % _core.CELL for start in box[:2])
        bottom, right = (end + -end % _core.CELL for end in (box.bottom, box.right))
        cells = canvas[top:bottom, left:right].copy()
        yield Update(Box.of(cells).moved(top, left), cells, duration)


def clean_backgrounds(histogram: Histogram, flat: Palette) -> Bytes:
    """Return the `flat` colours that a codec has not split into twins, between which an area flickers."""
    areas = histogram[histogram.flat > 0]
    gaps = (np.abs(areas.colors - color).max(axis=1) for color in flat.array.astype(np.int16))
    shares = [areas.flat[gap == 0].sum() / max(areas.flat[gap <= TWIN_LEVELS].sum(), 1) for gap in gaps]
    return flat.array[np.array(shares) >= LEAST_DOMINANCE]
