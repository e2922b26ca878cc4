"""All that `convert` does to one image, including leaving it alone when that is better."""

from __future__ import annotations

import math
import os
from dataclasses import replace
from pathlib import Path
from typing import cast

from quantize.color.histogram import count_colors
from quantize.errors import TargetError
from quantize.model import Palette, Result
from quantize.options import MAX_COLORS, Options
from quantize.pipeline import Subject, describe, is_worth_repacking, measure, prepare, render
from quantize.read.decode import Source

LEAST_REPACKING_GAIN = 0.125
OWN_PALETTES = (
    "its frames have palettes of their own, and one for all would look worse (-k 255 asks for that)"
)


def convert_source(source: Source, options: Options) -> Result:
    if isinstance(source, str | os.PathLike) and os.path.exists(source) and not os.path.isfile(source):
        source = _read_once(source)
    return convert_subject(prepare(source, options), options)


def convert_subject(subject: Subject, options: Options) -> Result:
    may_keep = _original_will_do(subject, options)
    if may_keep and options.max_size is not None and (subject.picture.source_bytes or 0) <= options.max_size:
        # What is quantized already, and fits, has nothing to gain from another loss.
        unbounded = replace(options, max_size=None)
        if len(subject.histogram) <= MAX_COLORS or _has_own_palettes(subject, unbounded):
            return replace(convert_subject(subject, replace(unbounded, lossy=None)), ssimulacra2=100.0)
    if may_keep and _has_own_palettes(subject, options):
        return _original(subject, options, OWN_PALETTES)
    try:
        result = _convert(subject, options)
    except TargetError as error:
        # The original reaches any score, but not any size.
        keeps = may_keep or (options.quality is not None and _is_same_kind(subject, options))
        if keeps and len((original := _original(subject, options, str(error))).data) <= (
            options.max_size or math.inf
        ):
            return original
        raise
    # Our own larger files are not repacked, to save time. Doing it on a second run would only be churn.
    is_churn = result.psnr is None and not is_worth_repacking(
        subject, result.input_bytes, result.colors, options
    )
    enough = len(result.data) / (1 - LEAST_REPACKING_GAIN * is_churn)
    if may_keep and result.input_bytes <= enough:
        original = _original(subject, options, "quantizing would save little or nothing")
        if len(original.data) <= min(enough, options.max_size or math.inf):
            return original
    return result


def _convert(subject: Subject, options: Options) -> Result:
    if options.has_target:
        from quantize.targets import meet_target

        trial = meet_target(subject, options)
        return replace(measure(subject, trial.indexed, options), ssimulacra2=trial.score)
    if _has_own_palettes(subject, options):
        from quantize.write.unreduced import encode_unreduced

        if data := encode_unreduced(subject.picture, subject.format, options):
            return replace(
                _unchanged(subject, data), notes=(*subject.picture.notes, f"not reduced: {OWN_PALETTES}")
            )
    return measure(subject, render(subject, options), options)


def _read_once(path: str | os.PathLike[str]) -> Source:
    """A pipe gives its bytes once, and a kept original needs them again."""
    return path if os.path.isdir(path) else Path(path).read_bytes()


def _has_own_palettes(subject: Subject, options: Options) -> bool:
    """Whether this is an animation already quantized frame by frame, and nothing more was asked for."""
    asked = (options.lossy or None, options.quality, options.max_size, options.palette, options.lock or None)
    if options.colors != MAX_COLORS or any(value is not None for value in asked):
        return False
    if subject.picture.frames == 1 or len(subject.histogram) <= MAX_COLORS:
        return False
    frames = subject.picture.pixels
    return subject.picture.source_format == "gif" or all(len(count_colors(f)) <= MAX_COLORS for f in frames)


def _is_same_kind(subject: Subject, options: Options) -> bool:
    """Whether the input is in the format wanted, and no option names colours that it may lack."""
    recolored = options.palette is not None or options.lock or subject.is_flattened
    return subject.picture.source_format == subject.format and not recolored


def _original_will_do(subject: Subject, options: Options) -> bool:
    too_colorful = options.colors == "auto" or int(options.colors) < min(len(subject.histogram), MAX_COLORS)
    return _is_same_kind(subject, options) and not too_colorful


def _original(subject: Subject, options: Options, reason: str) -> Result:
    from quantize.metadata.scrub import scrub

    source = subject.source
    data = (
        bytes(source)
        if isinstance(source, bytes | bytearray | memoryview)
        else Path(cast("str", source)).read_bytes()
    )
    result = _unchanged(subject, scrub(data, subject.format, options.metadata))
    return replace(result, kept=reason, ssimulacra2=100.0 if options.has_target else None)


def _unchanged(subject: Subject, data: bytes) -> Result:
    colors = subject.histogram.colors
    palette = Palette.from_array(colors) if len(colors) <= MAX_COLORS else Palette(())
    return describe(subject, data, palette, len(colors), wcss=0.0, psnr=None)
