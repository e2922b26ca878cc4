from io import BytesIO

import numpy as np
import pytest
from PIL import ImageCms

import quantize
from awkward import encode
from faults import photo_crop
from image_files import chunks_of, with_chunks
from quantize.color.spaces import to_colors, to_vectors
from quantize.metrics.scorer import Scorer
from quantize.read.decode import decode
from read_back import distinct, frames_of, shown, visible_rgba

DISPLAY_P3 = (b"cICP", bytes([12, 13, 0, 1]))
DISC, FIELD = (30, 96), (5, 5)


@pytest.fixture(scope="module")
def pixels(samples):
    """A photo under two reds that sRGB cannot tell apart."""
    pixels = photo_crop(samples).copy()
    pixels[:60], pixels[15:45, 70:120] = (255, 0, 0), (242, 0, 0)
    return pixels


@pytest.fixture(scope="module")
def wide(pixels):
    return with_chunks(encode(pixels), DISPLAY_P3)


@pytest.fixture(scope="module")
def gamut(wide):
    return decode(wide, max_pixels=10**6, keeps_gamut=lambda _: True).gamut


@pytest.mark.parametrize("format", ["png", "webp"])
@pytest.mark.parametrize("keywords", [{}, {"colors": 16}, {"quality": 75}, {"metadata": "none"}], ids=str)
def test_the_output_stays_in_the_sources_space_and_says_so(wide, format, keywords):
    result = quantize.convert(wide, format=format, **keywords)
    assert (tuple(shown(result)[DISC][:3]), tuple(shown(result)[FIELD][:3]), result.notes) == (
        (242, 0, 0),
        (255, 0, 0),
        (),
    )
    profile = ImageCms.ImageCmsProfile(BytesIO(result.image.info["icc_profile"])).profile
    assert profile.red_colorant[0] == pytest.approx((0.515, 0.241, -0.001), abs=0.002)
    assert format == "webp" or DISPLAY_P3 in chunks_of(result.data)


@pytest.mark.parametrize("keywords", [{"srgb": True}, {"format": "gif"}, {"palette": "web-safe"}], ids=str)
def test_clipping_is_noted(wide, keywords):
    result = quantize.convert(wide, **keywords)
    assert "clipped" in result.notes[0]
    assert distinct(shown(result)[:60]) == 1
    assert "icc_profile" not in result.image.info


def test_a_picture_that_srgb_holds_becomes_srgb(samples):
    result = quantize.convert(with_chunks(encode(photo_crop(samples) // 2 + 64), DISPLAY_P3))
    assert (result.notes, "icc_profile" in result.image.info) == ((), False)


def test_vectors_are_those_of_the_true_colours(gamut):
    red = np.array([[255, 0, 0, 255]], np.uint8)
    # CSS Color 4 gives color(display-p3 1 0 0) as oklch(0.6486 0.2995 28.96).
    lightness, a, b = to_vectors(red, "oklab", gamut=gamut)[0] / 255
    assert (lightness, np.hypot(a, b)) == pytest.approx((0.6486, 0.2995), abs=0.001)
    colors = np.random.default_rng(0).integers(0, 256, (999, 4), np.uint8) | np.uint8([0, 0, 0, 255])
    for space in ("oklab", "lab", "rgb"):
        assert np.array_equal(to_colors(to_vectors(colors, space, gamut=gamut), space, gamut), colors)


def test_the_score_is_of_the_true_colours(wide, pixels, gamut):
    result = quantize.convert(wide, quality=70)
    scores = [Scorer([visible_rgba(pixels)], space).score(frames_of(result.data)) for space in (gamut, None)]
    assert result.ssimulacra2 == scores[0] != scores[1]


def test_a_background_is_srgb_whatever_the_picture_is(pixels):
    clear = visible_rgba(pixels)
    clear[-20:] = 0
    result = quantize.convert(with_chunks(encode(clear), DISPLAY_P3), background="#00ff00")
    assert np.abs(shown(result)[-1, 0, :3] - np.array([117, 251, 76])).max() <= 1


def test_a_sweep_measures_what_convert_writes(wide):
    (row,) = quantize.sweep(wide, [32])
    assert row.bytes == len(quantize.convert(wide, colors=32).data)
    assert 0 < row.delta_e < 5
