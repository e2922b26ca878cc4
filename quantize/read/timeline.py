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
from quantize.options.values import MOST_FPS
from quantize.support.stream import Stream

Cut = dict[int, float]  # the durations of the frames that are kept, by their numbers in the source

TIME_TOLERANCE = 1.0  # containers round their times to this
SHORTEST = 11.0  # browsers slow down a frame that is shorter
PAUSE_RATIO = 2.5  # between two frames' durations, which rounding to a format's units stays under


def cut(times: Sequence[float], editing: Editing, most_fps: float, fps: float | None = None) -> Cut:
    """Return the frames to keep. `times` are when each starts, from 0, and when the last one ends.

    If some come faster than `fps` or the output's `most_fps`, those are kept that are on screen at its ticks.
    """
    start, end = editing.start, min(editing.end, times[-1])
    if start >= times[-1]:
        raise InputError(f"it ends at {times[-1] / 1000:g} s, before --start")
    first = min(bisect_right(times, start + TIME_TOLERANCE), len(times) - 1) - 1
    numbers = range(first, max(bisect_left(times, end - TIME_TOLERANCE), first + 1))
    starts = {number: start if number == first else times[number] for number in numbers}
    period, last = 1000 / min(fps or most_fps, most_fps) * editing.speed, numbers[-1]
    ticks = {math.ceil((time - start - TIME_TOLERANCE) / period): number for number, time in starts.items()}
    if len(ticks) < len(starts):
        on_ticks = ((number, start + tick * period) for tick, number in ticks.items())
        starts = {number: time for number, time in on_ticks if time < end - TIME_TOLERANCE or time == start}
        # The last frame may miss the last tick, but what follows a still stretch is not to be lost.
        if last not in starts and times[last] > max(starts.values()) + 2 * period:
            starts[last] = times[last]
    spans = pairwise([*starts.values(), end])
    kept = {number: (b - a) / editing.speed for number, (a, b) in zip(starts, spans, strict=True)}
    if editing.hold:
        kept[last] = kept.get(last, 0) + editing.hold
    return _none_shorter(kept, 1000 / most_fps)


def _none_shorter(kept: Cut, shortest: float) -> Cut:
    """Lengthen the frames that are too short, with time from those that follow."""
    durations: Cut = {}
    debt = 0.0
    for number, duration in kept.items():
        durations[number] = max(duration - debt, shortest)
        debt += durations[number] - duration
    return durations


def retimed(picture: Picture, editing: Editing, most_fps: float) -> Picture:
    """Apply the options to an animation whose frames have their own durations."""
    may_be_too_fast = most_fps < MOST_FPS and picture.source_format != "gif"  # for a GIF to show
    if not (picture.is_animated and (editing.changes_times or may_be_too_fast)):
        return picture
    durations = [frame.duration for frame in picture.frames]
    return with_frames(picture, cut([0, *accumulate(durations)], editing, most_fps, editing.fps), durations)


def with_frames(picture: Picture, kept: Cut, durations: Sequence[float]) -> Picture:
    """Return an animation with only the `kept` frames, given the `durations` that it has."""
    if len(kept) == len(durations) and all(map(math.isclose, kept.values(), durations)):
        return picture

    def frames() -> Iterator[Frame]:
        for number, frame in enumerate(islice(picture.frames, max(kept) + 1)):
            if number in kept:
                yield frame._replace(duration=kept[number] * (len(kept) > 1))

    return replace(picture, frames=Stream(frames, len(kept)), is_retimed=True)


def thinned(picture: Picture, step: int) -> Picture:
    """Keep one of every `step` frames, for as long as they all took: the first, unless one is a pause."""
    if step == 1:
        return picture

    def frames() -> Iterator[Frame]:
        rest = iter(picture.frames)
        for shown in rest:
            total = shown.duration
            for frame in islice(rest, step - 1):
                total += frame.duration
                shown = frame if frame.duration > PAUSE_RATIO * shown.duration else shown
            yield shown._replace(duration=total)

    return replace(picture, frames=Stream(frames, -(-len(picture.frames) // step)), is_retimed=True)
