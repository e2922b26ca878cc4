"""Reading an image and making it ready for one output format, so that any number of palettes can be tried."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from quantize.color.alpha import flatten, threshold_alpha
from quantize.color.histogram import count_colors, count_frames
from quantize.errors import OutputError
from quantize.model import Histogram, Picture
from quantize.options import MAX_COLORS, Format
from quantize.read.decode import Source, decode
from quantize.settings import Goal, Settings
from quantize.write.formats import OutputFormat, default_format, output_format


@dataclass(frozen=True, eq=False)
class PreparedImage:
    source: Source
    format: OutputFormat
    picture: Picture  # with only such alpha as the format and the palette can hold
    reference: Picture  # what results are compared with: the picture, but with any soft alpha that it lost
    histogram: Histogram
    is_flattened: bool

    @property
    def raw_bytes(self) -> int:
        return self.picture.area * (3 + self.histogram.has_alpha)

    @property
    def marks_unchanged(self) -> bool:
        """Whether this is an animation whose format marks unchanged pixels with a clear entry."""
        return self.picture.is_animated and self.format.table_room is not None

    def has_few_colors(self, goal: Goal) -> bool:
        """Whether it needs no reducing."""
        return len(self.histogram) <= goal.most_colors

    @cached_property
    def has_own_palettes(self) -> bool:
        """Whether this is an animation that is quantized frame by frame, with too many colours in all."""
        if not self.picture.is_animated or len(self.histogram) <= MAX_COLORS:
            return False
        is_gif = self.picture.source_format == "gif"
        return is_gif or all(len(count_colors(pixels)) <= MAX_COLORS for pixels in self.picture.pixels)


def prepare(source: Source, format: Format | None, settings: Settings, threads: int) -> PreparedImage:
    source, reading = _replayable(source), settings.reading
    reference = decode(source, max_pixels=reading.max_pixels, metadata=reading.metadata)
    output = output_format(format or default_format(reference.source_format))
    output.check_size(reference)

    is_flattened = False
    if reading.background is not None and any(pixels[..., 3].min() < 255 for pixels in reference.pixels):
        reference, is_flattened = reference.changed(partial(flatten, background=reading.background)), True
    picture = reference if _keeps_soft_alpha(output, settings) else reference.changed(threshold_alpha)
    return PreparedImage(
        source, output, picture, reference, count_frames(picture.pixels, threads), is_flattened
    )


def _replayable(source: Source) -> Source:
    """A pipe gives its bytes once, and a kept original needs them again."""
    if isinstance(source, str | os.PathLike) and os.path.exists(source):
        return source if os.path.isfile(source) or os.path.isdir(source) else Path(source).read_bytes()
    return source


def _keeps_soft_alpha(output: OutputFormat, settings: Settings) -> bool:
    inks = settings.goal.palette if settings.stages.remapping.mixes_inks else ()
    asks_for_soft = any(0 < color[3] < 255 for color in (*settings.goal.lock, *inks))
    if asks_for_soft and not output.has_soft_alpha:
        raise OutputError(
            f"{output.name.upper()} cannot hold the partly transparent colours that were asked for"
        )
    return asks_for_soft if inks else output.has_soft_alpha
