"""From images to their palettes and masks."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import reduce
from typing import Any, Literal, TypeAlias, get_args, overload

from quantize.color.alpha import flatten
from quantize.color.histogram import count_colors, merge
from quantize.errors import ArgumentError, InputError
from quantize.keywords import make_options
from quantize.model import Histogram, Palette, Picture
from quantize.options import Options, check_choice
from quantize.palette.dominant import coverage, dominant_palette, segment, sort_palette
from quantize.palette_options import EXTRACTED_COLORS, Sort
from quantize.read.decode import Source, decode, probe
from quantize.write.masks import encode_mask

# A JPEG is decoded at half, a quarter or an eighth of its size while this many pixels remain.
ENOUGH_PIXELS = 1_000_000
KEYWORDS = (
    "select",
    "plain",
    "space",
    "metric",
    "lock",
    "sample",
    "seed",
    "background",
    "max_pixels",
    "jobs",
)

Sources: TypeAlias = "list[Source] | tuple[Source, ...]"
Count = int | Literal["auto"]


@overload
def extract_palette(source: Source, colors: Count = ..., **keywords: Any) -> Palette: ...
@overload
def extract_palette(
    source: Sources, colors: Count = ..., *, shared_palette: Literal[True], **keywords: Any
) -> Palette: ...
@overload
def extract_palette(
    source: Sources, colors: Count = ..., *, shared_palette: Literal[False] = ..., **keywords: Any
) -> list[Palette]: ...
def extract_palette(
    source: Source | Sources,
    colors: Count = EXTRACTED_COLORS,
    *,
    sort: Sort = "share",
    shared_palette: bool = False,
    **keywords: Any,
) -> Palette | list[Palette]:
    """Return the main colours of a path, a file's bytes, a PIL image or an array, with their shares.

    A list of images gives a list of palettes, or one for all with `shared_palette`. The other
    keywords are the options of `quantize palette`: `select`, `plain`, `space`, `metric`, `lock`,
    `sample`, `seed`, `background`, `max_pixels` and `jobs`.
    """
    if unknown := sorted(set(keywords) - set(KEYWORDS)):
        known = ", ".join(("colors", "sort", "shared_palette", *KEYWORDS))
        raise ArgumentError(f"unknown option {unknown[0]!r}; the options are {known}")
    check_choice("sort", sort, get_args(Sort))
    options = make_options(colors=EXTRACTED_COLORS if colors is None else colors, **keywords)
    check_locks(options)
    if not isinstance(source, list | tuple):
        return palette_of(count_visible(source, options), options, sort)
    if not source:
        raise ArgumentError("the list of images is empty")
    histograms = (count_visible(each, options) for each in source)
    if shared_palette:
        return palette_of(reduce(merge, histograms), options, sort)
    return [palette_of(histogram, options, sort) for histogram in histograms]


def check_locks(options: Options) -> None:
    if any(color[3] < 255 for color in options.lock):
        raise ArgumentError("lock must be opaque, as all extracted colours are")


def count_visible(source: Source, options: Options, warn: Callable[[str], None] | None = None) -> Histogram:
    """Count the visible colours. A large JPEG is read small, with counts that stand for its whole size."""
    picture = _read(source, options, ENOUGH_PIXELS)
    if warn and picture.notes:
        warn("; ".join(picture.notes))
    visible = count_colors(picture.pixels, options.threads).visible
    if picture.source_format != "jpeg":
        return visible
    header = probe(source)
    scale = round(header.width * header.height / (picture.width * picture.height))
    if scale > 1 and options.colors != "auto" and len(visible) < options.colors:
        return count_colors(_read(source, options).pixels, options.threads)  # it may have more at full size
    return Histogram(visible.colors, visible.counts * scale, visible.flat * scale)


def palette_of(visible: Histogram, options: Options, sort: Sort) -> Palette:
    if not len(visible):
        raise InputError("every pixel is fully transparent, so there are no colours to extract")
    return sort_palette(dominant_palette(visible, options), sort)


def masks(source: Source, palette: Palette, options: Options) -> Iterator[bytes]:
    """Yield a full-size PNG for each colour, which holds the opacity of its pixels and is black elsewhere."""
    picture = _read(source, options)
    indices = segment(picture.pixels, palette, options)
    cover = coverage(picture.pixels, options)
    for index in range(len(palette)):
        yield encode_mask(cover * (indices == index), picture)


def _read(source: Source, options: Options, at_least: int | None = None) -> Picture:
    picture = decode(source, max_pixels=options.max_pixels, metadata="none", at_least=at_least)
    if options.background is None:
        return picture
    return replace(picture, pixels=flatten(picture.pixels, options.background))
