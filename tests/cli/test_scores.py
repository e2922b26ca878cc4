"""Every result has its score, and the total names the lowest."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import quantize
from films import at_ticks, crop
from quantize.metrics.scorer import Scorer
from read_back import score


@pytest.mark.parametrize("keywords", [{}, {"effort": "fast"}, {"colors": 16}, {"format": "gif"}], ids=str)
@pytest.mark.parametrize("name", ["astronaut.png", "chart.png", "logo.png"])
def test_the_score_is_true_or_a_marked_estimate(samples, name, keywords):
    result = quantize.convert(samples / name, **keywords)
    assert abs(result.ssimulacra2 - score(Image.open(samples / name), result)) <= 3 * result.is_estimate


def test_a_long_animation_gets_an_estimate(samples):
    frames = np.stack([crop(samples, "coffee.png", left=150 + n) for n in range(30)])
    result, opaque = (
        quantize.convert(frames),
        lambda pixels: np.insert(pixels, 3, 255, axis=3).astype(np.uint8),
    )
    assert result.is_estimate
    assert abs(result.ssimulacra2 - Scorer(opaque(frames)).score(opaque(at_ticks(result.data)))) <= 3


def test_lines_say_exact_or_the_score_and_the_total_the_lowest(convert, samples):
    Image.new("RGB", (90, 90), "teal").save("flat.png", compress_level=0)
    Image.open(samples / "coffee.png").resize((64, 64)).save("small.png")
    inputs = ["flat.png", "small.png", samples / "chelsea.png", "-n"]
    rows, (flat, small, large, total) = convert(*inputs, "--json").rows, convert(*inputs).lines
    assert [row["is_estimate"] for row in rows] == [False, False, True]
    assert (rows[0]["ssimulacra2"], flat.split()[-1], "WCSS" in flat) == (100, "exact", False)
    assert small.endswith(f"score {rows[1]['ssimulacra2']:.1f}") and large.endswith(
        f"~{rows[2]['ssimulacra2']:.0f}"
    )
    assert total.endswith(Path(min(rows, key=lambda row: row["ssimulacra2"])["input"]).name)
