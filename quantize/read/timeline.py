"""Which frames of a film are shown, and for how long. Times are in milliseconds."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, islice, pairwise

from quantize.errors import InputError
from quantize.model import Frame, Picture
from quantize.options.settings import Editing
from quantize.support.stream import Stream

Cut = dict[int, float]  # the durations of the frames that are kept, by their numbers in the source

TIME_TOLERANCE = 1.0  # containers round their times to this
SHORTEST = 11.0  # browsers slow down a frame that is shorter


def cut(times: Sequence[float], editing: Editing, fps: float) -> Cut:
    """`times` are when each frame starts, from 0, and when the last one ends.

    If some frames come faster than `fps`, those are kept that are on screen at its ticks.
    """
    start, end = editing.start, min(editing.start + editing.duration, times[-1])
    if start >= times[-1]:
        raise InputError(f"it ends at {times[-1] / 1000:g} s, before --start")
    first = min(bisect_right(times, start + TIME_TOLERANCE), len(times) - 1) - 1
    numbers = range(first, max(bisect_left(times, end - TIME_TOLERANCE), first + 1))
    starts = {number: start if number == first else times[number] for number in numbers}
    period = 1000 / fps
    ticks = {math.ceil((time - start - TIME_TOLERANCE) / period): number for number, time in starts.items()}
    if len(ticks) < len(starts):
        on_ticks = ((number, start + tick * period) for tick, number in ticks.items())
        starts = {number: time for number, time in on_ticks if time < end - TIME_TOLERANCE or time == start}
        last = numbers[-1]  # may miss the last tick, but what follows a still stretch is not to be lost
        if last not in starts and times[last] > max(starts.values()) + 2 * period:
            starts[last] = times[last]
    spans = pairwise([*starts.values(), end])
    return {number: max(b - a, SHORTEST) for number, (a, b) in zip(starts, spans, strict=True)}


def retimed(picture: Picture, editing: Editing) -> Picture:
    """Apply the options to an animation whose frames have their own durations."""
    if not picture.is_animated or (editing.fps, editing.start, editing.duration) == (None, 0, math.inf):
        return picture
    durations = [frame.duration for frame in picture.frames]
    kept = cut([0, *accumulate(durations)], editing, editing.fps or 1000)
    if len(kept) == len(durations) and all(map(math.isclose, kept.values(), durations)):
        return picture

    def frames() -> Iterator[Frame]:
        for number, frame in enumerate(islice(picture.frames, max(kept) + 1)):
            if number in kept:
                yield frame._replace(duration=kept[number] * (len(kept) > 1))

    return replace(picture, frames=Stream(frames, len(kept)), is_retimed=True)


def thinned(picture: Picture, step: int) -> Picture:
    """Keep the first of every `step` frames, for as long as they all took."""

    def frames() -> Iterator[Frame]:
        rest = iter(picture.frames)
        for frame in rest:
            yield frame._replace(
                duration=frame.duration + sum(each.duration for each in islice(rest, step - 1))
            )

    return replace(picture, frames=Stream(frames, -(-len(picture.frames) // step)), is_retimed=True)
