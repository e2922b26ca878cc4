"""Files without a table: the smallest exact one, and true colour of just enough precision."""

from io import BytesIO
from itertools import combinations
from pathlib import Path

import numpy as np
import png
import pytest
from PIL import Image

import quantize
from awkward import encode
from quantize.metadata.containers import GREY, GREY_ALPHA, INDEXED, RGB, RGBA
from quantize.metrics.scorer import Scorer
from read_back import distinct, frames_of

SAMPLES = Path(__file__).resolve().parents[2] / "sample_images"
WAYS = {"in place": ("--in-place",), "mirror": ("-o", "out", "--keep-format"), "plain": ("-o", "b.png")}
RAMP = np.arange(256, dtype=np.uint8).reshape(16, 16)
NOISE = np.random.default_rng(0).integers(0, 16, (16, 16), np.uint8)
SOLID, HOLES = np.full_like(RAMP, 255), (RAMP > 0) * np.uint8(255)


def grey(levels, alpha=SOLID):
    return np.dstack([levels, levels, levels, alpha])


def colored(alpha=SOLID):
    return np.dstack([RAMP, RAMP.T, RAMP // 2, alpha])


def painted(pixels, where, color):
    pixels[where] = color
    return pixels


def photo(side=72):
    cut = np.array(Image.open(SAMPLES / "astronaut.png").convert("RGBA").resize((side, side)))
    return painted(cut, np.s_[20:30, 20:40], (10, 200, 91, 255))


def sprite():
    pixels = photo()
    pixels[..., 3] = np.clip(np.arange(72) * 9 - 40, 0, 255)
    return pixels * (pixels[..., 3:] > 0)


def run(convert, data, way, *options, name="a.png"):
    """Return the row and the bytes of the result."""
    Path(name).write_bytes(data)
    (row,) = convert(name, *WAYS[way], "--json", *options).rows
    return row, Path(row["output"] or name).read_bytes()


def values(data):
    """Every value, under alpha 0 too, by a decoder that gets the colour keys of all depths right."""
    width, height, rows, _ = png.Reader(bytes=data).asRGBA8()
    return np.array([list(row) for row in rows]).reshape(height, width, 4)


LAYOUTS = {
    "1-bit grey": (grey(NOISE % 2 * 255), 1, GREY),
    "2-bit grey": (grey(NOISE % 4 * 85), 2, GREY),
    "4-bit grey with a key": (grey(NOISE * 17, (NOISE != 3) * np.uint8(255)), 4, GREY),
    "grey": (grey(RAMP), 8, GREY),
    "grey and alpha": (grey(RAMP, RAMP.T), 8, GREY_ALPHA),
    "RGB": (colored(), 8, RGB),
    "RGB with a key": (painted(colored(), (0, 0), (9, 8, 7, 0)), 8, RGB),
    "a clear colour that is opaque too": (painted(colored(HOLES), (5, 5), (0, 0, 0, 255)), 8, RGBA),
    "two clear colours": (painted(colored(HOLES), (5, 5), (1, 2, 3, 0)), 8, RGBA),
    "RGBA": (colored(RAMP | 1), 8, RGBA),
}


@pytest.mark.parametrize("way", ["in place", "mirror"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_small_file_takes_the_least_layout_that_holds_every_value(convert, layout, way):
    pixels, depth, color_type = LAYOUTS[layout]
    row, after = run(convert, encode(pixels, compress_level=0), way)
    assert (after[24], after[25]) == (depth, color_type)
    assert np.array_equal(values(after), pixels)
    assert (row["wcss"], row["psnr"]) == (0, None)
    assert run(convert, after, "in place")[1] == after


def test_elsewhere_it_does_so_only_where_the_original_would_be_kept(convert):
    assert run(convert, encode(colored(), compress_level=1), "plain")[1][25] == RGB
    assert (
        run(convert, encode(np.tile(colored(), (2, 2, 1)), compress_level=0), "plain", "--force")[1][25]
        == INDEXED
    )


@pytest.mark.parametrize("options", [("-k", 256), ("--lock", "black"), ("--masks", "masks")], ids=str)
def test_whoever_asks_for_colours_gets_a_table(convert, options):
    pixels = np.tile(colored()[:8], (2, 1, 1))
    assert run(convert, encode(pixels, compress_level=0), "mirror", *options)[1][25] == INDEXED


def test_an_indexed_file_keeps_its_table_although_grey_is_smaller(convert):
    Image.fromarray(RAMP).convert("P").save(file := BytesIO(), "png", compress_level=0)
    assert run(convert, file.getvalue(), "in place")[1][25] == INDEXED


def test_a_reduced_icon_may_have_no_table(convert):
    data = encode(
        np.array(Image.open(SAMPLES / "astronaut.png").convert("RGBA").resize((18, 18))), compress_level=0
    )
    row, after = run(convert, data, "in place")
    assert len(after) < len(quantize.convert(data).data) and after[25] != INDEXED
    assert row["psnr"] and row["colors"] == distinct(frames_of(after)[0])
    assert run(convert, after, "in place")[1] == after


@pytest.mark.parametrize("format", ["png", "webp"])
@pytest.mark.parametrize("make", [photo, sprite])
def test_a_score_that_no_palette_reaches_is_met_in_true_colour(convert, make, format):
    Image.fromarray(pixels := make()).save(file := BytesIO(), format, lossless=True, exact=True)
    row, after = run(convert, file.getvalue(), "in place", "--quality", 94, name=f"a.{format}")
    (copy,) = frames_of(after)
    assert len(after) < 0.9 * file.tell()
    assert row["ssimulacra2"] == pytest.approx(Scorer([pixels]).score([copy]), abs=0.01)
    assert row["ssimulacra2"] >= 94
    assert (row["colors"], row["palette"]) == (distinct(copy), [])
    assert np.array_equal(copy[20:30, 33:40], pixels[20:30, 33:40])
    assert all(np.array_equal(copy[..., 3] == end, pixels[..., 3] == end) for end in (0, 255))
    for options in (("--quality", 94), ("--quality", 80), ()):
        assert run(convert, after, "in place", *options, name=f"a.{format}")[1] == after


def test_its_figures_are_those_of_its_pixels():
    result = quantize.convert(encode(photo()), quality=94, space="rgb")
    error = np.square(frames_of(result.data)[0].astype(int) - photo()).sum()
    assert result.wcss == pytest.approx(error)
    assert result.psnr == pytest.approx(10 * np.log10(255**2 * 3 * 72**2 / error))


def test_the_border_of_a_nine_patch_is_not_rounded(convert):
    pixels = np.pad(photo(), ((1, 1), (1, 1), (0, 0)), constant_values=255)
    pixels[0, 9:30:2] = pixels[9:30:2, 0] = (0, 0, 0, 255)
    (copy,) = frames_of(run(convert, encode(pixels), "in place", "--quality", 93, name="a.9.png")[1])
    assert distinct(copy) > 256 and not np.array_equal(copy, pixels)
    assert np.array_equal(copy[[0, -1]], pixels[[0, -1]]) and np.array_equal(copy[:, 0], pixels[:, 0])


@pytest.mark.parametrize("side", [24, 56])
def test_a_lower_quality_costs_no_more_where_palettes_end(side):
    data = encode(np.array(Image.open(SAMPLES / "astronaut.png").resize((side, side))))
    results = [quantize.convert(data, quality=target, jobs=1) for target in (*range(78, 99, 2), 100)]
    assert all(len(lower.data) <= 1.03 * len(higher.data) for lower, higher in combinations(results, 2))
    assert not any(result.kept for result in results[:-2])
