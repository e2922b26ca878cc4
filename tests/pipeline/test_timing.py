"""`end`, `speed`, `hold` and `max_pause`, on each kind of source."""

import numpy as np
import pytest

import quantize
from films import clock, clock_readings, noisy, played, video
from quantize import ArgumentError
from quantize.read.decode import decode
from quantize.read.timeline import thinned

SOURCES = {
    "frames": lambda frames: frames,
    "video": video,
    "gif": lambda frames: quantize.convert(frames).data,
}


def timing(source, **keywords):
    frames, durations = played(quantize.convert(source, lossy=0, **keywords).data)
    return clock_readings(frames), durations


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize(
    ("keywords", "readings", "durations"),
    [
        ({"start": 0.2, "end": "0:00.5"}, [2, 3, 4], [100] * 3),
        ({"start": 0.2, "duration": "0.3s", "speed": 0.5}, [2, 3, 4], [200] * 3),
        ({"end": 0.3, "speed": 1.25, "hold": 2}, [0, 1, 2], [80, 80, 2080]),
        ({"start": 0.095, "end": 0.3}, [0, 1, 2], [20, 80, 100]),
    ],
    ids=str,
)
def test_times(kind, keywords, readings, durations):
    assert timing(SOURCES[kind](clock(8)), **keywords) == (readings, durations)


@pytest.mark.parametrize("kind", ["video", "gif"])
def test_the_rate_is_the_results_and_the_true_last_frame_is_held(kind):
    found = timing(SOURCES[kind](clock(12)), speed=2, fps=5, hold=1)
    assert found == ([0, 4, 8, 11], [200, 200, 200, 1000])


def test_speed_drops_the_frames_that_a_format_cannot_show():
    gif = quantize.convert(clock(12), fps=50).data
    assert timing(gif, speed=2) == ([0, 2, 4, 6, 8, 10], [20] * 6)
    webp = quantize.convert(clock(12), fps=25, format="webp").data
    assert sum(durations := timing(webp, speed=3)[1]) == 160 and len(durations) == 12


def test_a_gif_of_a_faster_animation_takes_as_long():
    assert sum(timing(quantize.convert(clock(12), fps=60, format="png").data, format="gif")[1]) == 200


def test_a_held_frame_does_not_count_towards_the_rate():
    frames = np.random.default_rng(0).integers(0, 256, (12, 24, 24, 3), np.uint8)
    assert "lowered from 10 to" in quantize.convert(frames, hold=5, max_size=900).notes[0]


def test_a_fast_video_keeps_the_usual_rate():
    assert timing(video(clock(12)), speed=3)[0] == [0, 2, 4, 6, 8, 10]


def test_a_size_that_drops_frames_keeps_the_one_that_is_held():
    picture = decode(quantize.convert(clock(6), hold=1).data, max_pixels=999)
    frames = list(thinned(picture, 3).frames)
    assert clock_readings(frame.pixels for frame in frames) == [0, 5]
    assert [frame.duration for frame in frames] == [300, 1300]


@pytest.mark.parametrize(
    "keywords",
    [{"end": 1, "duration": 1}, {"start": 2, "end": 2}, {"speed": 0}, {"hold": -1}, {"max_pause": 0}],
    ids=str,
)
def test_wrong_values(keywords):
    with pytest.raises(ArgumentError, match=list(keywords)[-1]):
        quantize.convert(b"", **keywords)


def terminal(letters, cursor=False, paper=30):
    pixels = np.full((64, 128, 3), paper, np.uint8)
    pixels[20:22, 8 : 8 + 8 * letters : 8] = 230  # each as small as a full stop
    pixels[12:24, 8 + 8 * letters : 12 + 8 * letters] = 230 if cursor else paper
    return pixels


def length(source, **keywords):
    return sum(played(quantize.convert(source, lossy=0, **keywords).data)[1])


@pytest.mark.parametrize("kind", SOURCES)
def test_a_pause_is_seen_through_noise_and_a_blinking_cursor(kind):
    def waiting(letters):
        return [terminal(letters, cursor=n // 3 % 2) for n in range(15)]

    source = SOURCES[kind](list(noisy([*waiting(0), terminal(1), terminal(2), *waiting(3)], spread=2)))
    assert length(source, max_pause=0.5) == 500 + 200 + 500
    assert length(source, max_pause=0.5, speed=2, hold=1) == 500 + 100 + 500 + 1000


@pytest.mark.parametrize(
    "frames",
    [
        [terminal(n) for n in range(8)],
        [terminal(n) for n in (0, 1, 2, 3, 2, 1, 0)],
        [terminal(1, paper=30 + 4 * n) for n in range(8)],
        [terminal(1, paper=30 + 100 * (n % 2)) for n in range(8)],
    ],
    ids=["typing", "deleting", "a slow fade", "before and after"],
)
def test_what_is_no_pause(frames):
    assert length(frames, max_pause=0.2) == 100 * len(frames)


def test_a_frame_that_lasts_long_is_a_pause():
    source = video([terminal(n) for n in range(4)], times=[0, 1, 31, 32])
    assert played(quantize.convert(source, max_pause=1).data)[1] == [100, 1000, 100, 100]


def test_what_is_cropped_away_does_not_end_a_pause():
    frames = [terminal(n) for n in range(10)]
    assert length(frames, max_pause=0.4, crop="128x10+0+0") == 400
