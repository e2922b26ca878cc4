"""Open binary files as sources."""

from __future__ import annotations

import os
from typing import IO, TypeAlias, cast

from quantize.errors import ArgumentError, InputError
from quantize.read.decode import OneSource, Source

AnySource: TypeAlias = "Source | IO[bytes]"
AnyImage: TypeAlias = "OneSource | IO[bytes]"  # where a list is several images, and no animation


def rereadable(source: AnySource) -> Source:
    """Return all of an open file as bytes, and any other source as it is. A file keeps its position."""
    if isinstance(source, list | tuple):
        return [rereadable(frame) for frame in source]
    if isinstance(source, os.PathLike) or not hasattr(source, "read"):
        return source
    file = cast("IO[bytes]", source)
    try:
        if not isinstance(file.read(0), str):
            return _contents(file)
    except (OSError, ValueError) as error:  # a closed file raises the second
        raise InputError(f"the open file cannot be read ({error})") from error
    raise ArgumentError('the file is open as text; open it with "rb"')


def _contents(file: IO[bytes]) -> bytes:
    if not (hasattr(file, "seekable") and file.seekable()):
        return file.read()
    position = file.tell()
    file.seek(0)
    data = file.read()
    file.seek(position)
    return data
