"""Counting an image's colours, adding counts, and sampling from them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from quantize import _core
from quantize.arrays import Bytes, Counts, Mask, is_opaque, words
from quantize.cluster.points import morton_keys, sorting_order
from quantize.model import Box, Histogram
from quantize.options.values import MAX_COLORS
from quantize.support.parallel import parallel_map, spans
from quantize.support.stream import Stream
from quantize.updates import Update

FLAT_RUN = 4  # equal pixels in a row that noise hardly ever makes
PIXELS_PER_THREAD = 1 << 21  # below this, merging costs more than a thread saves
MOST_PIXELS_PER_COUNT = 1 << 31  # the kernel counts in 32 bits
MOST_MERGED_COLORS = 1 << 17  # ample for 256 centres
MOST_PARTS = 256  # small histograms that wait to be added
FILM_SAMPLE, SAMPLE_BAND, BAND_STRIDE = 1 << 20, 4, 7919  # pixels; rows; a prime
SHORT_FILM_SAMPLE, SHORT_FILM_STEP = 1 << 18, 4  # a short one gives so many pixels, or one in so many
RARE_CELL_MASK = 0xF0F0F0F0  # a sample keeps a colour from every cube of 16 levels that has any


def count_colors(pixels: Bytes, threads: int = 1) -> Histogram:
    """Count the colours of (..., height, width, 4) pixels."""
    rows = np.ascontiguousarray(pixels).reshape(-1, *pixels.shape[-2:])
    share = min(max(PIXELS_PER_THREAD, -(-rows.size // 4 // threads)), MOST_PIXELS_PER_COUNT)

    def count(band: slice) -> Histogram:
        colors, counts, flat = _core.count_colors(rows, band.start, band.stop, FLAT_RUN)
        return Histogram(colors.reshape(-1, 4), counts, flat)

    return _add(parallel_map(count, spans(len(rows), -(-share // rows.shape[1])), threads))


def count_frames(frames: Iterable[Bytes], threads: int = 1) -> Histogram:
    """Count the colours of a stream of frames."""
    parts: list[Histogram] = []
    for frame in frames:
        parts.append(count_colors(frame, threads))
        if sum(map(len, parts[1:])) > len(parts[0]):  # adding sorts them all, so it waits for a doubling
            parts = [_add(parts)]
    return parts[0] if len(parts) == 1 else _add(parts)


def count_film(frames: Stream[Bytes], threads: int = 1) -> Histogram:
    """Count an animation's colours in bounded memory. Once a frame has more than a palette holds, the
    opaque frames of a large one are sampled."""
    parts: list[Histogram] = []
    step, is_sample = 1, False
    for number, frame in enumerate(frames):
        if step > 1 and is_opaque(frame):
            # Bands, in which flat areas can be seen. Each frame gives others.
            rows = (np.arange(len(frame)) // SAMPLE_BAND + number * BAND_STRIDE) % step == 0
            if not rows.any():
                continue
            part, is_sample = count_colors(frame[rows]), True
            parts.append(Histogram(part.colors, part.counts * step, part.flat * step))
        else:
            parts.append(count_colors(frame, threads))
            if len(parts[-1]) > MAX_COLORS:
                area = frame.size // 4 * len(frames)
                step = max(-(-area // FILM_SAMPLE), min(-(-area // SHORT_FILM_SAMPLE), SHORT_FILM_STEP))
        if sum(map(len, parts[1:])) > len(parts[0]):
            parts = [_add(parts)]
            if len(parts[0]) > 2 * MOST_MERGED_COLORS:
                parts, is_sample = [_pooled(parts[0])], True
    return replace(_add(parts), is_sample=is_sample)


def count_updates(updates: Iterable[Update], frames: int) -> Histogram:
    """Count the colours of all frames from the boxes that change. Each stands until the end, less what it
    covers up."""
    parts: list[Histogram] = []
    is_sample, canvas = False, np.empty(0, np.uint8)

    def count(box: Box, times: int) -> None:
        colors, counts, flat = _core.count_colors(
            np.ascontiguousarray(canvas[box.area]), 0, box.height, FLAT_RUN
        )
        parts.append(Histogram(colors.reshape(-1, 4), counts * times, flat * times))

    for number, (box, pixels, _) in enumerate(updates):
        if number:
            # With this margin, the runs that its edge cuts are the same before and after.
            wider = Box(box.top - 1, box.left - 2 * FLAT_RUN, box.height + 2, box.width + 4 * FLAT_RUN)
            count(wider := wider.overlap(Box.of(canvas)) or box, number - frames)
            canvas[box.area] = pixels
        else:
            canvas, wider = pixels.copy(), box
        count(wider, frames - number)
        if len(parts) > MOST_PARTS:
            parts = [_add(parts)]
            if len(parts[0]) > 2 * MOST_MERGED_COLORS:
                parts, is_sample = [_pooled(parts[0])], True
    total = _add(parts)
    # A colour that was pooled may since have been taken from an entry that no longer has it.
    total = replace(total, flat=total.flat.clip(0, total.counts))[total.counts > 0]
    return replace(total, is_sample=is_sample)


def count_sample(colors: Bytes, counts: Counts, is_flat: Mask) -> Histogram:
    """Add up (n, 4) colours that each stand for `counts` pixels."""
    sample = Histogram(colors, counts, counts * is_flat)
    return _add([sample, sample[np.arange(0)]])


def merge(a: Histogram, b: Histogram) -> Histogram:
    """Add two histograms. Past a fixed size, close colours are pooled, so memory stays level."""
    return _pooled(_add([a, b]))


def _pooled(total: Histogram) -> Histogram:
    bits = 0
    while len(total) > MOST_MERGED_COLORS:
        bits += 1
        total = _pool(total, bits)
    return total


def subsample(histogram: Histogram, pixels: int, seed: int) -> Histogram:
    """Return about `pixels` evenly spaced pixels (0 is all), with counts that stand for the whole.

    Colours too rare to be hit survive as one for each cube of colour space that would be left empty.
    """
    if pixels == 0 or histogram.pixels <= pixels:
        return histogram
    running = np.cumsum(histogram.counts)
    step = running[-1] / pixels
    taken = np.floor(running / step + Random(int(seed)).random())  # of the pixels up to each colour's last
    counts = np.rint(np.diff(taken, prepend=0) * step).astype(np.int64)
    starts = _run_starts(words(histogram.colors) & RARE_CELL_MASK)
    missed = np.add.reduceat(counts, starts) == 0
    middles = (starts + np.append(starts[1:], len(histogram))) // 2
    counts[middles[missed]] = np.add.reduceat(histogram.counts, starts)[missed]
    return replace(histogram, counts=counts)[np.flatnonzero(counts > 0)]


def is_among(colors: Bytes, few: Bytes) -> Mask:
    """Return which of (n, 4) colours are among a few others, in a tenth of the time of `np.isin`."""
    found = np.empty((1, len(colors)), np.uint8)
    _core.look_up(colors[None], few, np.ones(len(few), np.uint8), found)
    return found.ravel().view(np.bool_)


def _run_starts(keys: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.concatenate([np.ones(min(1, len(keys)), bool), keys[1:] != keys[:-1]]))


def _add(parts: Sequence[Histogram]) -> Histogram:
    joined = Histogram(
        np.concatenate([part.colors for part in parts]),
        np.concatenate([part.counts for part in parts]),
        np.concatenate([part.flat for part in parts]),
    )
    joined = joined[sorting_order(morton_keys(joined.colors))]
    if len(parts) == 1 or len(joined) == 0:
        return joined
    starts = _run_starts(joined.colors.view(np.uint32).ravel())
    counts, flat = np.add.reduceat(joined.counts, starts), np.add.reduceat(joined.flat, starts)
    return Histogram(joined.colors.take(starts, axis=0), counts, flat)


def _pool(histogram: Histogram, bits: int) -> Histogram:
    """Give each cube of 2**bits levels to its commonest colour. Clear, translucent and opaque stay apart."""
    alpha = histogram.colors[:, 3]
    cells = (morton_keys(histogram.colors) >> 4 * bits << 2 | (alpha == 0) | (alpha == 255) << 1).astype(
        np.uint32
    )
    order = np.lexsort((-histogram.counts, cells))
    starts = _run_starts(cells[order])
    leaders = histogram[order[starts]]
    return _add([Histogram(leaders.colors, np.add.reduceat(histogram.counts[order], starts), leaders.flat)])
