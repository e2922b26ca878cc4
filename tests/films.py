"""Small films, and ways to store them as videos and to play the results."""

import struct
from fractions import Fraction
from io import BytesIO

import av
import numpy as np
from PIL import Image

from faults import levels
from read_back import frames_and_durations

UPRIGHT = struct.pack(">9i", 1 << 16, 0, 0, 0, 1 << 16, 0, 0, 0, 1 << 30)


def crop(samples, name, width=96, height=64, left=150):
    return np.array(Image.open(samples / name).convert("RGB"))[100 : 100 + height, left : left + width]


def noisy(frames, spread=0.7):
    """With the blocky noise of a codec."""
    count, height, width = np.shape(frames)[:3]
    noise = np.random.default_rng(0).normal(0, spread, (count, height // 4, width // 4, 1))
    return levels(np.array(frames) + noise.repeat(4, 1).repeat(4, 2))


def clock(count, width=32, height=16):
    """Frame n is grey of level 4 n, which `clock_readings` reads back."""
    return [np.full((height, width, 3), 4 * n, np.uint8) for n in range(count)]


def clock_readings(frames):
    return [round(frame[..., 1].mean() / 4) for frame in frames]


def played(data):
    """Return the RGB frames of a file as Pillow shows them, and their durations."""
    frames, durations = frames_and_durations(data)
    return frames[..., :3].astype(np.int16), [duration or 0 for duration in durations]


def at_ticks(data, period=100):
    """Undo the merging of equal frames."""
    frames, durations = played(data)
    return frames.repeat([round(duration / period) for duration in durations], axis=0)


class Pipe(BytesIO):
    """A muxer cannot go back in it to complete a header."""

    def seekable(self):
        return False


def video(
    frames,
    container="mp4",
    codec="libx264",
    rate=10,
    times=None,
    muxing=None,
    coding=None,
    sound=0,
    is_piped=False,
    **context,
):
    """Frames are RGB arrays, or PyAV's. `times` are in frames, and `sound` is seconds of silence.

    `muxing` and `coding` are FFmpeg's options, and `context` sets the encoder's fields.
    """
    frames = [av.VideoFrame.from_ndarray(f) if isinstance(f, np.ndarray) else f for f in frames]
    with av.open(
        file := Pipe() if is_piped else BytesIO(), "w", container, container_options=muxing
    ) as output:
        quality = {"crf": "4"} if codec.startswith("lib") else {}
        stream = output.add_stream(codec, rate, options={"threads": "1", **quality, **(coding or {})})
        usual = {"width": frames[0].width, "height": frames[0].height, "pix_fmt": "yuv420p"}
        for name, value in (usual | context).items():
            setattr(stream.codec_context, name, value)
        if sound:
            track = output.add_stream("pcm_s16le", 1000, layout="mono")
            silence = av.AudioFrame.from_ndarray(np.zeros((1, round(1000 * sound)), np.int16), layout="mono")
            silence.sample_rate, silence.pts = 1000, 0
            output.mux(track.encode(silence))
        for number, frame in enumerate(frames):
            frame.pts, frame.time_base = times[number] if times else number, 1 / Fraction(rate)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return file.getvalue()


def joined(videos, container, earlier=0):
    """Copy the frames of several videos into one stream, `earlier` seconds before their times."""
    with av.open(file := BytesIO(), "w", container) as output:
        stream = None
        for data in videos:
            with av.open(BytesIO(data)) as source:
                stream = stream or output.add_stream_from_template(source.streams.video[0])
                for packet in source.demux():
                    if packet.size:
                        shift = round(earlier / float(packet.time_base))
                        packet.stream, packet.pts, packet.dts = stream, packet.pts - shift, packet.dts - shift
                        output.mux(packet)
    return file.getvalue()


def with_matrix(mp4, a, b, c, d):
    """Set the track's display matrix, as a phone does."""
    at = mp4.index(UPRIGHT, mp4.index(b"tkhd"))
    return mp4[:at] + struct.pack(">5i", a << 16, b << 16, 0, c << 16, d << 16) + mp4[at + 20 :]
