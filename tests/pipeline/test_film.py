import base64
import subprocess
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import quantize
from faults import levels
from films import at_ticks, clock, clock_readings, crop, noisy, played
from quantize import model
from quantize.color import histogram
from quantize.metrics.scorer import Scorer
from quantize.read.decode import decode
from quantize.support import scratch
from read_back import frames_of

FORMATS = ["gif", "png", "webp"]
PLAY = """async ([data, type]) => {
    const decoder = new ImageDecoder({data: Uint8Array.from(atob(data), c => c.charCodeAt(0)), type});
    await decoder.tracks.ready;
    await decoder.completed;
    const frames = [];
    for (let frameIndex = 0; frameIndex < decoder.tracks.selectedTrack.frameCount; ++frameIndex) {
        const {image} = await decoder.decode({frameIndex});
        const [width, height] = [image.displayWidth, image.displayHeight];
        const pen = new OffscreenCanvas(width, height).getContext("2d");
        pen.drawImage(image, 0, 0);
        const pixels = pen.getImageData(0, 0, width, height).data;
        frames.push([btoa(String.fromCharCode(...pixels)), image.duration]);
    }
    return frames;
}"""


@pytest.fixture(scope="module")
def cup(samples):
    return crop(samples, "coffee.png")


@pytest.fixture(scope="module")
def story(samples):
    """A pan, a pause and a cut."""
    pan = [crop(samples, "coffee.png", left=150 + 2 * n) for n in range(5)]
    return noisy([*pan, pan[-1], pan[-1], *[crop(samples, "rocket.jpg", left=280)] * 3])


@pytest.fixture(scope="module")
def sticker(cup):
    """A disc with a soft rim and a blinking spot. It rests, moves, vanishes and comes back."""
    y, x = np.ogrid[:64, :96]
    frames = np.zeros((9, 64, 96, 4), np.uint8)
    for n, (frame, left) in enumerate(zip(frames, [31, 31, 31, 40, 57, 57, -99, 57, 57], strict=True)):
        frame[..., :3], frame[..., 3] = cup, levels((27 - np.hypot(y - 33, x - left)) * 80)
        frame[27:37, 45:51, :3] = cup[5 * n : 5 * n + 10, :6] // (1 + n % 2)
    return frames * (frames[..., 3:] > 0)


def size(source, **keywords):
    return len(quantize.convert(source, **keywords).data)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("keywords", [{}, {"effort": "fast"}, {"colors": 32}], ids=str)
def test_noise_costs_next_to_nothing_and_does_not_shimmer(cup, format, keywords):
    result = quantize.convert(noisy([cup] * 12), format=format, **keywords)
    assert len(result.data) < 1.5 * size([cup] * 12, format=format, **keywords)
    frames = at_ticks(result.data)
    assert len(frames) == 12
    assert (frames[1:] != frames[:-1]).any(axis=3).mean() < 0.01


@pytest.mark.parametrize(
    "keywords", [{}, {"lossy": 0}, {"colors": 64}, {"dither": "none"}, {"palette": "gameboy"}], ids=str
)
def test_pixels_between_two_changes_are_not_painted_again(cup, keywords):
    frames = np.stack([cup] * 8)
    frames[1::2, 0, 0] = frames[1::2, -1, -1] = 0
    assert size(frames, **keywords) < 7 * 200 + size([cup] * 8, **keywords)


@pytest.mark.parametrize("format", FORMATS)
def test_a_slow_fade_does_not_drift(cup, format):
    frames = levels(cup[:32, :48] * np.linspace(1, 0.8, 50).clip(0.84)[:, None, None, None])
    drift = (at_ticks(quantize.convert(frames, format=format).data) - frames).mean(axis=(1, 2, 3))
    assert np.abs(drift).max() < 2
    assert abs(drift[-1]) < 1


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("shade", [0, 235])
def test_a_cursor_leaves_no_trail(cup, format, shade):
    frames = np.full((16, 64, 96, 3), 245, np.uint8)
    frames[:, 32:] = cup[:32]
    for n, frame in enumerate(frames[:12]):
        frame[9:22, 7 * n : 7 * n + 9] = shade
    shown = at_ticks(quantize.convert(frames, format=format).data)
    assert (shown[:, :30][frames[:, :30] == 245] == 245).all()
    assert np.abs(shown[:, :30] - frames[:, :30]).max() <= 6


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("keywords", [{}, {"colors": 16}, {"effort": "fast"}, {"lossy": 80}], ids=str)
@pytest.mark.parametrize("page", [(255, 255, 255), (40, 60, 90)], ids=str)
def test_a_soft_shadow_leaves_no_trail(cup, format, keywords, page):
    y, x = np.ogrid[:64, :96]
    distances = np.stack([np.hypot(y - 30, x - 15 - 11 * n) for n in range(7)])[..., None]
    frames = levels(np.where(distances < 10, cup, page * (1 - 0.1 * (1 - distances / 22).clip(0))))
    shown = at_ticks(quantize.convert(frames, format=format, **keywords).data)
    assert (shown[(frames == page).all(axis=3)] == page).all()


def test_a_background_that_flickers_between_twins_is_held_still(cup):
    frames = np.full((6, 64, 96, 3), 236, np.uint8)
    frames[:, :16], frames[1::2, 16:, :, 2] = cup[:16], 235
    shown = at_ticks(quantize.convert(frames).data)
    assert (shown == shown[0]).all()


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("lossy", [0, 1])
def test_a_pattern_stays_in_place_wherever_a_change_begins(format, lossy):
    frames = np.full((2, 32, 32, 3), 100, np.uint8)
    frames[0, 3:20, 5:22] = 0
    keywords = {"palette": "bw", "dither": "bayer", "lossy": lossy, "format": format}
    moving, still = (played(quantize.convert(each, **keywords).data)[0][-1] for each in (frames, frames[1]))
    assert np.array_equal(moving, still)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("rim", [0, 4])
def test_a_pixel_stays_where_that_is_as_good_as_painting_it(cup, format, rim):
    """Each frame has other lone pixels far off, so no cell is steady. The rest differ by a level."""
    random = np.random.default_rng(0)
    frames = np.insert(levels(cup + random.integers(-1, 2, (6, *cup.shape))), 3, 255, axis=3)
    frames[1::2, ::4, ::4, :3] = 255 - frames[1::2, ::4, ::4, :3]
    frames[:, :rim] = 0
    data = quantize.convert(frames, format=format).data
    shown = frames_of(data)
    assert np.abs(shown[:, ::4, ::4].astype(int) - frames[:, ::4, ::4]).mean() < 6
    kept = (shown[1:, 4:] == shown[:-1, 4:]).all(axis=3).mean()
    assert kept > 0.8


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("colors", [None, 15])
def test_a_sticker_leaves_no_trail_and_does_not_shimmer(sticker, format, colors):
    result = quantize.convert(sticker, format=format, colors=colors)
    shown = decode(result.data, max_pixels=10_000).pixels
    shown, alpha = np.stack(list(shown)), sticker[..., 3]
    wanted = np.where(alpha < 128, 0, 255) if format == "gif" else alpha
    assert (shown[..., 3] == wanted)[wanted % 255 == 0].all()
    is_still = (sticker[1:] == sticker[:-1]).all(axis=3)
    assert (shown[1:] == shown[:-1])[is_still].all()
    errors = np.abs(shown.astype(int) - sticker)[..., :3] * (alpha == 255)[..., None]
    assert errors.mean(axis=(1, 2, 3)).max() < (4 if colors else 1.5)


@pytest.mark.parametrize("format", FORMATS)
def test_a_small_graphic_is_held_to_more_than_footage(samples, format):
    logo = Image.open(samples / "logo.png").resize((96, 96))
    page = Image.new("RGBA", logo.size, "white")
    frames = np.stack([Image.alpha_composite(page, logo.rotate(9 * n, Image.BICUBIC)) for n in range(4)])
    score = Scorer(frames).score(frames_of(quantize.convert(frames, format=format).data))
    assert score > 87


@pytest.mark.parametrize("format", ["gif", "webp"])
def test_the_palette_changes_at_a_cut(samples, format):
    story = np.stack([crop(samples, name, 240, 160) for name in ("coffee.png", "astronaut.png")]).repeat(2, 0)
    own, shared = (quantize.convert(story, format=format, colors=colors) for colors in (None, 255))
    assert (own.colors > 256, len(own.palette), shared.colors <= 255) == (True, 0, True)
    assert own.psnr > shared.psnr
    error = np.square(at_ticks(own.data) - story, dtype=float).mean()
    assert own.psnr == pytest.approx(10 * np.log10(255**2 / error))


@pytest.mark.parametrize("format", FORMATS)
def test_equal_frames_merge_and_few_colours_stay_exact(format):
    frames = [clock(3)[n] for n in (0, 0, 0, 1, 2, 2)]
    result = quantize.convert(frames, format=format, fps=5)
    assert (result.frames, result.psnr, played(result.data)[1]) == (3, None, [600, 200, 400])
    assert np.array_equal(at_ticks(result.data, 200), frames)
    assert played(quantize.convert(frames[:3], format=format).data)[1] == [200, 100]


@pytest.mark.parametrize("share", [0.9, 0.6])
def test_a_budget_is_used(story, share):
    limit = round(share * size(story))
    result = quantize.convert(story, max_size=limit)
    assert 0.9 * limit <= len(result.data) <= limit


def test_a_tight_budget_lowers_the_rate_unless_that_was_given(samples):
    pan = [crop(samples, "coffee.png", 64, 48, 150 + 3 * n) for n in range(12)]
    limit = size(pan) // 3
    free, fixed = (quantize.convert(pan, max_size=limit, fps=fps) for fps in (None, 10))
    assert (free.frames, fixed.frames) == (6, 12) and "rate" not in str(fixed.notes)
    assert "from 10 to 5" in free.notes[0]
    assert sum(played(free.data)[1]) == 1200
    assert free.ssimulacra2 > fixed.ssimulacra2
    assert all(0.9 * limit <= len(result.data) <= limit for result in (free, fixed))


def test_a_budget_that_would_ruin_the_picture_goes_under_four_frames_a_second(samples):
    pan = [crop(samples, "coffee.png", 64, 48, 150 + 3 * n) for n in range(20)]
    limit = size(pan) // 11
    result = quantize.convert(pan, max_size=limit)
    assert 3 <= result.frames < 8
    assert sum(played(result.data)[1]) == 2000
    assert 0.9 * limit <= len(result.data) <= limit


@pytest.mark.parametrize("format", FORMATS)
def test_streaming_and_threads_change_no_byte(story, format, monkeypatch):
    held = quantize.convert(story, format=format, jobs=1)
    monkeypatch.setattr(model, "HELD_PIXELS", 1)
    monkeypatch.setattr(scratch, "IN_MEMORY", 64)
    assert quantize.convert(story, format=format, jobs=3).data == held.data


@pytest.mark.parametrize("keywords", [{}, {"plain": True, "colors": 64}], ids=str)
def test_a_sample_of_the_colours_will_do(story, keywords, monkeypatch):
    whole = quantize.convert(story, format="png", **keywords)
    monkeypatch.setattr(histogram, "FILM_SAMPLE", 10_000)
    sampled = quantize.convert(story, format="png", **keywords)
    assert sampled.wcss != whole.wcss
    assert sampled.psnr > whole.psnr - 1


def test_a_quality_is_met_on_palettes_that_change(story):
    result = quantize.convert(story[4:8], quality=80)
    source, shown = (
        np.insert(each, 3, 255, axis=3).astype(np.uint8) for each in (story[4:8], at_ticks(result.data))
    )
    assert 80 <= Scorer(source).score(shown) == pytest.approx(result.ssimulacra2)


def test_an_animation_is_retimed_and_never_kept():
    source = quantize.convert(clock(20)).data
    assert quantize.convert(source, fps=20, resize="100x", loop=0).kept
    result = quantize.convert(source, fps=5, start=0.4, duration=1)
    frames, durations = played(result.data)
    assert (clock_readings(frames), durations) == ([4, 6, 8, 10, 12], [200] * 5)
    looped = quantize.convert(source, loop=3)
    assert (looped.kept, Image.open(BytesIO(looped.data)).info["loop"]) == (None, 2)


def test_gifsicle_finds_nothing_to_save(story, program):
    for data in (quantize.convert(story, colors=colors).data for colors in (None, 32)):
        assert len(subprocess.check_output([program("gifsicle"), "-O3"], input=data)) > 0.98 * len(data)


def test_chromium_plays_what_pillow_does(story, sticker, program, tmp_path):
    (tmp_path / "page.html").write_text("")
    chromium = program("chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto((tmp_path / "page.html").as_uri())
        for format in FORMATS:
            data = quantize.convert(story, format=format).data
            seen = page.evaluate(PLAY, [base64.b64encode(data).decode(), f"image/{format}"])
            frames, durations = played(data)
            pixels = np.frombuffer(b"".join(base64.b64decode(frame) for frame, _ in seen), np.uint8)
            assert np.array_equal(pixels.reshape(-1, 64, 96, 4)[..., :3], frames)
            assert [time / 1000 for _, time in seen] == durations

            # Pillow blends an APNG's translucent pixels wrongly, so here our own reader stands in.
            data = quantize.convert(sticker, format=format).data
            seen = page.evaluate(PLAY, [base64.b64encode(data).decode(), f"image/{format}"])
            ours = np.stack(list(decode(data, max_pixels=10_000).pixels))
            pixels = np.frombuffer(b"".join(base64.b64decode(frame) for frame, _ in seen), np.uint8)
            pixels, is_opaque = pixels.reshape(ours.shape), ours[..., 3] == 255
            assert np.array_equal(pixels[..., 3], ours[..., 3])
            assert np.array_equal(pixels[is_opaque], ours[is_opaque])
