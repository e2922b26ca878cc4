"""From images to their main colours, and to where each of those is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from quantize.arrays import Bytes, Labels, Mask
from quantize.color.alpha import flattened
from quantize.color.difference import differences
from quantize.color.histogram import count_film, count_frames
from quantize.errors import ArgumentError, InputError
from quantize.model import Histogram, Palette, Picture
from quantize.options.settings import Extraction
from quantize.options.values import MAX_COLORS, Sort
from quantize.palette.dominant import by_color, dominant_palette, segment, sort_palette
from quantize.read.decode import Source, decode, probe
from quantize.read.files import AnyImage, rereadable
from quantize.support.parallel import spans

# A JPEG is decoded at half, a quarter or an eighth of its size while this many pixels remain.
ENOUGH_PIXELS = 1_000_000
NEAR = 10  # in CIEDE2000: ignoring white takes pale grey too, and leaves cream and pink
PAIRS_AT_ONCE = 1 << 14


def count_visible(
    source: Source, settings: Extraction, threads: int, warn: Callable[[str], None] | None = None
) -> Histogram:
    """Count the visible colours. A large JPEG is read small, with counts that stand for its whole size."""
    at_least = None if settings.fitting.allowed.is_confined else ENOUGH_PIXELS
    picture = read_picture(source, settings, threads, at_least)
    if warn and picture.notes:
        warn("; ".join(picture.notes))
    visible = (count_film if picture.is_long else count_frames)(picture.pixels, threads).visible
    if picture.source_format != "jpeg" or settings.reading.editing.changes_size:
        return visible
    header = probe(source)
    scale = round(header.width * header.height / picture.area)
    if scale > 1 and settings.colors != "auto" and len(visible) < settings.colors:
        # At full size it may have more colours.
        return count_frames(read_picture(source, settings, threads).pixels, threads).visible
    return Histogram(visible.colors, visible.counts * scale, visible.flat * scale)


def palette_of(visible: Histogram, settings: Extraction, sort: Sort, threads: int) -> Palette:
    """Return the main colours, sorted, with their shares and any names."""
    if not len(visible):
        cause = "ignored or transparent" if settings.ignored else "fully transparent"
        raise InputError(f"every pixel is {cause}, so there are no colours to extract")
    palette = sort_palette(dominant_palette(visible, settings.colors, settings.fitting, threads), sort)
    names = tuple(settings.names.get(color, "") for color in palette.colors)
    labeller = partial(label_pixels, settings=settings, threads=threads)
    return replace(palette, names=names if any(names) else None, labeller=labeller)


def label_pixels(palette: Palette, source: AnyImage, settings: Extraction, threads: int) -> Labels:
    """Return each pixel's index in the palette, or -1 where it is clear or ignored."""
    if len(palette) > MAX_COLORS or not palette.array[:, 3].any():
        raise ArgumentError(f"labels need a palette of 1 to {MAX_COLORS} visible colours")
    picture = read_picture(rereadable(source), settings, threads)
    labels = np.full((len(picture.frames), picture.height, picture.width), -1, np.int32)
    for frame, pixels in zip(labels, picture.pixels, strict=True):
        np.copyto(frame, segment(pixels, palette, settings.fitting, threads), where=pixels[..., 3] > 0)
    return labels if picture.is_animated else labels[0]


def read_picture(source: Source, settings: Extraction, threads: int, at_least: int | None = None) -> Picture:
    """Decode a source, lay it on the background if there is one, and make clear what is to be ignored."""
    reading = settings.reading
    picture = decode(
        source,
        max_pixels=reading.max_pixels,
        metadata=reading.metadata,
        at_least=at_least,
        editing=reading.editing,
    )
    if reading.background is not None:
        picture = flattened(picture, reading.background)
    if settings.ignores_backdrop:
        from quantize.palette.backdrop import without_backdrop

        picture = picture.changed(without_backdrop)
    if settings.ignored:
        picture = picture.changed(partial(_without_colors, Palette(settings.ignored).array, threads))
    return picture


def _without_colors(ignored: Bytes, threads: int, pixels: Bytes) -> Bytes:
    def is_kept(colors: Bytes) -> Mask:
        parts = spans(len(colors), max(1, PAIRS_AT_ONCE // len(ignored)))
        return np.concatenate([differences(ignored, colors[part]).min(axis=0) > NEAR for part in parts])

    return pixels * by_color(pixels, is_kept, threads)[..., None]
