import re

import numpy as np
import pytest

import faults
import quantize
from faults import photo_crop
from quantize.metrics.scorer import Scorer
from quantize.options.values import parse_size
from read_back import frames_of, score, visible_rgba


@pytest.mark.parametrize("target", [30, 65, 82])
@pytest.mark.parametrize("format", ["png", "gif", "webp"])
def test_quality_is_reached_on_the_real_output_with_little_to_spare(samples, target, format):
    pixels = photo_crop(samples)
    result = quantize.convert(pixels, quality=target, format=format)
    assert result.ssimulacra2 == score(pixels, result)
    assert 0.85 * (100 - target) < 100 - result.ssimulacra2 <= 100 - target


@pytest.mark.parametrize(
    "keywords", [{"dither": "none"}, {"effort": "fast"}, {"effort": "best"}, {"lossy": 10}]
)
def test_quality_beats_the_ceiling_under_other_options(samples, keywords):
    pixels = photo_crop(samples, side=128)
    result = quantize.convert(pixels, quality=55, colors=100, **keywords)
    assert score(pixels, result) >= 55
    assert result.colors <= 100
    assert len(result.data) < len(quantize.convert(pixels, colors=100, **keywords).data)


def test_quality_with_alpha_and_for_a_tiny_image():
    for pixels in (faults.opaque_core(), faults.scene()[:5, :3]):
        assert score(pixels, quantize.convert(pixels, quality=45)) >= 45


def test_a_score_out_of_reach_keeps_the_original_or_fails(samples):
    result = quantize.convert(samples / "chelsea.png", quality=99, colors=256)
    assert re.search(r"the best is 8\d\.\d", result.kept)
    with pytest.raises(quantize.TargetError, match=r"the best is 8\d\.\d"):
        quantize.convert(samples / "rocket.jpg", quality=99)


@pytest.mark.parametrize("size", [3000, 5000, 9000, 16_000])
@pytest.mark.parametrize("keywords", [{}, {"format": "gif"}], ids=str)
def test_max_size_is_never_passed_and_nearly_filled(samples, size, keywords):
    result = quantize.convert(photo_crop(samples), max_size=size, **keywords)
    assert 0.9 * size <= len(result.data) <= size
    assert result.ssimulacra2 == score(photo_crop(samples), result)


def test_without_a_lossy_step_max_size_is_filled_with_colours(samples):
    assert 8100 <= len(quantize.convert(photo_crop(samples), max_size=9000, dither="none").data) <= 9000


def test_a_roomy_size_gives_the_result_without_loss(samples):
    pixels = photo_crop(samples)
    assert quantize.convert(pixels, max_size="1MB").data == quantize.convert(pixels, lossy=0).data


def test_a_size_out_of_reach_names_one_that_works(samples):
    with pytest.raises(quantize.TargetError) as caught:
        quantize.convert(photo_crop(samples), max_size=50)
    smallest = int(re.search(r"smallest possible is (\d+)", str(caught.value))[1])
    assert len(quantize.convert(photo_crop(samples), max_size=smallest).data) == smallest


def test_a_few_colour_image_can_be_made_smaller_on_request():
    pixels = np.random.default_rng(0).integers(100, 120, (96, 96), np.uint8)
    exact = quantize.convert(pixels)
    assert len(quantize.convert(pixels, max_size=len(exact.data) // 2).data) <= len(exact.data) // 2


@pytest.mark.parametrize(
    ("text", "size"), [("50kB", 50_000), ("1.5MB", 1_500_000), ("64KiB", 65_536), ("900", 900), ("2 k", 2000)]
)
def test_sizes_are_read_as_written(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("keywords", [{"max_size": 40_000}, {"quality": 98}, {"lossy": 5}], ids=str)
def test_no_result_is_both_larger_and_worse_than_the_exact_one(samples, keywords):
    grey = photo_crop(samples, "chelsea.png")[..., 1]
    result, exact = quantize.convert(grey, **keywords).data, quantize.convert(grey).data
    assert result == exact or (len(result) < len(exact) and "quality" in keywords)


def test_a_quantized_file_that_fits_is_not_worn_down(samples):
    first = quantize.convert(photo_crop(samples), max_size=9000)
    assert quantize.convert(first.data, max_size=9000).data == first.data


def test_a_size_is_never_met_with_a_blank_picture(samples):
    with pytest.raises(quantize.TargetError):
        quantize.convert(photo_crop(samples), max_size=300, format="gif")
    assert quantize.convert(photo_crop(samples), max_size=1500, format="gif").colors >= 2


def on_field(subject, field, places):
    for top, left in places:
        field[top : top + len(subject), left : left + len(subject)] = subject
    return field


@pytest.mark.parametrize("margin", [(255, 255, 255, 255), (0, 0, 0, 0)])
def test_a_margin_does_not_dilute_the_target(samples, margin):
    subject = visible_rgba(photo_crop(samples, "astronaut.png", side=160))
    pixels = on_field(subject, np.full((700, 700, 4), margin, np.uint8), [(270, 250)])
    output = frames_of(quantize.convert(pixels, quality=75).data)
    assert 75 <= Scorer([subject]).score(output[:, 270:430, 250:410]) < 82


def test_no_sizeable_region_falls_far_below_the_target(samples):
    subject = visible_rgba(photo_crop(samples, "astronaut.png", side=256))
    pixels = on_field(subject, np.full((1500, 1500, 4), 255, np.uint8), [(0, 0), (1244, 1244)])
    output = frames_of(quantize.convert(pixels, quality=75).data)
    assert Scorer([subject]).score(output[:, :256, :256]) >= 64


def test_a_file_that_fits_already_is_kept(samples):
    result = quantize.convert(samples / "chelsea.png", max_size="1MB")
    assert result.kept.startswith("it is within the size already")
    assert result.ssimulacra2 == 100
    assert np.array_equal(frames_of(result.data), frames_of((samples / "chelsea.png").read_bytes()))
    assert quantize.convert(samples / "chelsea.png", max_size="1MB", colors=16).colors == 16
