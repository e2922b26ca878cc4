"""A frame that changes nothing on screen only makes the one before it last longer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np

from quantize.model import Frame, IndexedFrame
from quantize.remap.patches import TimedUpdate

AnyFrame = TypeVar("AnyFrame", Frame, IndexedFrame, TimedUpdate)

LONGEST = 60_000  # milliseconds, which every format can store to its own precision


def merged(frames: Iterable[AnyFrame]) -> Iterator[AnyFrame]:
    """Merge equal frames. If nothing moves, two are kept, so that the file stays an animation."""
    rest = iter(frames)
    shown, duration, repeat, has_moved = next(rest), 0.0, None, False
    for frame in rest:
        duration += repeat.duration if repeat else 0
        if shown.duration + duration + frame.duration <= LONGEST and _repeats(shown, frame):
            repeat = frame
        else:
            yield shown._replace(duration=shown.duration + duration)
            shown, duration, repeat, has_moved = frame, 0, None, True
    if repeat and has_moved:
        duration, repeat = duration + repeat.duration, None
    yield shown._replace(duration=shown.duration + duration)
    if repeat:
        yield repeat


def _repeats(before: AnyFrame, frame: AnyFrame) -> bool:
    if isinstance(frame, Frame):
        return np.array_equal(before.pixels, frame.pixels)
    if isinstance(frame, TimedUpdate):
        return not frame.lifetimes.any()
    if frame.patch and frame.patch.is_erased:
        return False
    area = frame.changed_box(before).area
    if frame.is_over and (frame.indices[area] == frame.palette.clear_index).all():
        return True
    is_alike = (frame.palette, frame.is_over) == (before.palette, before.is_over)
    return is_alike and np.array_equal(before.indices[area], frame.indices[area])


def frames_to_write(frames: Iterable[AnyFrame], keeps_equal: bool) -> Iterable[AnyFrame]:
    """Merge equal frames, unless a program may find them by their numbers."""
    return frames if keeps_equal else merged(frames)
