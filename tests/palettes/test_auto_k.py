import numpy as np
import pytest

from cluster_data import METHODS
from quantize.color.histogram import count_colors
from quantize.options import Options
from quantize.palette.auto_k import ColorCount, choose_count
from quantize.settings import resolve

INKS = np.array([(230, 30, 40, 255), (20, 160, 60, 255), (30, 60, 220, 255), (250, 240, 200, 255)])


def fitting(**keywords):
    return resolve(Options(**keywords)).stages.fitting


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


def test_groups_are_the_inks_with_their_shares():
    groups = ColorCount(bands(INKS[[0, 0, 1, 2]]), fitting()).groups()
    expected = dict(zip(map(tuple, INKS.tolist()), [0.5, 0.25, 0.25], strict=False))
    assert dict(zip(groups.colors, groups.shares, strict=True)) == expected


@pytest.mark.parametrize(
    ("colors", "count"), [(INKS[:1], 1), ([(0, 0, 0, 0)], 1), ([INKS[0], (0, 0, 0, 0)], 2)]
)
def test_blank_images(colors, count):
    assert choose_count(bands(colors), fitting()) == count


def test_locked_colours_fit():
    lock = tuple((level, 0, 0, 255) for level in range(7))
    assert choose_count(bands(INKS), fitting(colors="auto", lock=lock)) == 7
