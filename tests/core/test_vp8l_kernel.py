"""A quick run of the WebP writer, here so that the sanitizers see it. tests/write has the thorough ones."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from quantize.api import make_options
from quantize.color.graphic import GraphicMatch, WeightedPixels
from quantize.color.histogram import count_colors
from quantize.metadata.containers import riff_chunk, webp_file
from quantize.model import Palette
from quantize.options.resolving import remapping_of
from quantize.remap.repeats import GraphicStrokes, RepeatRemapper
from quantize.write.vp8l import code_indices, code_tokens


@pytest.mark.parametrize("colors", [1, 2, 4, 16, 256])
@pytest.mark.parametrize("shape", [(1, 1), (3, 1100), (131, 133)], ids=str)
def test_libwebp_decodes_the_same_pixels(shape, colors):
    random = np.random.default_rng(colors)
    palette = random.integers(0, 256, (colors, 4), np.uint8)
    pattern = random.integers(0, colors, 300, np.uint8).repeat(random.integers(1, 6, 300))
    indices = np.resize(pattern, shape)
    data = webp_file([riff_chunk(b"VP8L", code_indices(indices, Palette.from_array(palette), 1))])
    assert np.array_equal(Image.open(BytesIO(data)).convert("RGBA"), palette[indices])


@pytest.mark.parametrize("colors", [2, 4, 16, 60])
@pytest.mark.parametrize("width", [1, 77, 701])
def test_a_graphics_own_parse_decodes_to_its_indices(colors, width):
    random = np.random.default_rng(0)
    pixels = np.full((60, width, 4), 255, np.uint8)
    pixels[20:44, :60] = np.tile(random.integers(0, 256, (12, 30, 4), np.uint8), (2, 2, 1))[:, :width]
    palette = Palette.from_array(
        np.vstack([pixels[0, :1], random.integers(0, 256, (colors - 1, 4), np.uint8)])
    )
    match = GraphicMatch(WeightedPixels(pixels, count_colors(pixels)), palette)
    frame = RepeatRemapper(match, GraphicStrokes(match.graphic), 40, None, 1).remap(
        "repeats", remapping_of(make_options(), "default", True)
    )
    data = webp_file([riff_chunk(b"VP8L", code_tokens(frame.patch.data, frame.indices.shape, palette))])
    assert np.array_equal(Image.open(BytesIO(data)).convert("RGBA"), palette.paint(frame.indices))
