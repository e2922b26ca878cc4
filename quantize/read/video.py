"""Video, through PyAV.

FFmpeg is given an open file and the name of its demuxer, and may use no protocol. So it never probes for
a playlist, and can open nothing else.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np

from quantize.arrays import Bytes, is_opaque
from quantize.errors import InputError, how_to_install
from quantize.model import VIDEO, Box, Frame, Storage
from quantize.options.values import VIDEO_FPS, VIDEO_SIDE
from quantize.read.base import Decoded, Header, Request
from quantize.read.color import ColorTags
from quantize.read.crop import box_within
from quantize.read.identify import HEAD_SIZE, VIDEO_SIGNATURES
from quantize.read.orientation import SIDEWAYS, stored_box
from quantize.read.resize import Framing, framing, resize_pixels
from quantize.read.samples import Samples, ToSrgb, finish, narrow
from quantize.read.timeline import TIME_TOLERANCE, cut
from quantize.read.video_layout import check_whole
from quantize.read.video_times import Schedule, has_decoding_times, read_schedule

try:
    import av
    from av.video.reformatter import Interpolation, VideoReformatter
except ImportError:
    raise InputError(f"reading video needs {how_to_install('video', 'av')}") from None

if TYPE_CHECKING:
    from av.container import InputContainer

# As in ITU-T H.273. Players show the curves of standard video as if they were sRGB's.
BT709, BT601, UNSPECIFIED, SRGB_CURVE, HDR_CURVES = 1, 6, 2, 13, (16, 18)
WIDE_PRIMARIES = (9, 11, 12)
HD_WIDTH, SD_HEIGHT = 1280, 576  # players take untagged video beyond these for BT.709
NEARLY_SQUARE = 0.01  # scaling to even sides leaves such pixels, which are not worth resampling for
SAME_SHAPE = 0.02  # a size that was rounded to even sides gets no bars
SEEK_STEP = 1000  # milliseconds to go back at first, if a seek lands late
# A frame's colour tags, each with its value for "unspecified".
COLOR_TAGS = {
    "colorspace": UNSPECIFIED,
    "color_range": 0,
    "color_primaries": UNSPECIFIED,
    "color_trc": UNSPECIFIED,
}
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


class _Timed(NamedTuple):
    frame: av.VideoFrame
    start: float  # in milliseconds


class VideoReader:
    """Gives frames at the size and the rate that are wanted, since most of a video's pixels are not."""

    def __init__(self, open_file: Callable[[], IO[bytes]]) -> None:
        self._open_file = open_file
        with open_file() as file:
            head = file.read(HEAD_SIZE)
        self._demuxer = next(
            name for name, sign in VIDEO_SIGNATURES.items() if re.match(sign, head, re.DOTALL)
        )
        with self._opened() as (_, stream):
            self.header = Header(VIDEO, stream.codec_context.width, stream.codec_context.height)

    def read(self, request: Request) -> Decoded:
        editing, notes = request.editing, list[str]()
        with self._open_file() as file:
            is_completed = check_whole(file, self._demuxer)
        schedule = read_schedule(self._opened, is_completed)
        times = [time - schedule.starts[0] for time in (*schedule.starts, schedule.end)]
        rate = 1000 / schedule.step * editing.speed
        # A whole fraction of the source's rate keeps motion even.
        usual_fps = rate / math.ceil(rate / VIDEO_FPS - 0.05) if rate > VIDEO_FPS else VIDEO_FPS
        kept = cut(times, editing, request.most_fps, editing.fps or usual_fps)
        if editing.fps is None and rate > 1.05 * VIDEO_FPS:
            rates = f"{usual_fps / editing.speed:.3g} of its {rate / editing.speed:.3g}"
            notes.append(f"{rates} frames a second were kept; --fps sets that")

        moments = [schedule.starts[number] for number in kept]
        (first,) = self._on_screen(moments[:1], schedule, request)
        with self._opened() as (_, stream):
            shape = float(stream.sample_aspect_ratio or 1)
            has_alpha = _has_side_alpha(stream) or any(part.is_alpha for part in first.format.components)
        orientation = _orientation(first)
        width, height = first.width * (1 if abs(shape - 1) < NEARLY_SQUARE else shape), first.height
        shown = (height, width) if orientation in SIDEWAYS else (width, height)
        whole, box = framing(width, height, None, False), None
        if editing.crop:
            sides = round(shown[0]), round(shown[1])
            box, overhang = box_within(editing.crop, *sides)
            shown, box = (box.width, box.height), stored_box(box, *sides, orientation)
            notes += overhang
        elif editing.filter == "nearest":
            box = Box(0, 0, whole.height, whole.width)
        to = framing(shown[0], shown[1], editing.bounds or (VIDEO_SIDE, VIDEO_SIDE), editing.covers)
        if editing.bounds is None and max(shown) > VIDEO_SIDE:
            notes.append(f"it was scaled to {to.width}x{to.height}; --resize sets that")
        if orientation in SIDEWAYS:
            to = Framing(to.height, to.width, (to.crop[1], to.crop[0], to.crop[3], to.crop[2]))
        to = to._replace(filter=editing.filter)
        self.header = Header(VIDEO, to.width, to.height, len(kept))
        request.check(self.header)

        def frames(to_srgb: ToSrgb | None) -> Iterator[Frame]:
            # A box is cut out at the video's own size. Without one, FFmpeg can scale as it converts.
            reformatter, canvas = VideoReformatter(), whole if box else to
            for frame, duration in zip(
                self._on_screen(moments, schedule, request), kept.values(), strict=True
            ):
                size = _scaled_size(frame, first, canvas, editing.covers)
                pixels = _pixels(frame, size, canvas, reformatter, to_srgb, has_alpha)
                yield Frame(resize_pixels(pixels[box.area].copy(), to) if box else pixels, duration)

        decoded = Decoded(frames, _color_tags(first), notes=notes, storage=Storage(is_lossy=True))
        decoded.embedded.orientation = orientation
        return decoded

    def _on_screen(
        self, moments: list[float], schedule: Schedule, request: Request
    ) -> Iterator[av.VideoFrame]:
        """Yield the frame that is shown at each moment."""
        with closing(self._decode_from(moments[0], schedule, request)) as frames:
            shown, coming = next(frames, None), next(frames, None)
            if shown is None:
                raise InputError("the video has no frames")
            for moment in moments:
                while coming is not None and _is_due(coming, moment):
                    shown, coming = coming, next(frames, None)
                yield shown.frame

    def _decode_from(
        self, moment: float, schedule: Schedule, request: Request
    ) -> Generator[_Timed, None, None]:
        """Yield the frames from `moment` or earlier on.

        A seek may land on a key frame that is shown later, or that the frames before it cannot do without.
        """
        back = 0
        while True:
            with self._opened() as (container, stream):
                target = moment - back
                format = stream.codec_context.format  # a palette comes only with the first packet
                if seeks := target > max(schedule.starts[0], 0) and not (format and format.has_palette):
                    container.seek(math.floor(target / 1000 / (stream.time_base or 1)), stream=stream)
                frames = _decode(container, stream, schedule, request)
                first = list(islice(frames, 1))
                if not seeks or (first and _is_due(first[0], moment)):
                    yield from chain(first, frames)
                    return
            back = 2 * back or SEEK_STEP

    @contextmanager
    def _opened(self, **options: str) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        with self._open_file() as file:
            try:
                with av.open(
                    file,
                    "r",
                    self._demuxer,
                    container_options={"protocol_whitelist": "none", **options},
                    **_LENIENT_TAGS,
                ) as container:
                    cover = av.stream.Disposition.attached_pic
                    streams = [stream for stream in container.streams.video if not stream.disposition & cover]
                    if not streams:
                        check_whole(file, self._demuxer)  # a cut may have taken the list of streams
                        raise InputError("it holds no video")
                    if streams[0].codec_context is None:
                        raise InputError("its video codec is not one that PyAV decodes")
                    yield container, streams[0]
            except av.FFmpegError as error:
                raise InputError(f"damaged or unsupported video data ({error.strerror})") from error


def _has_side_alpha(stream: av.VideoStream) -> bool:
    """Whether a WebM keeps alpha beside the colour, where only libvpx looks for it."""
    tags = {name.lower(): value for name, value in stream.metadata.items()}
    return tags.get("alpha_mode") == "1" and stream.codec_context.name in ("vp8", "vp9")


def _decode(
    container: InputContainer, stream: av.VideoStream, schedule: Schedule, request: Request
) -> Iterator[_Timed]:
    decoder = stream.codec_context
    tags = {name: value for name, unset in COLOR_TAGS.items() if (value := getattr(decoder, name)) != unset}
    is_vp8 = decoder.name == "vp8"
    if _has_side_alpha(stream):
        decoder = av.Codec("libvpx" if is_vp8 else "libvpx-vp9", "r").create("video")
    # The size may change within a stream. Decoders count their padding too.
    decoder.options = {"max_pixels": str(min(2 * request.max_pixels + (1 << 16), (1 << 31) - 1))}
    decoder.thread_type, decoder.thread_count = "AUTO", request.threads
    unit, is_delayed = 1000 * float(stream.time_base or 0), has_decoding_times(container)
    packet: av.Packet[Any]
    for packet in container.demux(stream):
        if packet.pts is None:
            packet.pts = packet.dts
        if packet.is_discard and packet.pts == schedule.lead:
            packet = av.Packet(bytes(packet))  # without the flag, which would hide its frame
            packet.pts = schedule.lead
        frames = decoder.decode(packet)
        for place, frame in enumerate(frames, -len(frames)):
            for name, value in tags.items():
                # VP8 has no tags, and its decoder invents them.
                if is_vp8 or getattr(frame, name) == COLOR_TAGS[name]:
                    setattr(frame, name, value)
            # The frames that the decoder still holds at the end have no time of decoding.
            stamp = frame.dts if is_delayed else frame.pts
            if stamp is not None:
                yield _Timed(frame, stamp * unit)
            elif is_delayed:
                yield _Timed(frame, schedule.starts[place:][0])


def _is_due(timed: _Timed, moment: float) -> bool:
    return timed.start <= moment + TIME_TOLERANCE / 2


def _scaled_size(frame: av.VideoFrame, first: av.VideoFrame, to: Framing, covers: bool) -> tuple[int, int]:
    """Return the size to scale a frame to, before it is cropped or given bars. `to` is the first frame's."""
    left, top, right, bottom = to.crop
    width, height = to.width / (right - left), to.height / (bottom - top)
    if abs((widening := frame.width * first.height / (frame.height * first.width)) - 1) > SAME_SHAPE:
        scale = (max if covers else min)(to.width / (width * widening), to.height / height)
        width, height = width * widening * scale, height * scale
    return max(round(width), 1), max(round(height), 1)


def _pixels(
    frame: av.VideoFrame,
    size: tuple[int, int],
    to: Framing,
    reformatter: VideoReformatter,
    to_srgb: ToSrgb | None,
    has_alpha: bool,
) -> Bytes:
    if frame.colorspace == UNSPECIFIED:
        frame.colorspace = BT709 if frame.width >= HD_WIDTH or frame.height > SD_HEIGHT else BT601
    is_deep = frame.color_trc in HDR_CURVES
    scaled = reformatter.reformat(
        frame, *size, "rgba64le" if is_deep else "rgba", interpolation=SCALING, threads=1
    )
    x, y = max(size[0] - to.width, 0) // 2, max(size[1] - to.height, 0) // 2
    samples: Samples = np.array(scaled.to_ndarray()[y : y + to.height, x : x + to.width], order="C")
    if is_deep:
        samples, to_srgb = to_srgb(samples) if to_srgb else narrow(samples), None
    return _with_bars(finish(samples, to_srgb, has_alpha), to)


def _with_bars(pixels: Bytes, to: Framing) -> Bytes:
    """Centre a frame that is too small on black, or on nothing if it is transparent itself."""
    height, width = pixels.shape[:2]
    if (width, height) == (to.width, to.height):
        return pixels
    whole = np.full((to.height, to.width, 4), (0, 0, 0, 255 * is_opaque(pixels)), np.uint8)
    x, y = (to.width - width) // 2, (to.height - height) // 2
    whole[y : y + height, x : x + width] = pixels
    return whole


def _color_tags(frame: av.VideoFrame) -> ColorTags:
    primaries = frame.color_primaries if frame.color_primaries in WIDE_PRIMARIES else BT709
    curve = frame.color_trc if frame.color_trc in HDR_CURVES else SRGB_CURVE
    return ColorTags(code_points=(primaries, curve))


def _orientation(frame: av.VideoFrame) -> int:
    if (data := frame.side_data.get("DISPLAYMATRIX")) is None:
        return 1
    a, b, _, c, d = np.rint(np.frombuffer(bytes(data), np.int32)[:5] / (1 << 16)).clip(-1, 1).tolist()
    return ORIENTATIONS.get((a, b, c, d), 1)
