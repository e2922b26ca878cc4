"""The before and after pictures of one page, all of one size, within a budget of bytes."""

from __future__ import annotations

import math
from base64 import b64encode
from dataclasses import dataclass
from itertools import product

import numpy as np

from quantize.arrays import Bytes
from quantize.write.preview import SHRINK_MARGIN, encode_preview, recompress

# A third more as base64, which leaves room under 5 MB for the rest of the page.
BUDGET = 3_500_000
SWATCH_BYTES = 22  # what each entry of each palette takes from that
CLOSE_UP_SHARE = 0.25  # of the budget
CLOSE_UP_PIXELS = 240 * 160  # shown about three times enlarged
CLOSE_UP_PLACES = 6  # tried along each side
LONGEST_SIDE = 1200
ORIGINAL, ORIGINAL_BITS = 0, 24  # it stands among the values of k as 0
DITHER_COST = 1.4  # a reduced result takes up to this many times the original's bytes
THUMBNAIL_SIDE = 400
THUMBNAIL_BYTES = 16_000


@dataclass(frozen=True)
class Views:
    """Data URIs of an image's first frame: all of it, and one part at full size."""

    whole: str
    close_up: str
    exact: bool  # `whole` was neither reduced nor compressed with loss


class Previews:
    """Close-ups are always exact. The whole pictures share what those leave of the budget."""

    def __init__(self, frame: Bytes, ks: list[int]) -> None:
        self._budget = BUDGET - SWATCH_BYTES * sum(ks)
        bits = ORIGINAL_BITS + sum(1 + math.log2(k) for k in ks)
        self._part = _most_colorful_part(
            frame, min(CLOSE_UP_PIXELS, 8 * CLOSE_UP_SHARE * self._budget / bits)
        )
        # A picture that must be reduced anyway starts at a size that will probably do.
        share = (1 - CLOSE_UP_SHARE) * self._budget / (1 + DITHER_COST * len(ks))
        whole = encode_preview(
            frame, LONGEST_SIDE, share if max(frame.shape[:2]) > LONGEST_SIDE else math.inf
        )
        self._side, self._wholes = whole.side, {ORIGINAL: whole}
        self._close_ups = {ORIGINAL: self._close_up(frame)}

    def add(self, k: int, frame: Bytes) -> None:
        self._wholes[k] = encode_preview(frame, self._side, math.inf)
        self._close_ups[k] = self._close_up(frame)

    def views(self) -> dict[int, Views]:
        """Compress the largest exact pictures with loss until all fit. If that fails, reduce them all."""
        first = dict(sorted(self._wholes.items()))
        wholes, side = dict(first), self._side
        room = max(self._budget - sum(map(len, self._close_ups.values())), 0)

        def size() -> int:
            return sum(len(whole.webp) for whole in wholes.values())

        for k in sorted(first, key=lambda k: -len(first[k].webp)):
            if size() > room and first[k].exact:
                wholes[k] = min(first[k], recompress(first[k], side), key=lambda whole: len(whole.webp))
        while size() > room and side > 1:
            side = max(1, int(side * SHRINK_MARGIN * math.sqrt(room / size())))
            wholes = {k: recompress(whole, side) for k, whole in first.items()}
        return {
            k: Views(_uri(whole.webp), _uri(self._close_ups[k]), whole.exact) for k, whole in wholes.items()
        }

    def _close_up(self, frame: Bytes) -> bytes:
        return encode_preview(frame[self._part], LONGEST_SIDE, math.inf).webp


def thumbnail(frame: Bytes) -> str:
    return _uri(encode_preview(frame, THUMBNAIL_SIDE, THUMBNAIL_BYTES).webp)


def _uri(webp: bytes) -> str:
    return "data:image/webp;base64," + b64encode(webp).decode()


def _most_colorful_part(frame: Bytes, area: float) -> tuple[slice, slice]:
    """Return the part with the most distinct colours, where a small palette has most to lose."""
    height, width = frame.shape[:2]
    scale = min(math.sqrt(area / (height * width)), 1 / 2)

    def places(length: int) -> list[slice]:
        side = min(math.ceil(length * scale), LONGEST_SIDE)
        starts = np.linspace(0, length - side, CLOSE_UP_PLACES, dtype=int)
        return [slice(start, start + side) for start in starts.tolist()]

    words = frame.view(np.uint32)
    return max(
        product(places(height), places(width)),
        key=lambda part: np.count_nonzero(np.diff(np.sort(words[part], axis=None))),
    )
