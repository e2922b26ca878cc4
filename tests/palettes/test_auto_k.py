from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageDraw

from awkward import encode
from cluster_data import METHODS
from quantize.color.histogram import count_colors
from quantize.options.resolving import resolve
from quantize.options.table import Options
from quantize.palette.auto_k import ColorCount, choose_count

INKS = np.array([(230, 30, 40, 255), (20, 160, 60, 255), (30, 60, 220, 255), (250, 240, 200, 255)])


def fitting(**keywords):
    return resolve(Options(**keywords)).fitting


def bands(colors, noise=0):
    pixels = np.tile(np.repeat(colors, 16, axis=0), (48, 1, 1)).astype(float)
    pixels[..., :3] += np.random.default_rng(0).normal(0, noise, pixels[..., :3].shape) * (
        pixels[..., 3:] > 0
    )
    return count_colors(pixels.clip(0, 255).round().astype(np.uint8))


@pytest.mark.parametrize("select", METHODS)
@pytest.mark.parametrize("noise", [0, 2])
def test_four_inks(select, noise):
    assert choose_count(bands(INKS, noise), fitting(select=select, space="rgb")) == 4


def test_transparency_takes_an_entry_but_is_no_cluster():
    histogram = bands(np.vstack([INKS, (0, 0, 0, 0)]), noise=2)
    choice = ColorCount(histogram, fitting()).choose("silhouette")
    assert (choice.k, choice.ks[0], choice.scores[0]) == (5, 2, None)


def test_a_colourful_image_never_gets_one_colour():
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 4), np.uint8) | np.uint8([0, 0, 0, 255])
    histogram, options = count_colors(noise), fitting(plain=True, select="gap")
    assert ColorCount(histogram, options, range(1, 5)).choose("gap").k == 1
    assert choose_count(histogram, options) > 1


def discs(inks, radius, quality):
    image = Image.new("RGB", (960, 720), "#fafaf8")
    for number, ink in enumerate(inks):
        ImageDraw.Draw(image).circle((170 + 310 * number, 180), radius, ink)
    jpeg = Image.open(BytesIO(encode(image.reduce(4), "JPEG", quality=quality)))
    return count_colors(np.asarray(jpeg.convert("RGBA")))


@pytest.mark.parametrize(("radius", "quality"), [(144, 30), (144, 75), (43, 75), (43, 92)])
@pytest.mark.parametrize("inks", [1, 2, 3])
def test_the_fringes_of_a_jpeg_are_no_ink(inks, radius, quality):
    histogram = discs(["#c82028", "#143ca0", "#20a040"][:inks], radius, quality)
    assert choose_count(histogram, fitting()) == inks + 1


def test_an_ink_that_lies_between_two_others_is_no_fringe():
    assert choose_count(discs(["#111111", "#858585"], 144, 75), fitting()) == 3


@pytest.mark.parametrize(
    ("colors", "count"), [(INKS[:1], 1), ([(0, 0, 0, 0)], 1), ([INKS[0], (0, 0, 0, 0)], 2)]
)
def test_blank_images(colors, count):
    assert choose_count(bands(colors), fitting()) == count


def test_locked_colours_fit():
    lock = tuple((level, 0, 0, 255) for level in range(7))
    assert choose_count(bands(INKS), fitting(colors="auto", lock=lock)) == 7
