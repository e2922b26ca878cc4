"""The figures of the chosen file."""

from __future__ import annotations

from quantize.convert.choose import Choice
from quantize.convert.prepare import PreparedImage
from quantize.metrics.squared_error import psnr, wcss
from quantize.model import Palette, Result
from quantize.options import MAX_COLORS
from quantize.settings import Settings


def measure(image: PreparedImage, choice: Choice, settings: Settings, threads: int) -> Result:
    picture, histogram, candidate = image.picture, image.histogram, choice.candidate
    if candidate.frames is None:
        colors, error, peak_ratio = len(histogram), 0.0, None
        palette = Palette.from_array(histogram.colors) if colors <= MAX_COLORS else Palette(())
    else:
        palette, colors = candidate.palette, len(candidate.palette)
        error = wcss(histogram, palette, settings.stages.fitting.distance.space, threads)
        peak_ratio = psnr(image.reference.pixels, candidate.frames, threads)
    return Result(
        data=candidate.data,
        format=image.format.name,
        width=picture.width,
        height=picture.height,
        frames=len(picture.frames),
        colors=colors,
        palette=palette,
        input_bytes=picture.source_bytes or image.raw_bytes,
        raw_bytes=image.raw_bytes,
        wcss=error,
        psnr=peak_ratio,
        ssimulacra2=candidate.scores.whole if candidate.scores and settings.goal.has_target else None,
        kept=choice.kept,
        notes=(*picture.notes, *choice.notes),
    )
