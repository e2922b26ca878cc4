"""What every reader is asked and what it answers."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from io import BytesIO
from typing import IO, Any, Literal, NamedTuple, Protocol

from quantize.errors import InputError
from quantize.metadata.containers import TruncatedError
from quantize.metadata.embedded import Embedded
from quantize.model import Box, Frame, Storage
from quantize.options.settings import UNEDITED, Editing
from quantize.options.values import MOST_FPS
from quantize.read.color import ColorTags
from quantize.read.samples import Table, ToSrgb
from quantize.updates import Update

MOST_FRAMES, MOST_FILM_PIXELS = 100_000, 4_000_000_000
Disposal = Literal["keep", "clear", "restore"]


class Header(NamedTuple):
    """The size as stored, before any turn. `format` is None for pixels from memory."""

    format: str | None
    width: int
    height: int
    frames: int = 1

    def check_holds(self, box: Box) -> None:
        if box.right > self.width or box.bottom > self.height:
            raise InputError("a frame lies outside the image")


class Request(NamedTuple):
    max_pixels: int
    at_least: int | None = None  # pixels that must remain if the image is read at a smaller scale
    editing: Editing = UNEDITED
    most_fps: float = MOST_FPS  # that the output can show
    threads: int = 1

    def check(self, header: Header) -> None:
        _, width, height, _ = header
        if (pixels := width * height) > self.max_pixels:
            raise InputError(
                f"too large: {width}x{height} is {pixels:,} pixels "
                f"and the limit is {self.max_pixels:,} (--max-pixels)"
            )
        self.check_length(header)

    def check_length(self, header: Header) -> None:
        _, width, height, frames = header
        if frames > MOST_FRAMES or (frames > 1 and width * height * frames > MOST_FILM_PIXELS):
            raise InputError(
                f"too long: {width}x{height} in {frames:,} frames, and the limits are {MOST_FRAMES:,} frames "
                f"and {MOST_FILM_PIXELS:,} pixels in all"
            )


class StoredPatch(NamedTuple):
    """What a file stores of one frame."""

    box: Box
    data: Any  # what its reader needs to decode it
    duration: float = 0
    blends: bool = False  # over the canvas, or in place of it
    afterwards: Disposal = "keep"


@dataclass(frozen=True, eq=False)
class Decoded:
    """All that is known of a source, and the way to its pixels."""

    # One pass over the frames, not yet upright, with the given conversion applied to their colours.
    # They may still have colours under alpha 0. An animation's passes share no state, and need no open file.
    frames: Callable[[ToSrgb | None], Iterable[Frame]]
    tags: ColorTags = field(default_factory=ColorTags)
    embedded: Embedded = field(default_factory=Embedded)
    notes: list[str] = field(default_factory=list)
    plays: int = 0
    storage: Storage = field(default_factory=Storage)  # its model, its depth and whether it is lossy
    table: Table | None = None  # of the frames' indices
    updates: Callable[[], Iterable[Update]] | None = None  # the same pass, if it needs no conversion


class Reader(Protocol):
    """Reads one source. Its constructor reads only the header, whose size `read` may make smaller."""

    header: Header

    def read(self, request: Request) -> Decoded: ...


class StrictStream(BytesIO):
    """Refuses to be read past its end, where a program may have told Pillow to make up the rest."""

    def read(self, size: int | None = -1) -> bytes:
        if not (data := super().read(size)) and size:
            raise TruncatedError
        return data


def read_whole(stream: IO[bytes]) -> bytes:
    """Return all of a stream. It is given the size, or a buffered file would make a second copy."""
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    return stream.read(size)
