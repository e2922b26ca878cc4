"""Bleeding and despeckling."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import quantize
from read_back import frames_and_durations, without_hidden


def frames(result):
    return frames_and_durations(result.data)[0]


def sprite():
    pixels = np.zeros((24, 40, 4), np.uint8)
    pixels[6:18, 4:14], pixels[0:18, 24:34] = (255, 220, 40, 255), (130, 200, 255, 255)
    return pixels


def halo(pixels):
    """The most that a bilinear filter is off, in levels, against one that weighs colours by their alpha."""
    straight = pixels.astype(float)
    weighed = straight[..., :3] * straight[..., 3:] / 255
    straight, weighed = (ndimage.zoom(each, (4, 4, 1), order=1) for each in (straight, weighed))
    return np.abs(straight[..., :3] * straight[..., 3:] / 255 - weighed).max()


@pytest.mark.parametrize("format", ["png", "webp"])
@pytest.mark.parametrize("keywords", [{}, {"lock": ["#ff00ff00"]}, {"palette": "#ffdc28,#82c8ff"}], ids=str)
def test_bleeding_removes_the_halo_and_shows_nothing(format, keywords):
    (plain,), (bled,) = (
        frames(quantize.convert(sprite(), format=format, bleed=bleed, **keywords)) for bleed in (False, True)
    )
    assert np.array_equal(without_hidden(bled), sprite())
    assert halo(plain) > 50
    assert halo(bled) < 1
    assert "lock" not in keywords or tuple(bled[-1, -1]) == (255, 0, 255, 0)


def test_each_frame_bleeds():
    film = np.stack([sprite(), np.roll(sprite(), 3, axis=1)])
    shown = frames(quantize.convert(film, format="png", bleed=True))
    assert np.array_equal(without_hidden(shown), film)
    assert max(map(halo, shown)) < 1


def test_a_gif_bleeds_with_its_one_clear_entry():
    earlier = quantize.convert(sprite(), bleed=True).palette
    for keywords in ({}, {"palette": earlier}):
        (shown,) = frames(quantize.convert(sprite(), format="gif", bleed=True, **keywords))
        assert np.array_equal(without_hidden(shown), sprite())
        assert halo(shown) < 0.9 * halo(sprite())


def test_bleeding_stays_within_the_colours_and_the_size(samples):
    logo = Image.open(samples / "logo.png").resize((64, 64))
    result = quantize.convert(logo, colors=16, bleed=True, max_size=900)
    assert result.colors <= 16
    assert len(result.data) <= 900
    assert [color[3] for color in result.palette.colors].count(0) == 3


def test_a_sprite_that_fits_gives_up_no_colour():
    result = quantize.convert(sprite(), colors=3, lock=["transparent"], bleed=True)
    assert np.array_equal(frames(result)[0], sprite())
    assert result.notes == ("no entry is left to bleed with",)


def test_only_a_file_with_clear_pixels_is_rewritten_to_bleed():
    files = [quantize.convert(pixels, effort="best").data for pixels in (sprite(), sprite()[..., :3])]
    assert [quantize.convert(data, bleed=True, effort="best").kept is None for data in files] == [True, False]


def test_a_clear_image_meets_a_quality():
    assert quantize.convert(np.zeros((9, 9, 4), np.uint8), quality=80, bleed=True).colors == 1


def smallest_region(pixels):
    colors = without_hidden(pixels).view(np.uint32)[..., 0]
    return min(
        np.bincount(ndimage.label(colors == color)[0].ravel())[1:].min() for color in np.unique(colors)
    )


@pytest.mark.parametrize("least", [2, 5, 60])
@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("chelsea.png", {"colors": 4}),
        ("coffee.png", {"palette": "epaper6", "format": "bmp"}),
        ("astronaut.png", {"format": "webp"}),
        ("logo.png", {"colors": 8, "format": "gif", "bleed": True}),
        ("chart.png", {"max_size": 900, "colors": 8}),
    ],
)
def test_no_small_region_remains(samples, name, keywords, least):
    (shown,) = frames(quantize.convert(samples / name, resize="80x80", despeckle=least, **keywords))
    assert smallest_region(shown) >= least


def test_an_exact_animation_is_despeckled_too():
    checks = np.indices((30, 30)).sum(axis=0) % 2 * 255
    noise = np.random.default_rng(0).integers(0, 3, (30, 30)) * 100
    film = np.stack([checks, noise]).astype(np.uint8)[..., None]
    assert min(map(smallest_region, frames(quantize.convert(film, despeckle=7)))) >= 7


def test_a_speck_joins_its_likest_neighbour_and_nothing_else_changes():
    wanted = np.zeros((10, 10), np.uint8)
    wanted[:, 5:], wanted[1:3, 1:3] = 255, 128
    specked = wanted.copy()
    specked[6, 4], specked[8, 5] = 230, 30
    wanted[6, 4], wanted[8, 5] = 255, 0
    result = quantize.convert(specked, despeckle=4)
    assert np.array_equal(frames(result)[0][..., 0], wanted)
    assert (result.colors, result.psnr is None) == (3, False)


def test_an_image_smaller_than_a_region_becomes_one():
    assert quantize.convert(sprite(), despeckle=10**30).colors == 1
