import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest

import quantize
from films import clock, clock_readings, played, video, with_matrix
from quantize import InputError
from quantize.keywords import make_options
from quantize.options.resolving import resolve
from quantize.read.decode import decode


def read(source, **keywords):
    reading = resolve(make_options(**keywords)).reading
    picture = decode(source, max_pixels=reading.max_pixels, editing=reading.editing)
    return np.stack(list(picture.pixels)), [round(frame.duration) for frame in picture.frames]


@pytest.mark.parametrize(
    ("container", "codec"),
    [
        ("mp4", "libx264"),
        ("mov", "libx264"),
        ("webm", "libvpx-vp9"),
        ("matroska", "libx264"),
        ("avi", "ffv1"),
        ("yuv4mpegpipe", "rawvideo"),
    ],
)
def test_a_video_becomes_a_gif(container, codec):
    source = video(clock(12), container, codec)
    result = quantize.convert(source, lossy=0)
    frames, durations = played(result.data)
    assert (result.format, result.frames, durations) == ("gif", 12, [100] * 12)
    assert clock_readings(frames) == list(range(12))
    assert clock_readings(read(source, start=0.7, duration=0.3)[0]) == [7, 8, 9]


@pytest.mark.parametrize(
    ("rate", "keywords", "numbers", "duration"),
    [
        (30, {}, range(0, 60, 2), 67),
        (Fraction(30000, 1001), {}, range(0, 60, 2), 67),
        (24, {}, range(0, 60, 2), 83),
        (60, {}, range(0, 60, 4), 67),
        (30, {"fps": 10}, range(0, 60, 3), 100),
        (10, {"fps": 25}, range(60), 100),
        (30, {"fps": 10, "start": "0:01", "duration": 0.5}, range(30, 45, 3), 100),
    ],
    ids=str,
)
def test_frames_are_chosen_by_time(rate, keywords, numbers, duration):
    frames, durations = read(video(clock(60), rate=rate), **keywords)
    assert (clock_readings(frames), set(durations)) == (list(numbers), {duration})


def test_uneven_timestamps_are_kept():
    assert read(video(clock(4), "matroska", times=[5, 6, 26, 29]))[1] == [100, 2000, 300, 100]


def test_a_gif_too_fast_for_browsers_keeps_its_length():
    assert sum(played(quantize.convert(video(clock(60), rate=60), fps=60, lossy=0).data)[1]) == 1000


@pytest.mark.parametrize(
    ("matrix", "turn"),
    [
        ((0, 1, -1, 0), lambda frame: np.rot90(frame, -1)),
        ((0, -1, 1, 0), np.rot90),
        ((-1, 0, 0, -1), lambda frame: np.rot90(frame, 2)),
        ((-1, 0, 0, 1), np.fliplr),
    ],
)
def test_rotation(matrix, turn):
    frame = np.zeros((32, 64, 3), np.uint8)
    frame[:16, :16] = 255
    source = with_matrix(video([frame] * 2), *matrix)
    assert np.array_equal(read(source)[0][0, ..., 1] > 128, turn(frame)[..., 1] > 128)
    assert read(source, resize="16x")[0].shape[1:3] == (16 * len(turn(frame)) // len(turn(frame)[0]), 16)
    assert read(source, resize="10x30", fit="cover")[0].shape[1:3] == (30, 10)


def test_pixel_shape_and_the_usual_size():
    assert read(video(clock(2), sample_aspect_ratio=Fraction(2)))[0].shape[1:3] == (16, 64)
    result = quantize.convert(video(clock(2, 1600, 16)))
    assert (result.width, result.height) == (800, 8)
    assert "--resize" in result.notes[0]


@pytest.mark.parametrize(
    ("tag", "width", "red", "blue"),
    [(1, 32, 0.2126, 0.0722), (6, 32, 0.299, 0.114), (2, 32, 0.299, 0.114), (2, 1280, 0.2126, 0.0722)],
)
@pytest.mark.parametrize("is_full", [False, True])
def test_matrix_and_range(tag, width, red, blue, is_full):
    r, g, b = color = 220, 60, 40
    y = red * r + (1 - red - blue) * g + blue * b
    luma, chroma = (1, 1) if is_full else (219 / 255, 224 / 255)
    planes = [
        y * luma + 16 * (not is_full),
        *(128 + chroma * (v - y) / (2 - 2 * k) for v, k in ((b, blue), (r, red))),
    ]
    samples = np.rint(planes).astype(np.uint8)[:, None, None].repeat(16, 1).repeat(width, 2)
    frame = av.VideoFrame.from_ndarray(samples, "yuv444p")
    source = video([frame], pix_fmt="yuv444p", colorspace=tag, color_range=1 + is_full)
    assert np.abs(read(source)[0][..., :3] - np.array(color)).max() <= 2


def test_hdr_is_brought_into_range():
    tags = {"color_primaries": 9, "color_trc": 18, "colorspace": 9}
    result = quantize.convert(video(clock(60)[45::14], pix_fmt="yuv420p10le", **tags))
    assert any("HDR" in note for note in result.notes)
    assert 180 < played(result.data)[0].min() < played(result.data)[0].max()


def test_alpha_beside_a_webm_is_read():
    pixels = np.full((16, 32, 4), 255, np.uint8)
    pixels[:, 16:, 3] = 0
    frames = [av.VideoFrame.from_ndarray(pixels, "rgba") for _ in range(2)]
    alpha = read(video(frames, "webm", "libvpx-vp9", pix_fmt="yuva420p"))[0][..., 3]
    assert alpha[..., :14].min() > 250
    assert alpha[..., 18:].max() < 5


@pytest.mark.parametrize(
    "playlist", ["ffconcat version 1.0\nfile real.mp4\n", "#EXTM3U\n#EXTINF:1,\nreal.mp4\n"]
)
def test_no_other_file_is_opened(tmp_path, playlist):
    (tmp_path / "real.mp4").write_bytes(video(clock(3)))
    for head, cause in (("", "playlist"), ("\0\0\0\x08free", "video")):
        (tmp_path / "list.mp4").write_text(head + playlist)
        with pytest.raises(InputError, match=cause):
            quantize.convert(tmp_path / "list.mp4")


@pytest.mark.parametrize("container", ["mp4", "matroska"])
def test_a_cut_video_is_refused(container):
    source = video(np.random.default_rng(0).integers(0, 255, (40, 16, 32, 3), np.uint8), container)
    with pytest.raises(InputError, match=r"truncated|damaged"):
        read(source[: len(source) // 2])


def test_limits():
    with pytest.raises(InputError, match="max-pixels"):
        read(video(clock(3)), max_pixels=32 * 16 - 1)
    assert len(read(video(clock(3)), max_pixels=32 * 16)[0]) == 3
    with pytest.raises(InputError, match=r"ends at 0\.3 s"):
        read(video(clock(3)), start=5)


def test_without_pyav_one_line_says_what_to_install():
    code = "import sys; sys.modules['av'] = None; from quantize.cli.main import main; main()"
    run = subprocess.run(
        [sys.executable, "-c", code, "convert", "-"], input=video(clock(2)), capture_output=True
    )
    (line,) = run.stderr.decode().splitlines()
    assert line.endswith("needs the video extra: pip install av")


def test_a_tag_that_is_not_utf_8_does_no_harm():
    clean = video(clock(3))
    assert b"Lavf" in clean  # the muxer's name, in a tag
    assert quantize.convert(clean.replace(b"Lavf", b"L\xe0\xffv")).data == quantize.convert(clean).data
