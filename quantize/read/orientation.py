"""EXIF's eight orientations, from pixels as they are stored to the upright picture."""

from __future__ import annotations

import numpy as np

from quantize.model import Box
from quantize.read.samples import Samples

MIRRORED, FLIPPED, SIDEWAYS = (2, 3, 6, 7), (3, 4, 7, 8), (5, 6, 7, 8)
TURN_BAND = 64  # stored rows turned at a time, so that both sides of the copy stay in the cache


def upright(stored: Samples, orientation: int) -> Samples:
    """Apply an orientation to a (height, width) array."""
    if orientation == 1:
        return stored
    is_sideways = orientation in SIDEWAYS
    turned = np.empty(stored.shape[::-1] if is_sideways else stored.shape, stored.dtype)
    across, down = -1 if orientation in MIRRORED else 1, -1 if orientation in FLIPPED else 1
    as_stored = turned[::down, ::across].T if is_sideways else turned[::down, ::across]
    for top in range(0, len(stored), TURN_BAND):
        as_stored[top : top + TURN_BAND] = stored[top : top + TURN_BAND]
    return turned


def stored_box(box: Box, width: int, height: int, orientation: int) -> Box:
    """Return where a box of an upright picture of this size lies among the stored pixels."""
    top = height - box.bottom if orientation in FLIPPED else box.top
    left = width - box.right if orientation in MIRRORED else box.left
    return Box(left, top, box.width, box.height) if orientation in SIDEWAYS else Box(top, left, *box[2:])
