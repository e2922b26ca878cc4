"""Enlarged pixel art: its grid, its reduction and its resizing."""

from io import BytesIO
from itertools import combinations

import numpy as np
import pytest
from PIL import Image, ImageSequence

import quantize
from quantize.color.grid import find_grid

RANDOM = np.random.default_rng(3)


def drawn(colors, clear=0):
    table = np.insert(RANDOM.integers(0, 256, (colors, 3)), 3, 255, axis=1).astype(np.uint8)
    table[:clear] = 0
    return table[RANDOM.integers(0, colors, (16, 20))]


SPRITE, CUTOUT, RICH = drawn(5), drawn(9, clear=3), drawn(60)
FILM = np.stack([np.roll(CUTOUT, step, axis=1) for step in range(3)])


def enlarged(pixels, down=6, across=6):
    return pixels.repeat(down, axis=-3).repeat(across, axis=-2)


def scaled(pixels, width, height):
    return np.array(Image.fromarray(pixels).resize((width, height), Image.Resampling.NEAREST))


def shown(pixels, **keywords):
    file = Image.open(BytesIO(quantize.convert(pixels, jobs=1, **keywords).data))
    frames = np.stack([np.array(frame.convert("RGBA")) for frame in ImageSequence.Iterator(file)])
    return (frames * (frames[..., 3:] > 0)).reshape(*pixels.shape[:-3], *frames.shape[1:])


ENLARGEMENTS = {
    "square": enlarged,
    "oblong": lambda pixels: enlarged(pixels, 2, 5),
    "cut short": lambda pixels: enlarged(pixels)[2:-5, 5:-1],
    "uneven": lambda pixels: scaled(pixels, 50, 40),
}


@pytest.mark.parametrize("shape", ENLARGEMENTS)
@pytest.mark.parametrize("keywords", [{"colors": 4}, {"palette": "gameboy"}, {"bits": 332}], ids=str)
def test_it_is_reduced_as_at_its_own_size(shape, keywords):
    enlarge = ENLARGEMENTS[shape]
    assert np.array_equal(shown(enlarge(RICH), **keywords), enlarge(shown(RICH, **keywords)))


@pytest.mark.parametrize("format", ["gif", "png", "webp"])
@pytest.mark.parametrize(
    "pixels", [CUTOUT, FILM, np.stack([RICH, RICH[::-1]])], ids=["alpha", "both", "film"]
)
def test_so_are_animations_and_transparency(pixels, format):
    keywords = {"colors": 4, "format": format}
    assert np.array_equal(
        shown(enlarged(pixels, 3, 3), **keywords), enlarged(shown(pixels, **keywords), 3, 3)
    )


def test_targets_keep_cells_whole_and_results_in_order():
    large = enlarged(RICH, 3, 3)
    results = [quantize.convert(large, quality=score, jobs=1) for score in (30, 50, 70)]
    assert all(len(lower.data) <= 1.03 * len(higher.data) for lower, higher in combinations(results, 2))
    pixels = shown(large, max_size=len(results[0].data))
    assert np.array_equal(pixels, enlarged(pixels[::3, ::3], 3, 3))


@pytest.mark.parametrize("shape", ["square", "cut short", "uneven"])
def test_a_resize_onto_the_grid_is_exact(shape):
    assert np.array_equal(shown(ENLARGEMENTS[shape](SPRITE), resize="20x16"), SPRITE)


def test_so_is_one_to_whole_pixels_a_cell():
    assert np.array_equal(shown(enlarged(FILM), resize="50%"), enlarged(FILM, 3, 3))
    assert np.array_equal(shown(enlarged(SPRITE, 2, 4), resize="50%"), enlarged(SPRITE, 1, 2))
    assert np.array_equal(shown(enlarged(SPRITE), resize="16x16", fit="cover"), SPRITE[:, 2:-2])


@pytest.mark.parametrize("keywords", [{"resize": "27x"}, {"resize": "20x", "filter": "lanczos"}], ids=str)
def test_any_other_is_smooth(keywords):
    assert quantize.convert(enlarged(SPRITE), lossy=0, **keywords).colors > 20


def test_nearest_copies_pixels_of_any_image():
    assert np.array_equal(
        shown(CUTOUT, resize="60x48", fit="cover", filter="nearest"), enlarged(CUTOUT, 3, 3)
    )
    assert np.array_equal(shown(RICH, resize="15x", filter="nearest"), scaled(RICH, 15, 12))


def test_plain_margins_are_cut_into_cells():
    padded = np.pad(SPRITE, ((3, 5), (4, 1), (0, 0)))
    assert np.array_equal(find_grid([large := enlarged(padded, 4, 4)]).cells(large), padded)


def test_other_pictures_have_no_grid(samples):
    ramps = np.dstack([*np.indices((40, 40)), np.full((40, 40), 9), np.full((40, 40), 255)]).astype(np.uint8)
    uneven = SPRITE.repeat([5, 8, 6, 13] * 4, axis=0).repeat(4, axis=1)
    speck = enlarged(SPRITE)
    speck[51, 51] = 1
    files = [np.array(Image.open(path).convert("RGBA")) for path in samples.glob("*.png")]
    for pixels in (
        enlarged(ramps),
        enlarged(RICH[:7, :7], 40, 40),
        enlarged(RICH[:3, :3], 4, 4),
        uneven,
        speck,
        *files,
    ):
        assert find_grid([pixels]) is None
    assert find_grid([enlarged(SPRITE), np.roll(enlarged(SPRITE), 1, axis=1)]) is None
