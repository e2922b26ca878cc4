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


def video(frames, container="mp4", codec="libx264", rate=10, times=None, muxing=None, **context):
    """Frames are RGB arrays, or PyAV's. `times` are in frames, and `context` sets the encoder's fields."""
    frames = [av.VideoFrame.from_ndarray(f) if isinstance(f, np.ndarray) else f for f in frames]
    with av.open(file := BytesIO(), "w", container, container_options=muxing) as output:
        stream = output.add_stream(codec, rate, options={"crf": "4", "threads": "1"})
        stream.width, stream.height = frames[0].width, frames[0].height
        for name, value in {"pix_fmt": "yuv420p", **context}.items():
            setattr(stream.codec_context, name, value)
        for number, frame in enumerate(frames):
            frame.pts, frame.time_base = times[number] if times else number, 1 / Fraction(rate)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return file.getvalue()


def with_matrix(mp4, a, b, c, d):
    """Set the track's display matrix, as a phone does."""
    at = mp4.index(UPRIGHT, mp4.index(b"tkhd"))
    return mp4[:at] + struct.pack(">5i", a << 16, b << 16, 0, c << 16, d << 16) + mp4[at + 20 :]
