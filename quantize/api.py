"""`quantize.convert` and `quantize.extract_palette`."""

from __future__ import annotations

import os
from collections.abc import Sized
from functools import reduce
from numbers import Real
from typing import Literal, TypeAlias, Unpack, cast, get_args, overload

from quantize.color.histogram import merge
from quantize.errors import ArgumentError, InputError
from quantize.model import Palette
from quantize.options.resolving import resolve, resolve_extraction
from quantize.options.table import ConvertKeywords, Options, PaletteKeywords
from quantize.options.values import EXTRACTED_COLORS, MOST_HASTY, SEQUENCE_FPS, Count, Sort, check_choice
from quantize.pipeline.keywords import make_options, takes
from quantize.pipeline.run import convert_source
from quantize.read.decode import is_sequence
from quantize.read.files import AnyImage, AnySource, rereadable, rereadable_film
from quantize.result import Result

Sources: TypeAlias = "list[AnyImage] | tuple[AnyImage, ...]"


@takes(ConvertKeywords)
def convert(source: AnySource, **keywords: Unpack[ConvertKeywords]) -> Result:
    """Quantize a path, an open file, its bytes, a PIL image, an array or a matplotlib figure, in memory.

    A list or a generator of images, or an array of shape (frames, height, width, channels), becomes an
    animation. Its `duration` is then Pillow's: the milliseconds of every frame, or a list of them.
    The keywords are the options of `quantize convert`, with `_` for `-`.
    """
    options, images = make_options(**keywords), rereadable_film(source)
    if isinstance(keywords.get("duration"), Real) and is_sequence(images):
        keywords["duration"] = _as_delays(options, len(cast("Sized", images)))
        options = make_options(**keywords)
    elif options.delays and not is_sequence(images):
        raise ArgumentError("duration can be a list only for a list of frames; speed= retimes an animation")
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
    try:
        return convert_source(images, options.format, resolve(options), options.threads, name=name)
    except InputError as error:
        if isinstance(source, str | os.PathLike):
            error.args = (f"{os.fspath(source)}: {error}",)
        raise


def _as_delays(options: Options, frames: int) -> list[float]:
    """Return Pillow's reading of a `duration`, unless it makes sense as the seconds to keep."""
    duration: float = options.duration
    if options.fps or duration <= MOST_HASTY or duration < frames / SEQUENCE_FPS:
        raise ArgumentError(
            f"duration={duration:g} could be seconds to keep or milliseconds a frame; "
            f'write duration="{duration:g}s" for the first, and fps alone or a list for the second'
        )
    return [duration] * frames


@overload
def extract_palette(
    source: AnyImage, colors: Count = ..., *, sort: Sort = ..., **keywords: Unpack[PaletteKeywords]
) -> Palette: ...
@overload
def extract_palette(
    source: Sources,
    colors: Count = ...,
    *,
    sort: Sort = ...,
    shared_palette: Literal[True],
    **keywords: Unpack[PaletteKeywords],
) -> Palette: ...
@overload
def extract_palette(
    source: Sources,
    colors: Count = ...,
    *,
    sort: Sort = ...,
    shared_palette: Literal[False] = ...,
    **keywords: Unpack[PaletteKeywords],
) -> list[Palette]: ...
@takes(PaletteKeywords)
def extract_palette(
    source: AnyImage | Sources,
    colors: Count = EXTRACTED_COLORS,
    *,
    sort: Sort = "share",
    shared_palette: bool = False,
    **keywords: Unpack[PaletteKeywords],
) -> Palette | list[Palette]:
    """Return the main colours of a path, an open file, its bytes, a PIL image or an array, with their shares.

    A list of images gives a list of palettes, or one for all with `shared_palette`. The other
    keywords are the options of `quantize palette`.
    """
    from quantize.palette.extraction import count_visible, palette_of

    check_choice("sort", sort, get_args(Sort))
    options = make_options(colors=colors, **keywords)
    settings, threads = resolve_extraction(options), options.threads
    if not isinstance(source, list | tuple):
        return palette_of(count_visible(rereadable(source), settings, threads), settings, sort, threads)
    if not source:
        raise ArgumentError("the list of images is empty")
    histograms = (count_visible(rereadable(each), settings, threads) for each in source)
    if shared_palette:
        return palette_of(reduce(merge, histograms), settings, sort, threads)
    return [palette_of(histogram, settings, sort, threads) for histogram in histograms]
