"""The before and after pictures of one page, within a budget of bytes."""

from __future__ import annotations

import math
from base64 import b64encode
from dataclasses import dataclass
from itertools import product

import numpy as np

from quantize.model import Bytes
from quantize.sweeping import Row
from quantize.write.preview import encode_preview

# A third more as base64, which leaves room under 5 MB for the rest of the page.
BUDGET = 3_500_000
SWATCH_BYTES = 22  # what each entry of each palette takes from that
CLOSE_UP_SHARE = 0.25  # of the budget
CLOSE_UP_PIXELS = 240 * 160  # shown about three times enlarged
CLOSE_UP_PLACES = 6  # tried along each side
LONGEST_SIDE = 1200
ORIGINAL_BITS = 24
THUMBNAIL_SIDE = 400
THUMBNAIL_BYTES = 16_000


@dataclass(frozen=True)
class Views:
    """Data URIs of an image's first frame: all of it, and one part at full size."""

    whole: str
    close_up: str
    exact: bool  # `whole` was neither reduced nor compressed with loss


class Previews:
    """Gives each k a part of the budget in proportion to the bits that its pixels take."""

    def __init__(self, frame: Bytes, ks: list[int]) -> None:
        self._bytes_per_bit = (BUDGET - SWATCH_BYTES * sum(ks)) / (ORIGINAL_BITS + sum(map(_bits, ks)))
        affordable = 8 * CLOSE_UP_SHARE * self._bytes_per_bit
        self._close_up = _most_colorful_part(frame, min(CLOSE_UP_PIXELS, affordable))
        self.original = self._views(frame, ORIGINAL_BITS)
        self.by_k: dict[int, Views | None] = {}  # None where no pixel changed

    def add(self, row: Row, frame: Bytes) -> None:
        self.by_k[row.k] = self._views(frame, _bits(row.k)) if row.delta_e else None

    def _views(self, frame: Bytes, bits: float) -> Views:
        allowance = bits * self._bytes_per_bit
        # The close-up is what shows the true pixels, so it is served first.
        close_up = encode_preview(frame[self._close_up], LONGEST_SIDE, allowance / 2)
        whole = encode_preview(frame, LONGEST_SIDE, allowance - len(close_up.webp))
        return Views(_uri(whole.webp), _uri(close_up.webp), whole.exact)


def thumbnail(frame: Bytes) -> str:
    return _uri(encode_preview(frame, THUMBNAIL_SIDE, THUMBNAIL_BYTES).webp)


def _bits(k: int) -> float:
    return 1 + math.log2(k)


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
