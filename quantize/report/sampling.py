"""A small part of a large image or a film, from which the rows of a sweep are estimated."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from quantize.model import Frame, Picture
from quantize.pipeline.prepare import PreparedImage
from quantize.support.stream import Stream

MOST_CONVERTED = 48_000_000  # pixels of all rows together; the default rows of a 1080p still are under it
FLAT_FACTOR = 4  # times that for a graphic, whose parts are too unlike for a sample to be trusted
STILL_PIXELS, FILM_PIXELS = 400_000, 600_000  # of a sample
LARGEST_SHARE = 1 / 3  # a larger sample saves too little
# Sides. The seams between small tiles hide errors from the score, but two large ones miss most of a frame.
STILL_TILE, FILM_TILE = 256, 128
BURSTS, SHORTEST_BURST = 2, 2  # runs of frames that follow each other, as their bytes depend on that
MOST_HELD = 1 << 26  # pixels of a film that are kept in memory, rather than decoded for every pass


def in_memory(image: PreparedImage) -> PreparedImage:
    """Return the image with a long film's frames in memory, if they fit."""
    picture = image.picture
    if not (picture.is_long and picture.area <= MOST_HELD and picture is image.reference):
        return image
    picture = replace(picture, frames=Stream.of(picture.frames))
    return replace(image, picture=picture, reference=picture)


def sample_of(image: PreparedImage, rows: int) -> PreparedImage | None:
    """Return evenly spaced tiles or frames, or None if the whole can be converted for so many rows.

    It keeps the histogram of the whole, so that its palettes are fitted to all the colours.
    """
    whole = image.picture
    most = MOST_CONVERTED * (FLAT_FACTOR if image.histogram.is_flat else 1)
    if whole.area * rows <= most or rows < 3 or image.border:
        return None
    part = _bursts if whole.is_animated else partial(_tiles, pixels=STILL_PIXELS, side=STILL_TILE)
    picture = part(whole)
    if picture.area > LARGEST_SHARE * whole.area:
        return None
    # Whether the original is kept depends on the bytes that it has for each pixel.
    picture = replace(
        picture, source_bytes=whole.source_bytes and whole.source_bytes * picture.area // whole.area
    )
    reference = picture if image.reference is whole else part(image.reference)
    durations = tuple(frame.duration for frame in picture.frames)
    return replace(image, picture=picture, reference=reference, durations=durations)


def _tiles(picture: Picture, pixels: float, side: int) -> Picture:
    if picture.width * picture.height <= pixels:
        return picture
    count = max(pixels / side**2, 1)
    across = min(max(round(math.sqrt(count * picture.width / picture.height)), 1), math.ceil(count))
    rows, columns = (
        _runs(picture.height, max(round(count / across), 1), side),
        _runs(picture.width, across, side),
    )
    tiled = picture.changed(lambda frame: frame.take(rows, axis=0).take(columns, axis=1))
    return replace(tiled, height=len(rows), width=len(columns))


def _bursts(picture: Picture) -> Picture:
    length = max(FILM_PIXELS // (picture.width * picture.height * BURSTS), SHORTEST_BURST)
    numbers = set(_runs(len(picture.frames), BURSTS, length))
    frames: list[Frame] = [
        frame for number, frame in enumerate(islice(picture.frames, max(numbers) + 1)) if number in numbers
    ]
    return _tiles(replace(picture, frames=Stream.of(frames)), FILM_PIXELS / len(frames), FILM_TILE)


def _runs(total: int, count: int, length: int) -> list[int]:
    """Return the numbers in a run of `length` from the middle of each of `count` equal parts."""
    starts = (2 * np.arange(count) + 1) * total // (2 * count) - length // 2
    numbers: list[int] = np.unique((starts[:, None] + np.arange(length)).clip(0, total - 1)).tolist()
    return numbers
