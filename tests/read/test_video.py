import struct
import subprocess
import sys
from fractions import Fraction
from io import BytesIO

import av
import numpy as np
import pytest

import quantize
from films import clock, clock_readings, joined, played, video, with_matrix
from quantize import InputError
from quantize.options.resolving import resolve
from quantize.pipeline.keywords import make_options
from quantize.read.concatenated import split_images
from quantize.read.decode import decode
from quantize.read.identify import identify

STEADY = "b-adapt=0:scenecut=0:keyint=10:min-keyint=10"
B_FRAMES, OPEN_GOP = ({"x264-params": STEADY + more} for more in ("", ":open-gop=1"))
HEVC = {"codec": "libx265", "coding": {"x265-params": f"{STEADY}:log-level=none:pools=none"}}
PAUSED = [0, 1, 2, *range(30, 37)]  # as a screen recorder writes a still stretch
PAUSED_DURATIONS = [100, 100, 2800, *[100] * 7]
NOISE = np.random.default_rng(0).integers(0, 255, (12, 16, 32, 3), np.uint8)
CLUSTER = b"\x1f\x43\xb6\x75"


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


@pytest.mark.parametrize(
    "kind",
    [
        {"container": "avi", "coding": B_FRAMES},
        {"container": "avi", "coding": OPEN_GOP},
        {"container": "avi", "codec": "mpeg4", "coding": {"bf": "2", "qmax": "2"}},
        {"coding": OPEN_GOP},
        {"coding": B_FRAMES, "muxing": {"movflags": "frag_keyframe+empty_moov"}},
        HEVC,
    ],
    ids=["avi", "open avi", "mpeg4", "open", "fragmented", "hevc"],
)
def test_reordered_frames_are_all_shown_and_found_by_start(kind):
    source = video(clock(24), **kind)
    frames, durations = read(source)
    assert (clock_readings(frames), durations) == (list(range(24)), [100] * 24)
    for number in (7, 8, 9, 10, 19, 23):
        assert clock_readings(read(source, start=number / 10, duration=0.1)[0]) == [number]


def test_start_keeps_a_videos_palette():
    frames = [av.VideoFrame.from_ndarray(frame[..., 0].copy(), "gray") for frame in clock(6)]
    assert clock_readings(read(video(frames, "mov", "qtrle", pix_fmt="gray"), start=0.4)[0]) == [4, 5]


@pytest.mark.parametrize("container", ["avi", "matroska"])
@pytest.mark.parametrize("is_piped", [False, True])
def test_a_still_stretch_is_kept(container, is_piped):
    frames, durations = read(video(clock(10), container, times=PAUSED, coding=B_FRAMES, is_piped=is_piped))
    assert (clock_readings(frames), durations) == (list(range(10)), PAUSED_DURATIONS)


@pytest.mark.parametrize("coding", [{"bf": "0"}, B_FRAMES])
def test_an_mp4_trimmed_in_a_still_stretch_starts_with_that_picture(coding):
    whole = video(clock(15), times=[0, 1, 2, *range(12, 24)], coding=coding)
    frames, durations = read(trimmed := joined([whole], "mp4", earlier=0.5))
    assert (clock_readings(frames), durations) == (list(range(2, 15)), [700, *[100] * 12])
    assert [clock_readings(read(trimmed, start=start)[0])[0] for start in (0.6, 0.7, 0.9)] == [2, 3, 5]
    assert clock_readings(read(joined([whole], "mp4", earlier=1.18))[0])[0] == 3  # and no flash of frame 2


def with_duration(webm, milliseconds):
    at = webm.index(b"\x44\x89\x88") + 3
    return webm[:at] + struct.pack(">d", milliseconds) + webm[at + 8 :]


def test_the_last_frame_stays_until_the_file_ends():
    assert read(video(clock(3), "matroska", sound=2))[1] == [100, 100, 1800]
    assert read(video(clock(3), "matroska", sound=0.35))[1] == [100] * 3  # or every loop would stutter
    stated = with_duration(video(clock(3), "webm", "libvpx"), 2000)
    assert read(stated)[1] == [100, 100, 1800]
    at = stated.index(b"\x18\x53\x80\x67") + 4
    streamed = stated[:at] + b"\1" + b"\xff" * 7 + stated[at + 8 :]
    assert read(streamed)[1] == [100] * 3  # to a pipe, FFmpeg states whatever `-t` allowed
    assert read(streamed.replace(b"Lavf", b"Edge"))[1] == [100, 100, 1800]


def test_a_lone_last_frame_is_kept():
    frames, _ = read(video(clock(9), "matroska", rate=60, times=[*range(8), 62]))
    assert clock_readings(frames) == [0, 4, 7, 8]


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


def test_the_nearest_filter_copies_pixels():
    source = video(list(NOISE[:2]))
    assert np.array_equal(read(source, resize="50%", filter="nearest")[0], read(source)[0][:, 1::2, 1::2])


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


def painted(color, width=32, height=16, format="rgb24"):
    return av.VideoFrame.from_ndarray(np.full((height, width, len(color)), color, np.uint8), format)


@pytest.mark.parametrize("codec", ["libvpx", "libvpx-vp9"])
def test_the_containers_matrix_and_range_count(codec):
    green = painted((0, 200, 0)).reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="JPEG")
    source = video([green], "webm", codec, colorspace=1, color_range=2)
    assert np.abs(read(source)[0][..., :3] - np.array((0, 200, 0))).max() <= 3


def test_a_webm_with_alpha_keeps_its_primaries():
    def shown(**context):
        source = video([painted((200, 90, 60, 255), format="rgba")], "webm", "libvpx-vp9", **context)
        return read(source)[0][0, 0, 0].astype(int)

    assert np.abs(shown(pix_fmt="yuva420p", color_primaries=12) - shown(color_primaries=12)).max() <= 1
    assert np.abs(shown() - shown(color_primaries=12)).max() > 10


def test_a_change_of_size_is_fitted_and_not_stretched():
    def square(width, height):
        pixels = np.full((height, width, 3), 100, np.uint8)
        pixels[height // 2 - 8 : height // 2 + 8, width // 2 - 8 : width // 2 + 8] = 255
        return pixels

    def sides(mask):
        return int(mask.any(0).sum()), int(mask.any(1).sum())

    sizes = (64, 32), (32, 64), (32, 16), (130, 64)
    source = joined(
        [video([square(*size)], "webm", "libvpx-vp9", times=[n]) for n, size in enumerate(sizes)], "webm"
    )
    frames = read(source)[0]
    assert [sides(frame[..., 1] > 180) for frame in frames] == [(16, 16), (8, 8), (32, 32), (8, 8)]
    assert [sides(frame[..., 1] > 50) for frame in frames] == [(64, 32), (16, 32), (64, 32), (64, 32)]
    assert frames[1, 0, 0].tolist() == [0, 0, 0, 255]
    covered = read(source, resize="32x32", fit="cover")[0]
    assert (sides(covered[1, ..., 1] > 180), covered.min() > 50) == ((16, 16), True)
    assert read(source, start=0.1)[0].shape[1:3] == (64, 32)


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


@pytest.mark.parametrize(
    "kind",
    [
        {},
        {"muxing": {"movflags": "frag_every_frame+empty_moov"}},
        {"container": "matroska"},
        {"container": "matroska", "is_piped": True},
        {"container": "webm", "codec": "libvpx-vp9", "muxing": {"live": "1"}},
        {"container": "avi"},
        {"container": "yuv4mpegpipe", "codec": "rawvideo"},
    ],
    ids=str,
)
def test_a_cut_video_is_refused(kind):
    source = video(NOISE, **kind)
    for share in (0.51, 0.8, 0.93):
        with pytest.raises(InputError, match=r"truncated|damaged"):
            read(source[: int(share * len(source))])


@pytest.mark.parametrize(("container", "codec"), [("matroska", "ffv1"), ("webm", "libvpx")])
def test_a_matroska_file_that_lacks_a_part_is_refused(container, codec):
    source = video(NOISE, container, codec, muxing={"cluster_time_limit": "200"}, gop_size=3)
    last, middle = source.rindex(CLUSTER), len(source) // 2
    for damaged in (
        source[:last],
        source[:middle] + source[middle + 50 :],
        source[:last] + bytes(50) + source[last + 50 :],
    ):
        with pytest.raises(InputError, match=r"truncated|damaged"):
            read(damaged)
    assert len(read(source + b"a signature")[0]) == len(NOISE)


def test_a_hole_inside_a_frame_fails_its_checksum():
    source = video(NOISE, "matroska", "rawvideo")
    middle = source.index(CLUSTER) + 200
    with pytest.raises(InputError, match="damaged after byte"):
        read(source[:middle] + bytes(9) + source[middle + 9 :])


def test_a_fragmented_mp4_that_lacks_a_part_is_refused():
    source = video(NOISE, muxing={"movflags": "frag_every_frame+empty_moov"})
    fragment, frames = source.rindex(b"moof") - 4, source.rindex(b"mdat") - 4
    for damaged in (source[:frames], source[:fragment] + bytes(50) + source[fragment + 50 :]):
        with pytest.raises(InputError, match=r"truncated|damaged"):
            read(damaged)


@pytest.mark.parametrize("codec", ["tiff", "targa", "pcx", "jpeg2000"])
def test_frames_piped_by_ffmpeg_are_all_read(codec):
    piped = video(clock(3), "image2pipe", codec, pix_fmt="bgr24" if codec == "targa" else "rgb24")
    places = split_images(stream := BytesIO(piped), identify(stream))
    assert clock_readings([read(piped[place])[0] for place in places]) == [0, 1, 2]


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
    assert line.endswith("needs the video extra: pip install av (with pipx: pipx inject quantize av)")


def test_a_tag_that_is_not_utf_8_does_no_harm():
    clean = video(clock(3))
    assert b"Lavf" in clean  # the muxer's name, in a tag
    assert quantize.convert(clean.replace(b"Lavf", b"L\xe0\xffv")).data == quantize.convert(clean).data
