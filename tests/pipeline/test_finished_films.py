"""Animations that are GIFs, APNGs or lossless WebPs already."""

import shutil
import subprocess
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import quantize
from films import at_ticks, crop, noisy
from quantize import model
from quantize.arrays import words
from quantize.color.histogram import count_frames, count_updates
from quantize.metrics.scorer import Scorer
from quantize.read.decode import decode
from quantize.read.samples import Table
from quantize.updates import updates_of
from read_back import frames_of


def stored(frames, format="GIF", **more):
    first, *rest = (Image.fromarray(each) if isinstance(each, np.ndarray) else each for each in frames)
    first.save(file := BytesIO(), format, save_all=True, append_images=rest, duration=100, loop=0, **more)
    return file.getvalue()


def typing(size=(200, 96), count=6):
    frames = [Image.new("RGB", size, "white") for _ in range(count)]
    for number, frame in enumerate(frames):
        for line in range(number + 1):
            words = f"{line} quick brown foxes jump over it"
            ink = ["black", "navy", "darkred"][line % 3]
            ImageDraw.Draw(frame).text((3, 15 * line), words, ink, ImageFont.load_default(12))
    return frames


def two_colored():
    return [frame.convert("1", dither=Image.Dither.NONE) for frame in typing()]


def sprites(colors, scale, count=4):
    """A sprite that walks over tiles."""
    random = np.random.default_rng(colors)
    palette = np.uint8(random.integers(0, 256, (colors, 3)))
    frames = np.tile(random.integers(0, colors, (16, 16)), (count, 2, 3))
    for number, frame in enumerate(frames):
        frame[8:20, 5 * number : 5 * number + 12] = random.integers(0, colors, (12, 12))
    return palette[frames].repeat(scale, 1).repeat(scale, 2)


@pytest.fixture(scope="module")
def recording(samples):
    """A still scene whose noise makes every frame differ."""
    frames = [Image.fromarray(each) for each in noisy([crop(samples, "coffee.png")] * 8)]
    palette = frames[0].quantize(256)
    return [frame.quantize(palette=palette, dither=Image.Dither.NONE).convert("RGB") for frame in frames]


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP"])
def test_it_shrinks_by_default_and_only_once(recording, format):
    source = stored(recording, format, lossless=True)
    result = quantize.convert(source)
    assert len(result.data) < 0.8 * len(quantize.convert(source, lossy=0).data)
    opaque = ((0, 0), (0, 0), (0, 0), (0, 1))
    copies = np.pad(at_ticks(result.data), opaque, constant_values=255).astype(np.uint8)
    assert Scorer(frames_of(source)).score(copies) >= 85
    again = quantize.convert(result.data)
    assert again.data == result.data
    assert "--quality" in again.kept
    assert len(quantize.convert(result.data, quality=60).data) < len(result.data)


@pytest.mark.parametrize(
    ("shades", "step", "scale"), [(3, 3, 1), (5, 16, 1), (5, 3, 3)], ids=["few", "apart", "large"]
)
def test_pixel_art_stays_exact(shades, step, scale):
    """A loss would pay on each of these, and score well."""
    frames = np.zeros((4, 96, 96, 3), np.uint8)
    frames[:, 8:40, 8:40] = 20 + step * np.random.default_rng(0).integers(0, shades, (4, 32, 32, 3))
    frames = frames.repeat(scale, 1).repeat(scale, 2)
    assert np.array_equal(at_ticks(quantize.convert(stored(frames)).data), frames)


def test_a_small_mark_that_soon_passes_keeps_its_colour():
    frames = np.stack(typing(size=(400, 300)))
    frames[1, 200:212, 50:62] = mark = (40, 20, 150)  # near the navy of some lines
    result = quantize.convert(stored(frames, "PNG"), format="gif")
    assert result.colors < 64
    assert (at_ticks(result.data)[1, 200:212, 50:62] == mark).all()


def test_arrays_of_few_colours_stay_exact(recording):
    frames = np.stack(recording)
    assert np.array_equal(frames_of(quantize.convert(frames, format="gif").data)[..., :3], frames)


@pytest.mark.skipif(not shutil.which("gifsicle"), reason="needs gifsicle")
@pytest.mark.parametrize(
    "frames",
    [typing(), two_colored(), sprites(16, 4), sprites(16, 1, count=8)],
    ids=["text", "two", "big", "art"],
)
def test_without_loss_it_is_exact_and_as_small_as_gifsicle_makes_it(frames):
    data = quantize.convert(source := stored(frames), lossy=0).data
    assert np.array_equal(frames_of(data), frames_of(source))
    assert len(data) <= len(subprocess.check_output(["gifsicle", "-w", "-O3"], input=source))


@pytest.mark.parametrize("count", [1, 6])
def test_a_resized_gif_of_two_colours_does_not_grow(count):
    source = quantize.convert(stored(two_colored()[-count:]), lossy=0).data
    assert len(quantize.convert(source, resize=(150, 150)).data) <= len(source)


@pytest.mark.parametrize("disposal", [1, 2, 3])
def test_updates_make_the_same_frames_and_counts(monkeypatch, disposal):
    monkeypatch.setattr(model, "HELD_PIXELS", 0)
    frames = np.stack([frame.convert("RGBA") for frame in typing()])
    frames[:, 80:], frames[3:, :, :9] = 0, 0
    picture = decode(stored(frames, disposal=disposal), max_pixels=1 << 20)
    canvas = np.zeros_like(frames[0])
    for (box, pixels, duration), frame in zip(picture.frames.updates, picture.frames, strict=True):
        canvas[box.area] = pixels
        assert (np.array_equal(canvas, frame.pixels), duration) == (True, frame.duration)
    counted, wanted = count_updates(updates_of(picture.frames), 6), count_frames(picture.pixels)
    assert np.array_equal(words(counted.colors), words(wanted.colors))
    assert (counted.counts.tolist(), counted.flat.tolist()) == (wanted.counts.tolist(), wanted.flat.tolist())


@pytest.mark.parametrize("lossy", [None, 0])
def test_a_long_gif_is_never_put_together_frame_by_frame(monkeypatch, lossy):
    source, painted, paint = stored(typing(count=12, size=(200, 180))), [], Table.paint
    wanted = quantize.convert(source, lossy=lossy).data
    monkeypatch.setattr(model, "HELD_PIXELS", 0)
    monkeypatch.setattr(Table, "paint", lambda *given: painted.append(1) or paint(*given))
    assert quantize.convert(source, lossy=lossy).data == wanted
    assert len(painted) <= 1


@pytest.mark.parametrize("keywords", [{}, {"lossy": 0}, {"max_size": 1 << 20}], ids=str)
@pytest.mark.parametrize("count", [1, 6])
def test_the_reason_for_keeping_a_file_names_an_option(count, keywords):
    source = quantize.convert(stored(two_colored()[-count:]), lossy=0).data
    assert " -" in quantize.convert(source, **keywords).kept
