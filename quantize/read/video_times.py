"""When a video's frames are on screen, from its packets and without decoding. Times are in milliseconds."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from itertools import pairwise
from statistics import median
from typing import TYPE_CHECKING, Any, NamedTuple

from quantize.errors import InputError
from quantize.metadata.containers import TruncatedError
from quantize.options.values import VIDEO_FPS
from quantize.read.timeline import SHORTEST, TIME_TOLERANCE

if TYPE_CHECKING:
    from av import Packet, VideoStream
    from av.container import InputContainer

# Opens the file anew, with the given options of its demuxer.
Opener = Callable[..., AbstractContextManager[tuple["InputContainer", "VideoStream"]]]

USUAL_OVERHANG = 250  # by which sound outlasts the picture in an ordinary film


class Schedule(NamedTuple):
    starts: list[float]  # of the frames, in order
    end: float
    step: float  # the usual time from one frame to the next
    lead: int | None  # the stamp of a frame that was trimmed away, and yet is on screen at the start


def has_decoding_times(container: InputContainer) -> bool:
    """Whether only the order of decoding is timed. A frame is then shown when the decoder lets it out."""
    return container.format.name == "avi"


def read_schedule(opened: Opener, is_completed: bool) -> Schedule:
    """Return when the frames show. `is_completed` is whether the writer filled in the header's sizes."""
    durations: dict[float, float] = {}
    trimmed, first, final, sound_end = list[int](), None, None, 0.0
    with opened() as (container, stream):
        unit, is_delayed = 1000 * float(stream.time_base or 0), has_decoding_times(container)
        for packet in container.demux():
            stamp = packet.dts if packet.pts is None or is_delayed else packet.pts
            if stamp is None or not packet.size:
                continue
            if packet.stream.index != stream.index:
                if packet.stream.type == "audio" and not packet.is_discard:
                    sound_end = 1000 * float((stamp + (packet.duration or 0)) * packet.time_base)
            elif packet.is_corrupt:
                raise TruncatedError
            elif packet.is_discard:
                trimmed.append(stamp)
            else:
                first, final = packet if first is None else first, packet
                durations[stamp * unit] = 0 if is_delayed else (packet.duration or 0) * unit
        if first is None or final is None:
            raise InputError("the video has no frames")
        # y4m is bare frames, so whatever is left over is a part of one.
        if container.format.name == "yuv4mpegpipe" and (final.pos or 0) + final.size < (container.size or 0):
            raise TruncatedError
        delay = stream.codec_context.reorder_depth if is_delayed else 0
        stated_end = stream.duration * unit if stream.duration else (container.duration or 0) / 1000
        is_ffmpegs = any(tag.startswith("Lavf") for tag in container.metadata.values())
        if not is_completed and (is_ffmpegs or is_delayed):
            stated_end = 0  # a guess made for a pipe; other tools add the true one to a browser's WebM

    starts = sorted(durations)
    step = max(median([b - a for a, b in pairwise(starts)] or [1000 / VIDEO_FPS]), TIME_TOLERANCE)
    last = durations[starts[-1]] if durations[starts[-1]] >= SHORTEST else step
    starts = [*starts, *(starts[-1] + step * (1 + number) for number in range(delay))][delay:]
    origin, lead = starts[0] if delay else 0, None
    if earlier := [stamp for stamp in trimmed if stamp * unit < starts[0]]:
        origin = -_lost_lead(opened, first) * unit
        if -origin > step:  # less would only flash what was trimmed away
            starts, lead = [starts[0] + origin, *starts], max(earlier)

    # Screen recorders write nothing while the picture is still, so only the file's length tells of that.
    end, file_end = starts[-1] + last, origin + max(stated_end, sound_end)
    if abs(file_end - end) > USUAL_OVERHANG and file_end > starts[-1] + TIME_TOLERANCE:
        end = file_end
    return Schedule(starts, end, step, lead)


def _lost_lead(opened: Opener, first: Packet[Any]) -> int:
    """Return how far into a trimmed MP4 its first whole frame lies, which FFmpeg moves to the start."""
    with opened(advanced_editlist="0") as (container, stream):
        stamps = (packet.pts for packet in container.demux(stream) if packet.pos == first.pos)
        return max((next(stamps, None) or 0) - (first.pts or 0), 0)
