"""What an output format declares. A new one is a module with a `FORMAT`, named in `values.Format`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Literal, NamedTuple

from quantize.errors import OutputError
from quantize.model import SEQUENCE, VIDEO, Frame, IndexedFrame, Picture
from quantize.options.values import COMPRESSED_FORMATS, FORMATS, IMAGE_FORMATS, MOST_FPS, Effort, Format
from quantize.remap.frames import CostModel


class Packing(NamedTuple):
    """How to compress frames that do not come with their compression."""

    effort: Effort
    is_thorough: bool = True  # for pixels with many exact repeats, which nothing else can make smaller
    tries_filters: bool = True  # dither is noise to a filter
    threads: int = 1
    is_grey: bool = False  # the table is every grey level in order, and is to be stored as grey
    # What a still in true colour stays at least: 8-bit grey and alpha, or RGB. Else it takes the fewest bits.
    model: Literal["grey", "color"] | None = None
    is_packed_dither: bool = False  # a lossy dither in short indices, which no filter helps


Writer = Callable[[Picture, Iterable[IndexedFrame], Packing], bytes]


class OutputFormat(NamedTuple):
    name: Format
    suffixes: tuple[str, ...]
    most_side: int  # in pixels
    has_soft_alpha: bool  # else pixels are clear or opaque
    carries_gamut: bool  # else it is sRGB
    cost_model: CostModel
    # How far a table of so many entries can grow at next to no cost. None if the file has no table of ours.
    table_room: Callable[[int], int] | None
    write: Writer
    # For frames that no one palette holds. A format without it takes a palette for each frame.
    write_true_color: Callable[[Picture, Iterable[Frame], Packing], bytes] | None = None
    changes_palette: bool = True  # from frame to frame
    most_fps: float = MOST_FPS

    @property
    def is_compressed(self) -> bool:
        """Else it holds one picture, with no alpha, in bytes that depend only on its size and depth."""
        return self.name in COMPRESSED_FORMATS

    @property
    def title(self) -> str:
        return self.name.upper() if self.name in IMAGE_FORMATS else f"a .{self.name} file"

    def check_size(self, picture: Picture) -> None:
        if picture.is_animated and not self.is_compressed:
            raise OutputError(f"{self.title} holds one picture, and this has {len(picture.frames)} frames")
        if max(picture.width, picture.height) > self.most_side:
            raise OutputError(
                f"{self.title} holds at most {self.most_side} pixels a side, "
                f"and this is {picture.width}x{picture.height}"
            )


def uncompressed_format(name: Format, write: Writer) -> OutputFormat:
    return OutputFormat(
        name,
        suffixes=(f".{name}",),
        most_side=(1 << 31) - 1,
        has_soft_alpha=False,
        carries_gamut=False,
        cost_model="deflate",  # no lossy step is taken
        table_room=lambda colors: colors,
        write=write,
        changes_palette=False,
    )


def output_format(name: Format) -> OutputFormat:
    format: OutputFormat = import_module(f"quantize.write.{name}").FORMAT
    return format


def format_of_suffix(suffix: str) -> Format | None:
    return next((name for name in FORMATS if suffix.lower() in output_format(name).suffixes), None)


def default_format(source_format: str | None) -> Format:
    """A file stays in its format if we compress that. Else a film becomes GIF, and the rest our first."""
    if source_format in (VIDEO, SEQUENCE):
        return "gif"
    return next((name for name in COMPRESSED_FORMATS if name == source_format), FORMATS[0])
