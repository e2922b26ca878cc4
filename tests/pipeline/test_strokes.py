"""The lossy step may never change a letter."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

import quantize
from faults import levels
from read_back import frames_of

FORMATS = ["png", "gif", "webp"]


def lettering(size, blur=0):
    """Return each pixel's share of ink."""
    page = Image.new("L", (19 * size, 5 * size))
    for n, line in enumerate(
        ["The form of the letter, or the figure 68,", "of fifty files, 3,805 are offered"]
    ):
        ImageDraw.Draw(page).text((4, 4 + 2 * n * size), line, 255, ImageFont.load_default(size))
    return np.array(page.filter(ImageFilter.GaussianBlur(blur))) / 255


def printed(ink, dark, paper, noise=0):
    grain = np.random.default_rng(0).normal(0, noise, ink.shape)
    return ink, levels(dark * ink + paper * (1 - ink) + grain)


PAGES = {
    "unevenly lit": printed(lettering(15), 30, np.linspace(115, 235, 285), noise=3),
    "scanned": printed(lettering(15, blur=0.7), 45, 220, noise=4),
    "faint": printed(lettering(15, blur=0.4), 150, 200, noise=1.5),
    "caption": printed(lettering(15), 255, np.tile(np.repeat([20, 150], 48), 3)[:285], noise=3),
    "screenshot": printed(lettering(12), 30, 255),
}


def shown(source, **keywords):
    return frames_of(quantize.convert(source, **keywords).data)[..., 1].astype(int)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("colors", [2, 3, 4])
@pytest.mark.parametrize("page", PAGES)
def test_with_few_colours_letters_are_as_without_the_lossy_step(page, colors, format):
    ink, pixels = PAGES[page]
    plain, usual, most = (shown(pixels, colors=colors, format=format, lossy=n)[0] for n in (0, 40, 100))
    assert (usual == plain)[ink > 0.2].all()
    assert (most == plain)[ink > 0.2].all()


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("colors", [5, 8])
@pytest.mark.parametrize("page", PAGES)
def test_with_more_colours_no_pixel_of_a_letter_is_far_off(page, colors, format):
    ink, pixels = PAGES[page]
    errors = np.abs(shown(pixels, colors=colors, format=format, lossy=100)[0] - pixels)
    assert errors[ink > 0.2].max() < 0.35 * np.ptp(pixels)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("colors", [2, 6])
def test_letters_that_appear_in_an_animation_are_safe_too(colors, format):
    ink, pixels = PAGES["scanned"]
    frames = [np.full_like(pixels, 220), pixels]
    plain, most = (shown(frames, colors=colors, format=format, lossy=n)[1] for n in (0, 100))
    assert np.abs(most - plain)[ink > 0.4].max() < 0.4 * np.ptp(pixels)


def test_the_grain_of_paper_is_still_traded_for_bytes():
    pixels = PAGES["scanned"][1]
    plain, most = (len(quantize.convert(pixels, colors=16, lossy=n).data) for n in (0, 100))
    assert most < 0.5 * plain


@pytest.mark.parametrize("colors", [4, 8])
def test_texture_and_faint_edges_are_not_taken_for_letters(colors):
    random = np.random.default_rng(0)
    steps = np.linspace(0, 255, 20).repeat(12) + random.normal(0, 0.5, (96, 240))
    for pixels in (levels(random.normal(128, 30, (96, 240))), levels(steps)):
        plain, most = (len(quantize.convert(pixels, colors=colors, lossy=n).data) for n in (0, 100))
        assert most < 0.65 * plain


def test_the_edges_in_a_photo_are_not_taken_for_letters(samples):
    assert quantize.convert(samples / "coffee.png", max_size=15_000).ssimulacra2 > 10


def test_strokes_are_held_on_the_palette_of_their_own_frame(samples):
    logo = Image.open(samples / "logo.png").resize((40, 40))
    frames = [logo.rotate(10 * n) for n in range(4)]
    assert quantize.convert(frames, format="webp", background="white", colors=1, lossy=40).frames
