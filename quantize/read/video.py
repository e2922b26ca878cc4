"""Video, through PyAV.

FFmpeg is given an open file and the name of its demuxer, and may use no protocol. So it never probes for
a playlist, and can open nothing else.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from statistics import median
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from quantize.arrays import Bytes
from quantize.errors import InputError
from quantize.metadata.containers import TruncatedError
from quantize.model import VIDEO, Frame, Storage
from quantize.options.values import VIDEO_FPS, VIDEO_SIDE
from quantize.read.base import Decoded, Header, Request
from quantize.read.color import ColorTags
from quantize.read.identify import HEAD_SIZE, VIDEO_SIGNATURES
from quantize.read.resize import Framing, framing
from quantize.read.samples import Samples, ToSrgb, finish, narrow
from quantize.read.timeline import TIME_TOLERANCE, cut

try:
    import av
    from av.video.reformatter import Interpolation, VideoReformatter
except ImportError:
    raise InputError("reading video needs the video extra: pip install av") from None

if TYPE_CHECKING:
    from av.container import InputContainer

# As in ITU-T H.273. Players show the curves of standard video as if they were sRGB's.
BT709, BT601, UNSPECIFIED, SRGB_CURVE, HDR_CURVES = 1, 6, 2, 13, (16, 18)
WIDE_PRIMARIES = (9, 11, 12)
HD_WIDTH, SD_HEIGHT = 1280, 576  # players take untagged video beyond these for BT.709
NEARLY_SQUARE = 0.01  # scaling to even sides leaves such pixels, which are not worth resampling for
MOST_MISSING = 0.1, 500  # a share of the stated length, and milliseconds more
SCALING = Interpolation.LANCZOS | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
# EXIF's orientation, by the signs of the first four numbers of a display matrix.
ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}
# A tag may be in any encoding. PyAV 19 always allows that, and has dropped the keyword.
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}


class VideoReader:
    """Gives frames at the size and the rate that are wanted, since most of a video's pixels are not."""

    def __init__(self, open_file: Callable[[], IO[bytes]]) -> None:
        self._open_file = open_file
        with self._opened() as (_, stream):
            self.header = Header(VIDEO, stream.codec_context.width, stream.codec_context.height)

    def read(self, request: Request) -> Decoded:
        editing, notes = request.editing, list[str]()
        with self._opened() as (container, stream):
            origin, times = _times(container, stream)
        with self._opened() as (container, stream):
            if (first := next(_decode(container, stream, request), None)) is None:
                raise InputError("the video has no frames")
            shape = float(stream.sample_aspect_ratio or 1)
            has_alpha = _has_side_alpha(stream) or any(part.is_alpha for part in first.format.components)

        rate = 1000 / max(median(b - a for a, b in pairwise(times)), TIME_TOLERANCE)
        # A whole fraction of the source's rate keeps motion even.
        usual_fps = rate / math.ceil(rate / VIDEO_FPS - 0.05) if rate > VIDEO_FPS else VIDEO_FPS
        kept = cut(times, editing, min(editing.fps or usual_fps, request.most_fps))
        if editing.fps is None and rate > 1.05 * VIDEO_FPS:
            notes.append(f"{usual_fps:.3g} of its {rate:.3g} frames a second were kept; --fps sets that")

        orientation = _orientation(first)
        width, height = first.width * (1 if abs(shape - 1) < NEARLY_SQUARE else shape), first.height
        shown = (height, width) if orientation > 4 else (width, height)
        to = framing(shown[0], shown[1], editing.bounds or (VIDEO_SIDE, VIDEO_SIDE), editing.covers)
        if editing.bounds is None and max(shown) > VIDEO_SIDE:
            notes.append(f"it was scaled to {to.width}x{to.height}; --resize sets that")
        if orientation > 4:
            to = Framing(to.height, to.width, (to.crop[1], to.crop[0], to.crop[3], to.crop[2]))
        self.header = Header(VIDEO, to.width, to.height, len(kept))
        request.check(self.header)

        def frames(to_srgb: ToSrgb | None) -> Iterator[Frame]:
            reformatter, moments = VideoReformatter(), [origin + times[number] for number in kept]
            with self._opened() as (container, stream):
                if editing.start and stream.time_base:
                    container.seek(math.floor(moments[0] / 1000 / stream.time_base), stream=stream)
                shown = _on_screen(_decode(container, stream, request), moments)
                for frame, duration in zip(shown, kept.values(), strict=True):
                    yield Frame(_pixels(frame, to, reformatter, to_srgb, has_alpha), duration)

        decoded = Decoded(frames, _color_tags(first), notes=notes, storage=Storage(is_lossy=True))
        decoded.embedded.orientation = orientation
        return decoded

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        with self._open_file() as file:
            head = file.read(HEAD_SIZE)
            demuxer = next(name for name, sign in VIDEO_SIGNATURES.items() if re.match(sign, head, re.DOTALL))
            file.seek(0)
            try:
                with av.open(
                    file,
                    "r",
                    demuxer,
                    container_options={"protocol_whitelist": "none"},
                    **_LENIENT_TAGS,
                ) as container:
                    cover = av.stream.Disposition.attached_pic
                    streams = [stream for stream in container.streams.video if not stream.disposition & cover]
                    if not streams:
                        raise InputError("it holds no video")
                    if streams[0].codec_context is None:
                        raise InputError("its video codec is not one that PyAV decodes")
                    yield container, streams[0]
            except av.FFmpegError as error:
                raise InputError(f"damaged or unsupported video data ({error.strerror})") from error


def _times(container: InputContainer, stream: av.VideoStream) -> tuple[float, list[float]]:
    """Return when the first frame starts, and from there when each one does and the last one ends."""
    spans: dict[float, float] = {}
    reached = 0.0
    for packet in container.demux():
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is None or not packet.size:
            continue
        unit = 1000 * float(packet.time_base)
        reached = max(reached, (stamp + (packet.duration or 0)) * unit)
        if packet.stream.index == stream.index and not packet.is_discard:
            if packet.is_corrupt:
                raise TruncatedError
            spans[stamp * unit] = (packet.duration or 0) * unit
    if reached + MOST_MISSING[1] < (container.duration or 0) / 1000 * (1 - MOST_MISSING[0]):
        raise TruncatedError
    if not spans:
        raise InputError("the video has no frames")
    starts = sorted(spans)
    last = spans[starts[-1]] or (starts[-1] - starts[-2] if len(starts) > 1 else 1000 / VIDEO_FPS)
    return starts[0], [time - starts[0] for time in (*starts, starts[-1] + last)]


def _has_side_alpha(stream: av.VideoStream) -> bool:
    """WebM keeps alpha beside the colour, where only libvpx looks for it."""
    tags = {name.lower(): value for name, value in stream.metadata.items()}
    return tags.get("alpha_mode") == "1" and stream.codec_context.name in ("vp8", "vp9")


def _decode(container: InputContainer, stream: av.VideoStream, request: Request) -> Iterator[av.VideoFrame]:
    decoder = stream.codec_context
    if _has_side_alpha(stream):
        decoder = av.Codec("libvpx" if decoder.name == "vp8" else "libvpx-vp9", "r").create("video")
    # The size may change within a stream. Decoders count their padding too.
    decoder.options = {"max_pixels": str(min(2 * request.max_pixels + (1 << 16), (1 << 31) - 1))}
    decoder.thread_type, decoder.thread_count = "AUTO", request.threads
    for packet in container.demux(stream):
        if packet.pts is None:
            packet.pts = packet.dts
        for frame in decoder.decode(packet):
            if stream.time_base:
                frame.time_base = stream.time_base
            yield frame


def _on_screen(frames: Iterator[av.VideoFrame], moments: list[float]) -> Iterator[av.VideoFrame]:
    """Yield the frame that is shown at each moment."""
    shown, coming = next(frames, None), next(frames, None)
    if shown is None:
        raise InputError("the video has no frames there")
    for moment in moments:
        while coming is not None and 1000 * (coming.time or 0) <= moment + TIME_TOLERANCE / 2:
            shown, coming = coming, next(frames, None)
        yield shown


def _pixels(
    frame: av.VideoFrame, to: Framing, reformatter: VideoReformatter, to_srgb: ToSrgb | None, has_alpha: bool
) -> Bytes:
    left, top, right, bottom = to.crop
    width, height = round(to.width / (right - left)), round(to.height / (bottom - top))
    if frame.colorspace == UNSPECIFIED:
        frame.colorspace = BT709 if frame.width >= HD_WIDTH or frame.height > SD_HEIGHT else BT601
    is_deep = frame.color_trc in HDR_CURVES
    scaled = reformatter.reformat(
        frame, width, height, "rgba64le" if is_deep else "rgba", interpolation=SCALING, threads=1
    )
    x, y = (width - to.width) // 2, (height - to.height) // 2
    samples: Samples = np.array(scaled.to_ndarray()[y : y + to.height, x : x + to.width], order="C")
    if is_deep:
        return finish(to_srgb(samples) if to_srgb else narrow(samples), None, has_alpha)
    return finish(samples, to_srgb, has_alpha)


def _color_tags(frame: av.VideoFrame) -> ColorTags:
    primaries = frame.color_primaries if frame.color_primaries in WIDE_PRIMARIES else BT709
    curve = frame.color_trc if frame.color_trc in HDR_CURVES else SRGB_CURVE
    return ColorTags(code_points=(primaries, curve))


def _orientation(frame: av.VideoFrame) -> int:
    if (data := frame.side_data.get("DISPLAYMATRIX")) is None:
        return 1
    a, b, _, c, d = np.rint(np.frombuffer(bytes(data), np.int32)[:5] / (1 << 16)).clip(-1, 1).tolist()
    return ORIENTATIONS.get((a, b, c, d), 1)
