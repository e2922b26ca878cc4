import numpy as np
import pytest
from skimage.color import deltaE_ciede2000, rgb2lab
from skimage.metrics import structural_similarity

from quantize import _core


def test_ciede2000_of_any_pair(level):
    colors = np.random.default_rng(0).random((2, 5001, 3))
    colors[0, :50] = colors[1, 25:75] = 0
    colors[0, 100:200] = colors[0, 100:200, :1]
    first, second = rgb2lab(colors)
    differences = np.empty(len(first))
    _core.ciede2000(first, second, differences)
    np.testing.assert_allclose(differences, deltaE_ciede2000(first, second), rtol=0, atol=1e-9)


@pytest.mark.parametrize("width", [7, 8, 21])
def test_ssim_on_a_page(level, width):
    pixels = np.random.default_rng(0).integers(0, 256, (2, 12, width, 4), np.uint8)
    shown = 26 + (pixels[..., :3] - 26.0) * pixels[..., 3:] / 255
    expected = structural_similarity(*shown, channel_axis=-1, data_range=255)
    assert _core.sum_ssim(*pixels, 26) / (3 * 6 * (width - 6)) == pytest.approx(expected, abs=1e-12)
