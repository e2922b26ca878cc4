"""Our own WebP coding, as libwebp decodes it."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

import quantize
from faults import photo_crop
from quantize.metadata.containers import riff_chunk, webp_file
from quantize.model import Palette
from quantize.remap.rows import NEIGHBOURS
from quantize.write import vp8l, webp
from read_back import shown


def assert_decodes(indices, colors):
    palette = np.random.default_rng(colors).integers(0, 256, (colors, 4), np.uint8)
    data = webp_file([riff_chunk(b"VP8L", vp8l.code_indices(indices, Palette.from_array(palette), 2))])
    assert np.array_equal(Image.open(BytesIO(data)).convert("RGBA"), palette[indices])


@pytest.mark.parametrize("colors", [1, 2, 3, 4, 5, 16, 17, 256])
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (200, 1), (70, 5), (131, 1031)])
def test_any_shape_and_depth(shape, colors):
    values = np.random.default_rng(0).integers(0, colors, shape[0] * shape[1], np.uint8)
    assert_decodes(
        np.where(values % 3, values, np.roll(values, 1))[np.arange(values.size) % 977].reshape(shape), colors
    )


def test_a_copy_from_each_near_place():
    rows = np.random.default_rng(0).integers(0, 256, (9 * len(NEIGHBOURS), 64), np.uint8)
    for number, (x, y) in enumerate(NEIGHBOURS):
        for column in range(16, 48):
            rows[9 * number + 8, column] = rows[9 * number + 8 - y, column - x]
    assert_decodes(rows, 256)


def test_more_tiles_than_a_byte_can_number():
    assert_decodes(np.random.default_rng(0).integers(0, 40, (2100, 2100), np.uint8), 40)


def test_a_large_photo_gets_the_same_pixels_in_few_more_bytes(samples, monkeypatch):
    pixels = photo_crop(samples, side=400)
    by_libwebp = quantize.convert(pixels, format="webp")
    monkeypatch.setattr(webp, "LARGE_PHOTO", 1000)
    own = quantize.convert(pixels, format="webp")
    assert np.array_equal(shown(own), shown(by_libwebp))
    assert own.data != by_libwebp.data and len(own.data) < 1.15 * len(by_libwebp.data)
