"""Reading an image and making it ready for one output format, so that any number of palettes can be tried."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import cast

from quantize.arrays import Bytes
from quantize.color.alpha import flattened, threshold_alpha
from quantize.color.histogram import count_colors, count_film, count_frames
from quantize.errors import OutputError
from quantize.model import VIDEO, Frame, Histogram, Picture
from quantize.options.settings import Goal, Reading, Settings
from quantize.options.values import MAX_COLORS, Color, Format
from quantize.pipeline.nine_patch import Border, is_named_nine_patch, nine_patch_border, resized_nine_patch
from quantize.read.decode import Source, decode
from quantize.read.resize import resized
from quantize.support.scratch import Scratch
from quantize.support.stream import Progress
from quantize.write.formats import OutputFormat, default_format, output_format


@dataclass(frozen=True, eq=False)
class PreparedImage:
    source: Source
    format: OutputFormat
    picture: Picture  # with only such alpha as the format and the palette can hold
    reference: Picture  # what results are compared with: the picture, but with any soft alpha that it lost
    histogram: Histogram
    is_flattened: bool
    durations: tuple[float, ...]
    border: Border | None  # pixels that must stay exact
    uncarried: str | None  # what the only copy holds that no new file can

    @property
    def pinned(self) -> tuple[Color, ...]:
        return self.border.colors if self.border else ()

    @property
    def is_deep_grey(self) -> bool:
        """Whether the samples had more than 8 bits and no colour, as masks, depth maps and scans do."""
        colors = self.histogram.colors
        return self.picture.storage.depth > 8 and bool((colors[:, 1:3] == colors[:, :1]).all())

    @property
    def is_footage(self) -> bool:
        """Whether it is a video, whose codec's noise is not worth keeping however few its colours."""
        return self.picture.source_format == VIDEO and self.picture.is_animated

    @property
    def raw_bytes(self) -> int:
        return self.picture.area * (3 + self.histogram.has_alpha)

    @property
    def marks_unchanged(self) -> bool:
        """Whether this is an animation whose format marks unchanged pixels with a clear entry."""
        return self.picture.is_animated and self.format.table_room is not None

    def is_dictated(self, goal: Goal) -> bool:
        """Whether the goal asks for more of the file than to look like the image."""
        least_region, bleeds, _ = goal.retouching
        return goal.names_colors or least_region > 1 or (bleeds and self.histogram.has_clear)

    def has_few_colors(self, goal: Goal) -> bool:
        """Whether it needs no reducing."""
        return len(self.histogram) <= goal.most_colors

    @cached_property
    def has_own_palettes(self) -> bool:
        """Whether this is an animation that is quantized frame by frame, with too many colours in all."""
        if not self.picture.is_animated or self.is_footage or len(self.histogram) <= MAX_COLORS:
            return False
        is_gif = self.picture.source_format == "gif" and not self.picture.is_resized
        return is_gif or all(len(count_colors(pixels)) <= MAX_COLORS for pixels in self.picture.pixels)


def prepare(
    source: Source,
    format: Format | None,
    settings: Settings,
    threads: int,
    progress: Progress | None = None,
    name: str = "",
) -> PreparedImage:
    source, background = _replayable(source), settings.reading.background
    reference, output = _read(source, format, settings.reading, threads, progress)
    blocks, uncarried = _extras(source, reference, output, settings)
    reference = replace(
        reference,
        name=name,
        notes=(*reference.notes, *_notes(output, settings.goal)),
        metadata=replace(reference.metadata, blocks=blocks),
    )

    (histogram, durations), is_flattened = _count(reference, threads), False
    if background is not None and histogram.has_alpha:
        reference, is_flattened = flattened(reference, background), True
        histogram, _ = _count(reference, threads)
    picture = reference
    if histogram.has_alpha and not output.is_compressed:
        if settings.goal.is_guarded:
            uncarried = "transparency"
        else:
            _check_color_key(output, settings)
    if not _keeps_soft_alpha(output, settings) and (histogram.colors[:, 3] % 255).any():
        histogram, _ = _count(picture := reference.changed(threshold_alpha), threads)

    border = nine_patch_border(source, picture, settings.goal.allowed.bits)
    if progress and picture.is_animated and not picture.is_long:  # a long one tells as it is decoded
        watched = replace(reference, frames=reference.frames.watched(progress))
        picture, reference = watched if picture is reference else picture, watched
    return PreparedImage(
        source, output, picture, reference, histogram, is_flattened, durations, border, uncarried
    )


def source_bytes(source: Source) -> bytes:
    """Return the file that a path or bytes stand for."""
    if isinstance(source, Scratch):
        return source[:]
    is_bytes = isinstance(source, bytes | bytearray | memoryview)
    return bytes(cast("bytes", source)) if is_bytes else Path(cast("str", source)).read_bytes()


def _read(
    source: Source, format: Format | None, reading: Reading, threads: int, progress: Progress | None
) -> tuple[Picture, OutputFormat]:
    """Return the picture and the format that it will be written in, each of which depends on the other."""

    def output_for(source_format: str | None) -> OutputFormat:
        return output_format(format or default_format(source_format))

    picture = decode(
        source,
        max_pixels=reading.max_pixels,
        metadata=reading.metadata,
        keeps_gamut=lambda source_format: reading.keeps_gamut and output_for(source_format).carries_gamut,
        editing=reading.editing,
        resize=resized_nine_patch if is_named_nine_patch(source) else resized,
        most_fps=output_for(VIDEO).most_fps,
        threads=threads,
        progress=progress,
    )
    output = output_for(picture.source_format)
    output.check_size(picture)
    return picture, output


def _extras(
    source: Source, picture: Picture, output: OutputFormat, settings: Settings
) -> tuple[tuple[bytes, ...], str | None]:
    """Return the blocks that a replacement must carry, and what it could not."""
    if settings.goal.is_guarded and picture.source_format == "bmp":
        from quantize.metadata.bmp_header import has_undeclared_alpha

        if has_undeclared_alpha(source_bytes(source)):
            return (), "what some programs read as transparency"
    if not settings.goal.replaces or settings.reading.metadata == "none":
        return (), None
    from quantize.metadata.survey import survey

    return survey(source_bytes(source), output.name, picture.is_edited)


def _count(picture: Picture, threads: int) -> tuple[Histogram, tuple[float, ...]]:
    """Return the colours and the durations, from one pass."""
    durations: list[float] = []

    def pixels(frame: Frame) -> Bytes:
        durations.append(frame.duration)
        return frame.pixels

    histogram = (count_film if picture.is_animated else count_frames)(picture.frames.map(pixels), threads)
    return replace(histogram, gamut=picture.gamut), tuple(durations)


def _replayable(source: Source) -> Source:
    """A pipe gives its bytes once, and a kept original needs them again."""
    if isinstance(source, str | os.PathLike) and os.path.exists(source):
        return source if os.path.isfile(source) or os.path.isdir(source) else Path(source).read_bytes()
    return source


def _notes(output: OutputFormat, goal: Goal) -> list[str]:
    notes = {
        f"{output.title} is not compressed, so it needs no lossy step": goal.asked_lossy
        and not output.is_compressed,
        "the file holds no palette; --json lists it": output.name == "bin" and not goal.palette,
    }
    return [note for note, applies in notes.items() if applies]


def _check_color_key(output: OutputFormat, settings: Settings) -> None:
    """With no alpha, clear pixels are only an index, and whoever reads the file must expect that."""
    if settings.goal.retouching.bleeds:
        raise OutputError(f"{output.title} has no alpha for --bleed to hide colours under")
    given = settings.goal.palette if settings.stages.remapping.mixes_inks else ()
    if all(color[3] for color in (*settings.goal.lock, *given)):
        raise OutputError(
            f"{output.title} has no transparency; give --background COLOR, "
            "or --lock transparent to put the clear pixels on index 0"
        )


def _keeps_soft_alpha(output: OutputFormat, settings: Settings) -> bool:
    inks = settings.goal.palette if settings.stages.remapping.mixes_inks else settings.goal.allowed.catalogue
    asks_for_soft = any(0 < color[3] < 255 for color in (*settings.goal.lock, *inks))
    if asks_for_soft and not output.has_soft_alpha:
        raise OutputError(f"{output.title} cannot hold the partly transparent colours that were asked for")
    return asks_for_soft if inks else output.has_soft_alpha
