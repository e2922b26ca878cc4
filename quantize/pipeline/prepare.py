"""Reading an image and making it ready for one output format, so that any number of palettes can be tried."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Literal, cast

from quantize.arrays import Bytes
from quantize.color.alpha import flattened, threshold_alpha
from quantize.color.grid import Grid
from quantize.color.histogram import count_colors, count_film, count_frames, count_updates
from quantize.errors import OutputError
from quantize.metadata.mark import has_mark
from quantize.metadata.mark import mark as mark_for
from quantize.model import VIDEO, Frame, Histogram, Palette, Picture
from quantize.options.constraints import whole_palette
from quantize.options.settings import UNEDITED, Reading, Settings
from quantize.options.values import MAX_COLORS, Color, Format, MetadataPolicy
from quantize.palette.order import in_table_order
from quantize.pipeline.nine_patch import (
    Border,
    cropped_nine_patch,
    is_named_nine_patch,
    nine_patch_border,
    resized_nine_patch,
    source_name,
)
from quantize.read.crop import cropped
from quantize.read.decode import Source, decode
from quantize.read.resize import at_own_size, grid_of, resized
from quantize.remap.exact import look_up
from quantize.support.caching import cached_property
from quantize.support.scratch import Scratch
from quantize.support.stream import Progress, Stream
from quantize.updates import PatchedFrames, Update
from quantize.write.formats import OutputFormat, default_format, output_format

DEEP_COLOR = 16  # bits a sample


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
    scrubbing: MetadataPolicy  # for the original, if that is kept
    mark: Literal["none", "other", "same"]  # whether it was reduced already, and under these options

    @property
    def pinned(self) -> tuple[Color, ...]:
        return self.border.colors if self.border else ()

    @property
    def deep_samples(self) -> str | None:
        """Name samples of more than 8 bits that may be a master's or measurements, as a phone's are not."""
        colors, depth = self.histogram.colors, self.picture.storage.depth
        is_grey = depth > 8 and bool((colors[:, 1:3] == colors[:, :1]).all())
        return f"{depth}-bit {'grey' if is_grey else 'colour'}" if is_grey or depth >= DEEP_COLOR else None

    @cached_property
    def data_kind(self) -> str | None:
        """What the picture seems to be, such as "a normal map", if its values are for a program to read."""
        from quantize.color.data import recognise_data

        picture, name = self.reference, os.path.basename(source_name(self.source))
        if picture.storage.hidden == "data":
            return "a texture whose alpha is no transparency"
        return None if picture.is_animated else recognise_data(picture.pixels.first, self.histogram, name)

    @cached_property
    def grid(self) -> Grid | None:
        """The cells, if it is enlarged pixel art."""
        return None if self.border or self.is_footage else grid_of(self.reference)

    @cached_property
    def cells(self) -> PreparedImage:
        """The image with one pixel for each cell of its grid."""
        assert self.grid
        picture = at_own_size(self.picture, self.grid)
        reference = picture if self.picture is self.reference else at_own_size(self.reference, self.grid)
        return replace(self, picture=picture, reference=reference, histogram=_count(picture, 1)[0])

    @cached_property
    def original(self) -> bytes:
        """The input's own file, without the metadata that a copy of it must lose."""
        from quantize.metadata.scrub import scrub

        data = source_bytes(self.source)
        return data if self.scrubbing == "all" else scrub(data, self.format.name, self.scrubbing)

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
    file = cache(partial(source_bytes, source))
    mark = _mark(file, format, settings)
    # What these options made is cropped, resized and retimed already.
    reading = settings.reading._replace(editing=UNEDITED) if mark == "same" else settings.reading
    reference, output = _read(source, format, reading, threads, progress)
    if settings.options.document and mark != "same":
        from quantize.page.cleaning import cleaned

        reference = cleaned(reference, background)
    if mark == "none" and reference.is_animated and reference.source_format == output.name:
        mark = "other" if has_mark(file(), output.name) else "none"
    blocks, uncarried = _extras(file, reference, output, settings)
    reference = replace(
        reference,
        name=name,
        notes=(*reference.notes, *_notes(output, settings)),
        metadata=replace(reference.metadata, blocks=blocks),
    )

    (histogram, durations), is_flattened = _count(reference, threads), False
    if background is not None and histogram.has_alpha:
        reference, is_flattened = flattened(reference, background), True
        histogram, _ = _count(reference, threads)
    if settings.keeps_values and len(histogram) <= MAX_COLORS:
        reference = _with_hidden_table(reference, settings)
    picture = reference
    if histogram.has_alpha and not output.is_compressed:
        if settings.is_guarded:
            uncarried = "transparency"
        else:
            _check_color_key(output, settings)
    if not _keeps_soft_alpha(output, settings) and (histogram.colors[:, 3] % 255).any():
        histogram, _ = _count(picture := reference.changed(threshold_alpha), threads)

    border = nine_patch_border(source, picture, settings.fitting.allowed.bits)
    if progress and picture.is_animated and not picture.is_long:  # a long one tells as it is decoded
        watched = replace(reference, frames=reference.frames.watched(progress))
        picture, reference = watched if picture is reference else picture, watched
    scrubbing = (
        "all" if settings.replaces and settings.reading.metadata != "none" else settings.reading.metadata
    )
    return PreparedImage(
        source,
        output,
        picture,
        reference,
        histogram,
        is_flattened,
        durations,
        border,
        uncarried,
        scrubbing,
        mark,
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
        crop=cropped_nine_patch if is_named_nine_patch(source) else cropped,
        resize=resized_nine_patch if is_named_nine_patch(source) else resized,
        most_fps=lambda source_format: output_for(source_format).most_fps,
        threads=threads,
        progress=progress,
    )
    output = output_for(picture.source_format)
    output.check_size(picture)
    return picture, output


def _mark(
    file: Callable[[], bytes], format: Format | None, settings: Settings
) -> Literal["none", "other", "same"]:
    """Return the mark of a file that is to be replaced."""
    if not (settings.replaces and format):
        return "none"
    data = file()
    return "same" if has_mark(data, format, settings.key) else "other" if has_mark(data, format) else "none"


def _extras(
    file: Callable[[], bytes], picture: Picture, output: OutputFormat, settings: Settings
) -> tuple[tuple[bytes, ...], str | None]:
    """Return the blocks that a replacement must carry, and what it could not."""
    if not settings.replaces:
        return (), None
    from quantize.metadata.bmp_header import has_undeclared_alpha
    from quantize.metadata.survey import Extras, survey

    data, key, options = file(), settings.key, settings.options
    blocks, uncarried = (
        Extras() if options.metadata == "none" else survey(data, output.name, picture.is_edited)
    )
    if output.name == "bmp" and has_undeclared_alpha(data):
        uncarried = "what some programs read as transparency"
    if settings.floor is None and (picture.is_animated or _would_wear(settings)):
        blocks = (mark_for(output.name, key), *blocks)
    return blocks, uncarried


def _would_wear(settings: Settings) -> bool:
    """Whether a second run could change a still. Else its few colours show that it was reduced already."""
    options = settings.options
    is_lossy = options.lossy or options.quality is not None or options.max_size or options.colors == "auto"
    is_constrained = settings.names_colors or options.bleed
    shrinks_again = options.crop or isinstance(options.resize, float)
    is_reworked = settings.is_forced or settings.is_shared or options.despeckle or shrinks_again
    return bool(is_reworked or (is_lossy and is_constrained))


def _with_hidden_table(picture: Picture, settings: Settings) -> Picture:
    """Give a still with colours under alpha 0 a table of all its values, if one holds them."""
    storage = picture.storage
    if storage.pixels is None or (storage.model == "grey" and settings.is_guarded):
        return picture
    if len(colors := count_colors(storage.pixels).colors) > MAX_COLORS:
        return picture
    table = in_table_order(Palette.from_array(colors).colors, ())
    frame = picture.frames.first._replace(indices=look_up(storage.pixels, table))
    return replace(picture, frames=Stream.of([frame]), storage=replace(storage, table=table))


def _count(picture: Picture, threads: int) -> tuple[Histogram, tuple[float, ...]]:
    """Return the colours and the durations, from one pass."""
    durations: list[float] = []

    def pixels(frame: Frame) -> Bytes:
        durations.append(frame.duration)
        return frame.pixels

    def timed(update: Update) -> Update:
        durations.append(update.duration)
        return update

    if isinstance(frames := picture.frames, PatchedFrames):
        histogram = count_updates(map(timed, frames.updates), len(frames))
    else:
        histogram = (count_film if picture.is_animated else count_frames)(frames.map(pixels), threads)
    return replace(histogram, gamut=picture.gamut), tuple(durations)


def _replayable(source: Source) -> Source:
    """Read a pipe into memory, since a kept original needs its bytes again. Return other sources as is."""
    if isinstance(source, str | os.PathLike) and os.path.exists(source):
        return source if os.path.isfile(source) or os.path.isdir(source) else Path(source).read_bytes()
    return source


def _notes(output: OutputFormat, settings: Settings) -> list[str]:
    notes = {
        f"{output.title} is not compressed, so it needs no lossy step": settings.options.lossy
        and not output.is_compressed,
        "the file holds no palette; --json lists it": output.name == "bin" and not settings.palette,
    }
    return [note for note, applies in notes.items() if applies]


def _check_color_key(output: OutputFormat, settings: Settings) -> None:
    """Refuse clear pixels in a format without alpha, unless the user gave them an index."""
    if settings.options.bleed:
        raise OutputError(f"{output.title} has no alpha for --bleed to hide colours under")
    given = whole_palette(settings.options)
    if all(color[3] for color in (*settings.fitting.lock, *given)):
        raise OutputError(
            f"{output.title} has no transparency; give --background COLOR, "
            "or --lock transparent to put the clear pixels on index 0"
        )


def _keeps_soft_alpha(output: OutputFormat, settings: Settings) -> bool:
    inks = whole_palette(settings.options) or settings.fitting.allowed.catalogue
    asks_for_soft = any(0 < color[3] < 255 for color in (*settings.fitting.lock, *inks))
    if asks_for_soft and not output.has_soft_alpha:
        raise OutputError(f"{output.title} cannot hold the partly transparent colours that were asked for")
    return asks_for_soft if inks else output.has_soft_alpha
