"""From images to their main colours, and to where each of those is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from quantize.color.alpha import flattened
from quantize.color.histogram import count_film, count_frames
from quantize.errors import InputError
from quantize.model import Histogram, Palette, Picture
from quantize.options.settings import Extraction, Reading
from quantize.options.values import Sort
from quantize.palette.dominant import dominant_palette, sort_palette
from quantize.read.decode import Source, decode, probe

# A JPEG is decoded at half, a quarter or an eighth of its size while this many pixels remain.
ENOUGH_PIXELS = 1_000_000


def count_visible(
    source: Source, settings: Extraction, threads: int, warn: Callable[[str], None] | None = None
) -> Histogram:
    """Count the visible colours. A large JPEG is read small, with counts that stand for its whole size."""
    at_least = None if settings.fitting.allowed.is_confined else ENOUGH_PIXELS
    picture = read_picture(source, settings.reading, at_least)
    if warn and picture.notes:
        warn("; ".join(picture.notes))
    visible = (count_film if picture.is_long else count_frames)(picture.pixels, threads).visible
    if picture.source_format != "jpeg" or settings.reading.editing.changes_size:
        return visible
    header = probe(source)
    scale = round(header.width * header.height / picture.area)
    if scale > 1 and settings.colors != "auto" and len(visible) < settings.colors:
        return count_frames(read_picture(source, settings.reading).pixels, threads)  # it may have more then
    return Histogram(visible.colors, visible.counts * scale, visible.flat * scale)


def palette_of(visible: Histogram, settings: Extraction, sort: Sort, threads: int) -> Palette:
    """Return the main colours, sorted, with their shares and any names."""
    if not len(visible):
        raise InputError("every pixel is fully transparent, so there are no colours to extract")
    palette = sort_palette(dominant_palette(visible, settings.colors, settings.fitting, threads), sort)
    names = tuple(settings.names.get(color, "") for color in palette.colors)
    return replace(palette, names=names if any(names) else None)


def read_picture(source: Source, reading: Reading, at_least: int | None = None) -> Picture:
    """Decode a source, and lay it on the background if there is one."""
    picture = decode(
        source,
        max_pixels=reading.max_pixels,
        metadata=reading.metadata,
        at_least=at_least,
        editing=reading.editing,
    )
    return picture if reading.background is None else flattened(picture, reading.background)
