"""A result and its original as the pictures that the viewer of a review or a report shows."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from quantize import _core
from quantize.arrays import Bytes
from quantize.color.alpha import pages_for
from quantize.color.gamut import to_srgb
from quantize.metadata.scrub import scrub
from quantize.metrics.scorer import REGION_TILES
from quantize.metrics.ssimulacra2 import TILE, Reference
from quantize.model import Gamut, play
from quantize.pipeline.candidate import Encoding
from quantize.pipeline.prepare import PreparedImage
from quantize.write.preview import WebPicture, exact_picture

# Of a longer animation, evenly spaced frames are shown.
MOST_FRAMES, MOST_PIXELS = 600, 1 << 26
WEB_FORMATS = ("png", "gif", "webp")
TIME_TOLERANCE = 0.01  # milliseconds, for sums that were rounded differently

Store = Callable[[WebPicture], str]  # keeps a picture, and returns its name


class Comparison(NamedTuple):
    """The fields are what `viewer.js` reads. The sequences have an item for each frame that is shown."""

    width: int
    height: int
    has_alpha: bool
    frames: int  # in the original
    ends: tuple[int, ...]  # the time in milliseconds at which each frame goes
    before: tuple[str, ...]
    after: tuple[str, ...]
    worst: tuple[int, int, int] | None  # the frame, x and y that suffered most; None if no pixel changed


def compare(
    image: PreparedImage, encoding: Encoding, store: Store, known: Comparison | None = None
) -> Comparison:
    """Store the pictures of both sides, but not the original's if a comparison with it is `known`."""
    source = image.reference
    step = math.ceil(max(len(source.frames) / MOST_FRAMES, source.area / MOST_PIXELS))
    times = [0, *accumulate(image.durations)]

    def stored(pixels: Bytes) -> str:
        return store(exact_picture(to_srgb(pixels, source.gamut) if source.gamut else pixels))

    # A still's own file is smaller than any picture that is made in a hurry.
    is_file_shown = image.format.name in WEB_FORMATS and not (source.is_animated or source.gamut)
    before, after, ends = list[str](), list[str](), list[int]()
    worst, most_error = None, -1
    last: tuple[Bytes | None, Bytes | None] = None, None
    for number, (original, copy) in enumerate(_pairs(image, encoding)):
        if number % step:
            continue
        ends.append(round(times[min(number + step, len(times) - 1)]))
        if known:
            before.append(known.before[len(before)])
        else:
            before.append(before[-1] if _is_same(original, last[0]) else stored(original))
        if _is_same(copy, original):
            after.append(before[-1])
        else:
            if is_file_shown and not encoding.is_exact:
                after.append(
                    store(WebPicture(scrub(encoding.data, image.format.name, "none"), image.format.name))
                )
            else:
                after.append(after[-1] if _is_same(copy, last[1]) else stored(copy))
            if (error := _core.squared_difference(original, copy)) > most_error:
                worst, most_error = (len(ends) - 1, original, copy), error
        last = original, copy
    return Comparison(
        source.width,
        source.height,
        image.histogram.has_alpha or image.picture is not source,
        len(source.frames),
        tuple(ends),
        tuple(before),
        tuple(after),
        worst and (worst[0], *_worst_place(worst[1], worst[2], source.gamut)),
    )


def _worst_place(original: Bytes, copy: Bytes, gamut: Gamut | None) -> tuple[int, int]:
    """Return the x and y of the middle of the region with the lowest score."""
    pages = pages_for(original)
    scores = np.min(
        [Reference(original, page, gamut, 1).errors(copy).regions(REGION_TILES) for page in pages], 0
    )
    y, x = (
        (int(tile) * TILE + min((int(tile) + REGION_TILES) * TILE, side)) // 2
        for tile, side in zip(np.unravel_index(scores.argmin(), scores.shape), original.shape, strict=False)
    )
    return x, y


def _is_same(pixels: Bytes, other: Bytes | None) -> bool:
    return pixels is other or (
        other is not None and np.array_equal(pixels.view(np.uint32), other.view(np.uint32))
    )


def _pairs(image: PreparedImage, encoding: Encoding) -> Iterator[tuple[Bytes, Bytes]]:
    """Yield each frame of the original with what the result, which may have fewer, shows at that time."""
    if encoding.frames is None or encoding.is_exact:
        if encoding.is_exact and image.picture is image.reference:  # so that a film is decoded only once
            yield from ((pixels, pixels) for pixels in image.reference.pixels)
        else:
            yield from zip(image.reference.pixels, encoding.shown(image), strict=True)
        return
    copies = iter(play(encoding.frames))
    copy = next(copies)
    start, end = 0.0, copy.duration
    for number, frame in enumerate(image.reference.frames):
        if number and start >= end - TIME_TOLERANCE:
            copy = next(copies, copy)
            end += copy.duration
        yield frame.pixels, copy.pixels
        start += frame.duration
