"""Keeping a box of a picture."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from quantize.arrays import Bytes
from quantize.errors import InputError
from quantize.model import Box, Frame, Picture
from quantize.options.values import Crop


def box_within(crop: Crop, width: int, height: int) -> tuple[Box, tuple[str, ...]]:
    """Return the part of `crop` that lies in a picture of this size, and a note if that is not all of it."""
    left, top, right, bottom = crop
    if left >= width or top >= height:
        raise InputError(f"it is {width}x{height}, and the box of --crop lies outside it")
    box = Box(top, left, min(bottom, height) - top, min(right, width) - left)
    note = f"it is {width}x{height}, so only {box.width}x{box.height} of the box of --crop lies in it"
    return box, (note,) if right > width or bottom > height else ()


def cropped(picture: Picture, box: Box) -> Picture:
    return with_part(picture, box, lambda values: values[box.area].copy())


def with_part(picture: Picture, box: Box, part: Callable[[Bytes], Bytes]) -> Picture:
    """Take the same part of the pixels, the indices and the hidden colours, so that no value changes."""
    if (box.width, box.height) == (picture.width, picture.height):
        return picture

    stored = picture.storage.pixels
    return replace(
        picture,
        frames=picture.frames.map(partial(cut_out, part=part)),
        width=box.width,
        height=box.height,
        storage=replace(picture.storage, pixels=None if stored is None else part(stored)),
        is_cropped=True,
    )


def cut_out(frame: Frame, part: Callable[[Bytes], Bytes]) -> Frame:
    """Take the same part of a frame's pixels and of its indices."""
    return Frame(part(frame.pixels), frame.duration, None if frame.indices is None else part(frame.indices))
