"""No strip's edge shows."""

import numpy as np
import pytest

import faults
import quantize
from faults import photo_crop
from quantize.remap import rate_aware, strips
from read_back import shown


@pytest.fixture
def in_strips(monkeypatch):
    def cut():
        monkeypatch.setattr(strips, "STRIP_PIXELS", 1)
        monkeypatch.setattr(strips, "FEWEST_STRIP_ROWS", 48)

    return cut


@pytest.mark.parametrize(
    "keywords",
    [
        {"palette": "gameboy"},
        {"palette": "bw", "lossy": 30},
        {"palette": "epaper7", "dither": "atkinson"},
        {"colors": 4, "dither": "floyd-steinberg", "lossy": 0},
        {"colors": 4, "dither_strength": 1, "lossy": 0},
        {"colors": 4, "dither": "bayer"},
        {"colors": 16},
        {"colors": 16, "format": "gif"},
        {"lossy": 70},
    ],
    ids=str,
)
def test_coarse_grain_is_the_same_as_without_strips(samples, in_strips, keywords):
    pixels = photo_crop(samples, side=300)
    whole = shown(quantize.convert(pixels, **keywords))
    in_strips()
    assert np.array_equal(shown(quantize.convert(pixels, jobs=2, **keywords)), whole)


def test_every_band_of_a_flat_tone_gets_its_share_of_dots():
    dots = shown(quantize.convert(np.full((1100, 768, 3), 60, np.uint8), palette="bw"))[20:, :, 0] > 0
    assert dots.reshape(-1, 6 * 768).mean(axis=1) == pytest.approx(0.045, rel=0.35)


@pytest.mark.parametrize("keywords", [{"lossy": 0}, {}, {"format": "gif"}], ids=str)
def test_a_fading_dither_starts_each_strip_with_the_error_that_it_inherits(monkeypatch, in_strips, keywords):
    noise = np.random.default_rng(0).normal(0, 0.6, (576, 500, 3))
    x = np.linspace(0, 1, 500)[:, None]
    pixels = faults.levels(np.hstack([250 * x, 128 + 120 * np.sin(9 * x), 250 - 200 * x]) + noise)

    def seam():
        """How far the first rows of strips are from other rows, in each column's mean error."""
        errors = (shown(quantize.convert(pixels, colors=6, **keywords))[..., :3] - 1.0 * pixels).reshape(
            12, 48, -1
        )[1:]
        return np.abs(errors[:, 0].mean(axis=0) - errors[:, 10:].mean(axis=(0, 1))).mean()

    in_strips()
    monkeypatch.setattr(rate_aware, "FINE_GRAIN_COLORS", 2)
    with_lead_in = seam()
    monkeypatch.setattr(strips, "LEAD_IN", 1)
    assert with_lead_in < 0.95 * seam()
