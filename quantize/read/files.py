"""What a program may hand over as a source, beyond paths, bytes, PIL images and arrays."""

from __future__ import annotations

import os
from collections.abc import Iterator
from io import BytesIO
from typing import IO, Any, Protocol, TypeAlias, cast

import numpy as np

from quantize.errors import ArgumentError, InputError
from quantize.read.decode import OneSource, Source
from quantize.read.spooled import SpooledFrames


class Figure(Protocol):
    """matplotlib's, which is known by its method so that nothing is imported for it."""

    def savefig(self, fname: IO[bytes], *, format: str) -> Any: ...


AnyImage: TypeAlias = "OneSource | IO[bytes] | Figure | memoryview"  # where a list is several images
AnySource: TypeAlias = "Source | AnyImage | Iterator[AnyImage]"


def rereadable_film(source: AnySource) -> Source:
    """Return what `rereadable` does, where a generator may give the frames of an animation."""
    if isinstance(source, Iterator) and not hasattr(source, "read"):
        return SpooledFrames(map(rereadable, source))
    return rereadable(source)


def rereadable(source: AnySource) -> Source:
    """Return an open file or a figure as bytes, and a canvas's buffer as an array."""
    if isinstance(source, list | tuple):
        return [rereadable(frame) for frame in source]
    if isinstance(source, memoryview):
        return np.asarray(source) if source.ndim > 1 else bytes(source)
    if hasattr(source, "savefig"):
        source.savefig(drawn := BytesIO(), format="png")
        return drawn.getvalue()
    if isinstance(source, os.PathLike) or not hasattr(source, "read"):
        return cast("Source", source)
    file = cast("IO[bytes]", source)
    try:
        if not isinstance(file.read(0), str):
            return _contents(file)
    except (OSError, ValueError) as error:  # a closed file raises the second
        raise InputError(f"the open file cannot be read ({error})") from error
    raise ArgumentError('the file is open as text; open it with "rb"')


def _contents(file: IO[bytes]) -> bytes:
    """Return all of a file, which keeps its position."""
    if not (hasattr(file, "seekable") and file.seekable()):
        return file.read()
    position = file.tell()
    file.seek(0)
    data = file.read()
    file.seek(position)
    return data
