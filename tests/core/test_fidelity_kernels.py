import numpy as np
import pytest
from scipy.ndimage import correlate
from skimage.color import deltaE_ciede2000, rgb2lab
from skimage.metrics import structural_similarity

from core.scalar_colors import in_space, light_on_page
from quantize import _core
from quantize.metrics.ssimulacra2 import BLUR, BLUR_TAPS, STABILISER, XYB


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


def halved(light):
    even = np.pad(light, ((0, len(light) % 2), (0, light.shape[1] % 2), (0, 0)), "edge")
    return even.reshape(len(even) // 2, 2, -1, 2, 3).mean(axis=(1, 3))


@pytest.mark.parametrize("finest", [slice(3), slice(1, 2), slice(0)], ids=["all channels", "only Y", "none"])
@pytest.mark.parametrize("shape", [(1, 1), (2, 33), (16, 8), (21, 43)], ids=str)
def test_a_pyramid_is_halved_in_linear_light(level, shape, finest):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 4), np.uint8)
    pixels[::2, :, 3], pixels[5:9, 3:] = 255, (9, 99, 199, 255)
    light, expected = light_on_page(pixels, 26), []
    for channels in (finest, *[slice(3)] * 3):
        expected.append(np.moveaxis(in_space(light, XYB), 2, 0)[channels])
        light = halved(light)
    found = [np.empty(planes.shape, np.float32) for planes in expected]
    _core.build_pyramid(pixels, XYB.transform, 26, found)
    for ours, plain in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, plain, rtol=0, atol=3e-4)


def error_maps(a, b):
    """The SSIM error, the edges added and the edges lost, and then the fourth power of each."""

    def blurred(plane):
        taps = [*BLUR_TAPS[:0:-1], *BLUR_TAPS]
        return correlate(plane, np.outer(taps, taps), mode="constant")

    mean_a, mean_b = blurred(a), blurred(b)
    covariance, variances = blurred(a * b) - mean_a * mean_b, blurred(a * a + b * b) - mean_a**2 - mean_b**2
    ssim = (1 - (mean_a - mean_b) ** 2) * (2 * covariance + STABILISER) / (variances + STABILISER)
    change = (1 + abs(b - mean_b)) / (1 + abs(a - mean_a)) - 1
    maps = np.maximum([1 - ssim, change, -change], 0)
    return np.concatenate([maps, maps**4])


@pytest.mark.parametrize(
    ("shape", "first", "last", "tile"),
    [((1, 1), 0, 1, 1), ((3, 17), 0, 3, 1), ((37, 43), 0, 37, 32), ((37, 9), 11, 30, 4)],
    ids=str,
)
def test_errors_are_summed_over_the_tiles_of_some_rows(level, shape, first, last, tile):
    original, other = np.random.default_rng(0).random((2, *shape), np.float32)
    copy = 0.6 * original + 0.5 * other
    expected = error_maps(original.astype(float), copy.astype(float))[:, first:last]
    for axis in (1, 2):
        expected = np.add.reduceat(expected, range(0, expected.shape[axis], tile), axis)
    found = np.empty(expected.shape, np.float32)
    _core.sum_errors(original, copy, first, last, tile, BLUR, STABILISER, found)
    np.testing.assert_allclose(found[:3], expected[:3], rtol=1e-3, atol=1e-5)
    np.testing.assert_allclose(found[3:] ** 0.25, expected[3:] ** 0.25, rtol=1e-3, atol=1e-5)
