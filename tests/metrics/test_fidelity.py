import numpy as np
import pytest
from PIL import Image
from skimage import data
from skimage.color import deltaE_ciede2000, rgb2lab
from skimage.metrics import structural_similarity

from quantize.metrics.fidelity import delta_e, ssim


def frames(height, width, alpha=False):
    rgb = np.tile(data.coffee(), (1, 2, 1))[: 2 * height, :width].reshape(2, height, width, 3)
    return np.concatenate([rgb, rgb[..., :1] if alpha else np.full_like(rgb[..., :1], 255)], axis=-1)


def on_grey(pixels, level):
    alpha = pixels[..., 3:] / 255
    return pixels[..., :3] * alpha + level * (1 - alpha)


@pytest.mark.parametrize(("height", "width", "alpha"), [(7, 7, False), (30, 901, False), (200, 230, True)])
def test_tiles_give_scikit_images_figures_for_the_whole(height, width, alpha):
    original = frames(height, width, alpha)
    copy = original | 15
    copy[0, :, : width // 2] = original[0, :, : width // 2]
    pages = [(on_grey(original, level), on_grey(copy, level)) for level in (26, 230)]
    similarities = [
        np.mean([structural_similarity(a[n], b[n], channel_axis=-1, data_range=255) for n in (0, 1)])
        for a, b in pages
    ]
    differences = [deltaE_ciede2000(rgb2lab(a / 255), rgb2lab(b / 255)).mean() for a, b in pages]
    assert ssim(original, copy, threads=2) == pytest.approx(min(similarities), abs=1e-10)
    assert delta_e(original, copy, threads=2) == pytest.approx(max(differences), abs=1e-10)


def test_equal_and_tiny_images():
    assert (ssim(frames(9, 9), frames(9, 9)), delta_e(frames(9, 9), frames(9, 9))) == (1, 0)
    assert ssim(frames(6, 50), frames(6, 50)) is None


def test_the_sample_of_a_large_image_does_not_fall_in_with_a_pattern():
    original = np.array(Image.fromarray(data.coffee()).resize((1280, 1024)).convert("RGBA"))
    copy = original.copy()
    copy[:, ::5, :3] ^= 32
    halves = [delta_e([original[rows]], [copy[rows]]) for rows in (np.s_[:512], np.s_[512:])]
    assert delta_e([original], [copy]) == pytest.approx(np.mean(halves), rel=0.01)
