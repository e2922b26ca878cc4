"""The order of stages: source, Picture, Histogram, Palette, Indexed, Result."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

from quantize import _core
from quantize.color.alpha import flatten, threshold_alpha
from quantize.color.histogram import count_colors
from quantize.color.match import wcss
from quantize.errors import InputError, OutputError
from quantize.model import Bytes, Histogram, Indexed, Palette, Picture, Result
from quantize.options import CLEAR, MAX_COLORS, Format, Options
from quantize.palette.fit import fit_palette
from quantize.parallel import parallel_map, spans
from quantize.read.decode import Source, decode
from quantize.remap.refit import refit_palette
from quantize.write.encode import encode
from quantize.write.png import bit_depth

PIXELS_PER_TASK = 1 << 22
# Repacking takes time in proportion to the bytes, so it is done under either of these, and for packed rows.
SMALL_FILE, FEW_BITS_A_PIXEL = 32_000, 0.75


class Subject(NamedTuple):
    """An image made ready for one output format, so that any number of palettes can be tried on it."""

    picture: Picture
    histogram: Histogram
    format: Format
    source: Source
    reference: Bytes  # what results are compared with: the picture, but with any soft alpha that it lost
    is_flattened: bool

    @property
    def marks_unchanged(self) -> bool:
        """Whether this is an animation whose format marks unchanged pixels with a clear entry."""
        return self.picture.frames > 1 and self.format != "webp"

    @property
    def raw_bytes(self) -> int:
        return self.picture.pixels.size // 4 * (3 + self.histogram.has_alpha)


def prepare(source: Source, options: Options) -> Subject:
    picture = decode(source, max_pixels=options.max_pixels, metadata=options.metadata)
    format: Format = options.format or (
        "gif" if picture.source_format == "gif" else "webp" if picture.source_format == "webp" else "png"
    )
    named = (*options.lock, *(options.palette or () if options.palette_is_given else ()))
    if format == "gif" and any(0 < color[3] < 255 for color in named):
        raise OutputError("GIF cannot hold the partly transparent colours that were asked for")
    reference = picture.pixels if options.background is None else flatten(picture.pixels, options.background)
    inks_are_solid = options.palette_is_given and all(c[3] in (0, 255) for c in options.palette or ())
    pixels = threshold_alpha(reference) if format == "gif" or inks_are_solid else reference
    histogram = count_colors(pixels, options.threads)
    return Subject(
        replace(picture, pixels=pixels), histogram, format, source, reference, reference is not picture.pixels
    )


def choose_palette(histogram: Histogram, options: Options, animated: bool = False) -> Palette:
    if options.palette is not None:
        return _with_clear_entry(Palette(options.palette), histogram)
    if options.colors == "auto":
        from quantize.palette.auto_k import choose_count

        options = replace(options, colors=choose_count(histogram, options))
    # An animation marks unchanged pixels with a clear entry, which is worth more than a 256th colour.
    crowded = options.colors == MAX_COLORS < len(histogram) and not histogram.has_clear
    if animated and crowded and options.dither_method != "none" and len(options.lock) < MAX_COLORS:
        options = replace(options, lock=(*options.lock, CLEAR))
    return fit_palette(histogram, options)


def _with_clear_entry(palette: Palette, histogram: Histogram) -> Palette:
    if not histogram.has_clear or palette.clear_index is not None:
        return palette
    if len(palette) == MAX_COLORS:
        raise InputError(
            "the image is transparent and the palette has no room for a clear entry; use --background"
        )
    return Palette((*palette.colors, CLEAR))


def render(subject: Subject, options: Options, palette: Palette | None = None) -> Indexed:
    picture, histogram = subject.picture, subject.histogram
    if palette is None:
        palette = choose_palette(histogram, options, subject.marks_unchanged)
    if options.palette is None and options.dither_method == "auto" and len(histogram) > len(palette):
        for _ in range(options.preset.refits):
            draft = encode(picture, histogram, palette, "png", replace(options, effort="default"))
            palette = refit_palette(picture.pixels, histogram, draft, options)
    indexed = encode(picture, histogram, palette, subject.format, options)
    if options.lossy and options.palette is None and len(histogram) <= len(palette):
        exact = encode(picture, histogram, palette, subject.format, replace(options, lossy=None))
        if len(exact.data) <= len(indexed.data):
            return exact
    is_fresh = len(histogram) > len(palette) or options.lossy or options.palette is not None
    if is_fresh and is_worth_repacking(subject, len(indexed.data), len(palette), options):
        return min(indexed, _repack(subject, indexed, options), key=lambda choice: len(choice.data))
    return indexed


def is_worth_repacking(subject: Subject, size: int, colors: int, options: Options) -> bool:
    """Repacking gains most, and is quick, where exact repeats abound: in graphics and with few colours."""
    is_small = size <= max(SMALL_FILE, subject.picture.pixels.size // 4 * FEW_BITS_A_PIXEL / 8)
    return subject.format != "webp" and (is_small or bit_depth(colors) < 8 or options.effort == "best")


def _repack(subject: Subject, indexed: Indexed, options: Options) -> Indexed:
    """Store the same pixels as a second run would: without unused entries, and by the best exact means."""
    picture = replace(subject.picture, pixels=indexed.pixels)
    histogram = count_colors(picture.pixels, options.threads)
    options = replace(options, lossy=None, colors=MAX_COLORS)
    palette = indexed.palette if options.palette is not None else fit_palette(histogram, options)
    return encode(picture, histogram, palette, subject.format, options)


def measure(subject: Subject, indexed: Indexed, options: Options) -> Result:
    pixels, indices = subject.reference.reshape(-1, 4), indexed.indices.reshape(-1)

    def compare(part: slice) -> float:
        return _core.squared_error(pixels[part], indices[part], indexed.palette.array)

    error = sum(parallel_map(compare, spans(len(indices), PIXELS_PER_TASK), options.threads))
    psnr = 10 * math.log10(255**2 * 3 * len(indices) / error) if error else None
    palette = indexed.palette
    return describe(
        subject, indexed.data, palette, len(palette), wcss(subject.histogram, palette, options), psnr
    )


def describe(
    subject: Subject, data: bytes, palette: Palette, colors: int, wcss: float, psnr: float | None
) -> Result:
    picture = subject.picture
    return Result(
        data=data,
        format=subject.format,
        width=picture.width,
        height=picture.height,
        frames=picture.frames,
        colors=colors,
        palette=palette,
        input_bytes=picture.source_bytes or subject.raw_bytes,
        raw_bytes=subject.raw_bytes,
        wcss=wcss,
        psnr=psnr,
        notes=picture.notes,
    )
