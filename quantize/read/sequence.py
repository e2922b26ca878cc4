"""Still images as the frames of one animation."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from quantize.errors import ArgumentError, InputError
from quantize.model import SEQUENCE, Frame, Picture
from quantize.options.values import SEQUENCE_FPS
from quantize.read.base import MOST_FRAMES, Header, Request
from quantize.read.timeline import cut
from quantize.support.parallel import parallel_map
from quantize.support.stream import Stream


def join(
    sources: Sequence[Any], read: Callable[[Any], Picture], request: Request, size: int | None
) -> Picture:
    """Return stills as an animation. `read` gives one in sRGB at the wanted size, anew for each pass."""
    if not len(sources):
        raise ArgumentError("the list of frames is empty")
    if len(sources) > MOST_FRAMES:
        raise InputError(f"too long: the limit is {MOST_FRAMES:,} frames")
    fps, delays = request.editing.fps or SEQUENCE_FPS, request.editing.delays
    if delays and len(delays) != len(sources):
        raise ArgumentError(f"duration lists {len(delays)} times, and there are {len(sources)} frames")
    times = [0, *accumulate(delays)] if delays else [1000 * n / fps for n in range(len(sources) + 1)]
    kept = cut(times, request.editing, request.most_fps)
    numbers = list(kept)

    def still(number: int, like: Picture | None = None) -> Picture:
        source = sources[number]
        name = os.fspath(source) if isinstance(source, str | os.PathLike) else f"frame {number + 1}"
        try:
            picture = read(source)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        if picture.is_animated:
            raise InputError(f"{name} is an animation, and only stills are joined")
        if like and (picture.width, picture.height) != (like.width, like.height):
            raise InputError(
                f"{name} is {picture.width}x{picture.height} and the first is {like.width}x{like.height}; "
                "--resize WxH --fit cover gives all one size"
            )
        return picture

    first = still(numbers[0])
    request.check_length(Header(SEQUENCE, first.width, first.height, len(kept)))

    def frame(number: int) -> Frame:
        picture = first if number == numbers[0] else still(number, first)
        return Frame(picture.pixels.first, kept[number] * (len(kept) > 1))

    def frames() -> Iterator[Frame]:
        for start in range(0, len(numbers), batch := 2 * min(request.threads, 4)):
            yield from parallel_map(frame, numbers[start : start + batch], request.threads)

    return replace(
        first,
        frames=Stream(frames, len(kept)),
        source_format=SEQUENCE,
        source_bytes=size,
        storage=replace(first.storage, table=None, pixels=None, model="color"),
    )
