"""A quick run of the WebP writer, here so that the sanitizers see it. tests/write has the thorough ones."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from quantize.metadata.containers import riff_chunk, webp_file
from quantize.model import Palette
from quantize.write.vp8l import code_indices


@pytest.mark.parametrize("colors", [1, 2, 4, 16, 256])
@pytest.mark.parametrize("shape", [(1, 1), (3, 1100), (131, 133)], ids=str)
def test_libwebp_decodes_the_same_pixels(shape, colors):
    random = np.random.default_rng(colors)
    palette = random.integers(0, 256, (colors, 4), np.uint8)
    pattern = random.integers(0, colors, 300, np.uint8).repeat(random.integers(1, 6, 300))
    indices = np.resize(pattern, shape)
    data = webp_file([riff_chunk(b"VP8L", code_indices(indices, Palette.from_array(palette), 1))])
    assert np.array_equal(Image.open(BytesIO(data)).convert("RGBA"), palette[indices])
