"""What every reader is asked and what it answers."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from quantize.errors import InputError
from quantize.metadata.embedded import Embedded
from quantize.model import Bytes


class Header(NamedTuple):
    """The size as stored, before any turn. `format` is None for pixels from memory."""

    format: str | None
    width: int
    height: int
    frames: int = 1


class Request(NamedTuple):
    max_pixels: int
    at_least: int | None = None  # pixels that must remain if the image is read at a smaller scale

    def check(self, header: Header) -> None:
        _, width, height, frames = header
        if (pixels := width * height * frames) > self.max_pixels:
            size = f"{width}x{height}" + (f" in {frames} frames" if frames > 1 else "")
            raise InputError(
                f"too large: {size} is {pixels:,} pixels and the limit is {self.max_pixels:,} (--max-pixels)"
            )


@dataclass(frozen=True, eq=False)
class Decoded:
    """Whole sRGB frames as in a Picture, but not yet upright."""

    pixels: Bytes
    embedded: Embedded = field(default_factory=Embedded)
    notes: list[str] = field(default_factory=list)
    durations: tuple[float, ...] = ()
    plays: int = 0


class Reader(Protocol):
    """Making one reads the header and allocates no pixels."""

    header: Header

    def read(self, request: Request) -> Decoded: ...
