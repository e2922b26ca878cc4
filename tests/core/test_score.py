import json

import numpy as np
import pytest
from PIL import Image
from ssimulacra2 import compute_ssimulacra2

from faults import opaque_core, photo_crop
from quantize.color.alpha import flatten
from quantize.metrics import ssimulacra2
from quantize.metrics.scorer import Scorer
from read_back import visible_rgba


def reduced(pixels, bits):
    shift = 8 - bits
    copy = pixels.copy()
    copy[..., :3] = (pixels[..., :3] >> shift << shift) + (1 << shift - 1)
    return copy


def test_scores_equal_the_reference_programs(corpus):
    for row in json.loads((corpus / "ssimulacra2-reference.json").read_text()):
        pixels = np.array(Image.open(corpus / row["file"]).convert("RGBA"))[None]
        assert Scorer(pixels).score(reduced(pixels, row["bits"])) == pytest.approx(
            row["ssimulacra2"], abs=0.3
        )


def test_scores_are_near_an_independent_implementations(level, samples, tmp_path):
    pixels = visible_rgba(photo_crop(samples, side=301))
    Image.fromarray(pixels).save(tmp_path / "a.png")
    Image.fromarray(reduced(pixels, 5)).save(tmp_path / "b.png")
    expected = compute_ssimulacra2(tmp_path / "a.png", tmp_path / "b.png")
    assert Scorer(pixels[None]).score(reduced(pixels, 5)[None]) == pytest.approx(expected, abs=1.5)


@pytest.mark.parametrize("shape", [(1, 1), (3, 40), (8, 8), (33, 7), (65, 129)])
def test_any_size_has_a_score_and_only_equal_pixels_get_100(level, shape):
    pixels = visible_rgba(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8))[None]
    assert Scorer(pixels).score(pixels) == 100
    assert Scorer(pixels).score(reduced(pixels, 3)) < 100


def test_alpha_is_judged_on_the_worse_of_two_pages():
    pixels = visible_rgba(opaque_core())[None]
    copy = pixels.copy()
    copy[..., 3] &= 0xE0
    pages = [(grey, grey, grey, 255) for grey in (26, 230)]
    scores = [Scorer(flatten(pixels, page)).score(flatten(copy, page)) for page in pages]
    assert Scorer(pixels).score(copy) == min(scores) < max(scores)


def test_bands_give_the_score_of_the_whole(monkeypatch, samples):
    pixels = np.tile(visible_rgba(photo_crop(samples, side=150)), (5, 1, 1))[None]
    whole = Scorer(pixels).score(reduced(pixels, 4))
    monkeypatch.setattr(ssimulacra2, "BAND_PIXELS", 1)
    assert Scorer(pixels, threads=2).score(reduced(pixels, 4)) == pytest.approx(whole, abs=0.05)
