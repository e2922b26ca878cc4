from io import BytesIO

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import quantize
from faults import photo_crop
from image_files import read
from quantize.model import Frame, Picture
from quantize.options.resolving import resolve
from quantize.pipeline.keywords import make_options
from quantize.pipeline.prepare import prepare
from quantize.pipeline.run import best_file
from quantize.support.stream import Stream
from quantize.write import png
from quantize.write.formats import Packing
from read_back import distinct, frames_of, visible_rgba

FORMATS = ["png", "gif", "webp"]
MIDDLE = np.s_[:, 40:64]


def saved(frames, format="PNG", **keywords):
    file, images = BytesIO(), [f if isinstance(f, Image.Image) else Image.fromarray(f) for f in frames]
    images[0].save(
        file, format, save_all=True, append_images=images[1:], **{"duration": 80, "loop": 0, **keywords}
    )
    return file.getvalue()


def true_color_apng(frames):
    """Unlike Pillow's, it keeps equal frames."""
    stream = Stream.of(Frame(pixels, 50) for pixels in frames)
    picture = Picture(stream, frames.shape[2], frames.shape[1])
    return png.write_true_color(picture, stream, Packing("fast"))


@pytest.fixture(scope="module")
def sliding(samples):
    """A patch that slides over a still photograph, in the rows of MIDDLE."""
    frames = np.stack([visible_rgba(photo_crop(samples, side=128))] * 6)
    for n, frame in enumerate(frames):
        frame[40:64, 10 + 15 * n : 34 + 15 * n] = visible_rgba(photo_crop(samples, "chelsea.png", side=24))
    return frames


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "keywords", [{}, {"lossy": 0}, {"colors": 16}, {"colors": 20}, {"palette": "bw"}], ids=str
)
def test_still_areas_do_not_shimmer_and_are_not_stored_again(sliding, format, keywords):
    result = quantize.convert(saved(sliding), format=format, **keywords)
    frames = frames_of(result.data)
    unchanged = (sliding[1:] == sliding[:-1]).all(axis=3)
    assert np.array_equal(frames[1:][unchanged], frames[:-1][unchanged])
    assert (frames[1:][MIDDLE] != frames[:-1][MIDDLE]).any(axis=(1, 2, 3)).all()
    assert distinct(frames) <= result.colors
    assert len(result.data) < 2 * len(quantize.convert(sliding[0], format=format, **keywords).data)


@pytest.mark.parametrize("source", FORMATS)
@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("plays", [0, 1, 3])
def test_timing_and_plays_cross_formats(sliding, source, format, plays):
    durations = [30, 200, 100, 1000, 50, 70]
    first = quantize.convert(
        saved(sliding[:, 30:70], duration=durations, loop=plays), format=source, colors=32
    )
    picture = read(quantize.convert(first.data, format=format, colors=8).data)
    assert (list(picture.durations), picture.plays) == (durations, plays)


@settings(max_examples=200)
@given(
    st.integers(0, 2**32),
    st.sampled_from(FORMATS),
    st.sampled_from(
        [{}, {"colors": 4}, {"colors": 7, "lossy": 0}, {"colors": 30, "lossy": 90}, {"plain": True}]
    ),
    st.sampled_from([[255], [0, 255], [0, 90, 255]]),
)
def test_random_patches_are_shown_as_they_were_chosen(seed, format, keywords, alphas):
    random = np.random.default_rng(seed)
    frames = np.zeros((5, 20, 23, 4), np.uint8)
    for n in range(5):
        frames[n] = frames[n - 1]
        top, left, height, width = random.integers(0, 16, 4) if n else (0, 0, 20, 23)
        patch = frames[n, top : top + height, left : left + width]
        patch[:] = (
            random.integers(0, 256, patch.shape) if random.random() < 0.7 else random.integers(0, 256, 4)
        )
        patch[..., 3] = random.choice(alphas[:: 2 if format == "gif" else 1], patch.shape[:2] if n % 2 else 1)
    frames[frames[..., 3] == 0] = 0
    source, settings = true_color_apng(frames), resolve(make_options(**keywords))
    image = prepare(source, format, settings, 1)
    chosen = best_file(image, settings, 1).encoding
    pixels = np.stack(list(chosen.shown(image)))
    written = read(chosen.data)
    repeats = [round(duration / 50) for duration in written.durations]  # equal frames merge
    assert np.array_equal(np.repeat(written.pixels, repeats, axis=0), pixels)
    assert np.array_equal(frames_of(chosen.data).repeat(repeats, axis=0), pixels)
    for alpha in (0, 255):
        assert (pixels[frames[..., 3] == alpha, 3] == alpha).all()


@pytest.fixture(scope="module")
def own_palettes(samples):
    names = ["coffee.png", "chelsea.png", "astronaut.png"]
    return saved([Image.fromarray(photo_crop(samples, name, side=64)).quantize(200) for name in names], "GIF")


@pytest.mark.parametrize("source", FORMATS)
@pytest.mark.parametrize("format", FORMATS)
def test_frames_with_their_own_palettes_can_be_stored_exactly(own_palettes, source, format):
    stored = quantize.convert(own_palettes, format=source, lossy=0)
    result = quantize.convert(stored.data, format=format, lossy=0)
    assert np.array_equal(frames_of(result.data), frames_of(own_palettes))
    assert read(result.data).durations == (80, 80, 80)


def test_fewer_colours_puts_them_on_one_palette(own_palettes):
    assert distinct(frames_of(quantize.convert(own_palettes, colors=255).data)) <= 255


@pytest.mark.parametrize("format", FORMATS)
def test_targets_work_for_animations(sliding, format):
    sized = quantize.convert(saved(sliding), format=format, max_size=7000)
    assert 6300 <= len(sized.data) <= 7000
    assert 70 <= quantize.convert(saved(sliding), format=format, quality=70).ssimulacra2 < 74
    assert len(frames_of(sized.data)) == len(sliding)
