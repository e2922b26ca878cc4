"""The figures of the chosen file."""

from __future__ import annotations

from quantize.color.histogram import count_colors
from quantize.metrics.squared_error import psnr, true_color_errors, wcss
from quantize.model import Palette
from quantize.options.settings import Settings
from quantize.options.values import MAX_COLORS
from quantize.pipeline.choose import Chosen
from quantize.pipeline.prepare import PreparedImage
from quantize.read.decode import probe
from quantize.result import Result


def measure(image: PreparedImage, chosen: Chosen, settings: Settings, threads: int) -> Result:
    picture, histogram, encoding = image.picture, image.histogram, chosen.encoding
    if encoding.frames is None:
        error, peak_ratio = 0.0, None
        if encoding.pixels is not None:
            histogram, space = count_colors(encoding.pixels, threads), settings.fitting.distance.space
            error, peak_ratio = true_color_errors(picture.pixels.first, encoding.pixels, space, picture.gamut)
        colors = len(histogram)
        palette = Palette.from_array(histogram.colors) if colors <= MAX_COLORS else Palette(())
    else:
        palette, meter, space = encoding.palette, encoding.meter, settings.fitting.distance.space
        if meter and not palette:  # it changes from frame to frame
            colors, error = len(meter.colors), meter.wcss(space)
        else:
            colors, error = len(palette), wcss(histogram, palette, space, threads)
        if encoding.is_exact and picture is image.reference:
            peak_ratio = None
        else:
            peak_ratio = meter.psnr if meter else psnr(image.reference.pixels, encoding.frames, threads)
    return Result(
        data=encoding.data,
        format=image.format.name,
        width=picture.width,
        height=picture.height,
        frames=encoding.frame_count or (probe(encoding.data).frames if picture.is_animated else 1),
        colors=colors,
        palette=palette,
        input_bytes=picture.source_bytes or image.raw_bytes,
        raw_bytes=image.raw_bytes,
        wcss=error,
        psnr=peak_ratio,
        ssimulacra2=chosen.scores.whole,
        is_estimate=chosen.scores.is_estimate,
        kept=chosen.kept,
        notes=(*picture.notes, *chosen.notes),
    )
