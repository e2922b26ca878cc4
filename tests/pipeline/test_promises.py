from itertools import pairwise
from unittest.mock import Mock

import numpy as np
import png
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageFilter

import faults
import quantize
from quantize.color.spaces import to_vectors
from quantize.palette import fit
from read_back import distinct, shown, visible_rgba

EFFORTS = ["fast", "default", "best"]


@st.composite
def images(draw):
    """A few to a few hundred colours, close together or far apart, with or without alpha."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    count, spread = draw(st.integers(1, 400)), draw(st.sampled_from([2, 12, 256]))
    colors = (random.integers(0, 256, 4) + random.integers(0, spread, (count, 4))).clip(0, 255)
    alphas = draw(st.sampled_from([[255], [0, 255], [0, 1, 128, 254, 255], [3, 251, 255], list(range(256))]))
    colors[:, 3] = random.choice(alphas, count)
    indices = random.integers(0, count, (draw(st.integers(1, 24)), draw(st.integers(1, 24))))
    indices = indices.repeat(draw(st.sampled_from([1, 9])), axis=1).repeat(
        draw(st.sampled_from([1, 5])), axis=0
    )
    return colors[indices].astype(np.uint8)


COLORS = st.sampled_from([1, 2, 3, 4, 5, 16, 17, 100, 256])


@pytest.mark.parametrize("make", [faults.few_colours, faults.few_colours_alpha])
@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("format", ["png", "webp"])
def test_an_image_of_few_colours_comes_back_exactly(make, effort, format):
    result = quantize.convert(make(), effort=effort, format=format)
    assert np.array_equal(shown(result), visible_rgba(make()))
    assert (result.colors, result.wcss, result.psnr) == (200, 0, None)


@settings(max_examples=150)
@given(images(), COLORS)
def test_a_second_run_changes_nothing(pixels, colors):
    first = quantize.convert(pixels, colors=colors)
    second = quantize.convert(first.data, colors=colors)
    assert second.data == first.data


@settings(max_examples=150)
@given(images(), st.integers(2, 15), st.sampled_from([{}, {"dither": "none"}]))
def test_wcss_never_rises_with_k(pixels, colors, keywords):
    errors = [quantize.convert(pixels, colors=colors + more, **keywords).wcss for more in (-1, 0, 1)]
    assert errors[1] <= 1.01 * errors[0]
    assert errors[2] <= 1.01 * errors[1]


@pytest.mark.parametrize("name", ["chart.png", "logo.png", "astronaut.png"])
def test_wcss_never_rises_with_k_on_a_real_image(samples, name):
    ks = [*range(1, 17), 24, 32, 48, 64, 128, 256]
    errors = [quantize.convert(samples / name, colors=k, resize="300x").wcss for k in ks]
    assert all(after <= 1.01 * before for before, after in pairwise(errors))


def test_the_rows_of_a_report_fall_where_a_graphic_loses_its_dither(corpus):
    before, after = (quantize.convert(corpus / "graphics/sprites/19.png", colors=k).wcss for k in (16, 24))
    assert after < before


@pytest.mark.parametrize("colors", [16, 17, 24, 64, 100])
def test_a_photo_is_fitted_once_from_16_colours_up(samples, monkeypatch, colors):
    monkeypatch.setattr(fit, "_fit_freely", spy := Mock(wraps=fit._fit_freely))
    quantize.convert(samples / "chelsea.png", colors=colors)
    assert spy.call_count == 1


@pytest.mark.parametrize("name", ["chelsea.png", "chart.png", "logo.png"])
@pytest.mark.parametrize("keywords", [{}, {"colors": 16}, {"effort": "fast"}, {"format": "gif"}], ids=str)
def test_a_second_run_on_a_real_image_changes_no_byte(samples, name, keywords):
    first = quantize.convert(samples / name, **keywords)
    assert quantize.convert(first.data, **keywords).data == first.data


@settings(max_examples=300)
@given(
    images(), COLORS, st.sampled_from([{"plain": True}, {"dither": "none"}, {"dither": "none", "sample": 5}])
)
def test_without_dither_exactly_k_colours_are_used(pixels, colors, keywords):
    result = quantize.convert(pixels, colors=colors, **keywords)
    assert distinct(shown(result)) == result.colors == min(colors, distinct(visible_rgba(pixels)))


@settings(max_examples=300)
@given(
    images(),
    COLORS.filter(lambda k: k > 1),
    st.sampled_from(
        [{}, {"lossy": 100}, {"lossy": 0}, {"plain": True}, {"dither": "bayer"}, {"format": "gif"}]
    ),
)
def test_clear_stays_clear_and_opaque_stays_opaque(pixels, colors, keywords):
    alpha = shown(quantize.convert(pixels, colors=colors, **keywords))[..., 3]
    assert (alpha[pixels[..., 3] == 0] == 0).all()
    assert (alpha[pixels[..., 3] == 255] == 255).all()


@pytest.mark.parametrize("colors", [2, 3, 4, 8, 16, 256])
@pytest.mark.parametrize("effort", EFFORTS)
def test_a_feathered_disc_keeps_its_core_and_its_surround(colors, effort):
    pixels = faults.opaque_core()
    result = quantize.convert(pixels, colors=colors, effort=effort)
    for alpha in (0, 255):
        assert (shown(result)[pixels[..., 3] == alpha, 3] == alpha).all()
    assert [color[3] for color in result.palette.colors].count(0) == 1


@pytest.mark.parametrize("colors", [2, 4, 8, 16, 64, 256])
@pytest.mark.parametrize("keywords", [{}, {"effort": "fast"}, {"effort": "best"}, {"format": "gif"}], ids=str)
def test_flat_panels_have_no_speckle(colors, keywords):
    output = shown(quantize.convert(faults.flat_areas(), colors=colors, **keywords))
    for n, color in enumerate(faults.PANELS):
        panel = output[192:, n * 64 : n * 64 + 64]
        assert distinct(panel) == 1
        assert colors < 8 or tuple(panel[0, 0, :3]) == color


@pytest.mark.parametrize("background", [(255, 255, 255), (0, 0, 0), (0, 122, 94)])
@pytest.mark.parametrize("colors", [2, 8, 256])
@pytest.mark.parametrize("effort", EFFORTS)
def test_a_background_keeps_its_exact_value(background, colors, effort):
    output = shown(quantize.convert(faults.product_shot(background), colors=colors, effort=effort))
    assert (output[np.hypot(faults.X - 0.54, faults.Y - 0.56) > 0.49, :3] == background).all()


def test_a_wide_gradient_is_dithered_and_not_taken_for_flat_areas():
    ramp = np.tile(np.linspace(60, 180, 1200).round().astype(np.uint8), (64, 1))
    tone = shown(quantize.convert(ramp, colors=16))[..., 0].reshape(64, -1, 8).mean(axis=(0, 2))
    banded = (
        shown(quantize.convert(ramp, colors=16, dither="none"))[..., 0].reshape(64, -1, 8).mean(axis=(0, 2))
    )
    truth = ramp.reshape(64, -1, 8).mean(axis=(0, 2))
    assert np.abs(tone - truth).mean() < 0.7 * np.abs(banded - truth).mean()


def hue(color):
    _, a, b = to_vectors(np.array([[*color[:3], 255]], np.uint8), "oklab")[0]
    return complex(a, b)


@pytest.mark.parametrize("color", [faults.RED, (250, 120, 0), (230, 30, 200)])
@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("noise", [0, 6])
def test_a_small_badge_keeps_its_hue_at_8_colours(color, effort, noise):
    pixels = faults.levels(faults.accent(color) + np.random.default_rng(0).normal(0, noise, (256, 256, 3)))
    badge = shown(quantize.convert(pixels, colors=8, effort=effort))[faults.BADGE].mean(axis=(0, 1))
    assert abs(hue(badge) - hue(color)) < 0.2 * abs(hue(color))


@pytest.mark.parametrize(("colors", "depth"), [(1, 1), (2, 1), (3, 2), (4, 2), (5, 4), (16, 4), (17, 8)])
def test_png_has_the_least_depth_and_a_short_trns(colors, depth):
    result = quantize.convert(faults.opaque_core(), colors=colors)
    assert png.Reader(bytes=result.data).read()[3]["bitdepth"] == depth
    assert 255 not in dict(png.Reader(bytes=result.data).chunks()).get(b"tRNS", b"")


@pytest.mark.parametrize(
    "color", [(0, 140, 130), (255, 150, 190), (30, 80, 230), (220, 30, 200), (20, 170, 60)]
)
@pytest.mark.parametrize("name", ["astronaut.png", "coffee.png", "rocket.jpg"])
def test_a_badge_on_a_photo_keeps_its_hue(samples, name, color):
    pixels = faults.photo_crop(samples, name, side=256).copy()
    pixels[faults.BADGE] = color
    badge = shown(quantize.convert(pixels, colors=8))[faults.BADGE].mean(axis=(0, 1))
    assert abs(hue(badge) - hue(color)) < 0.4 * abs(hue(color))


def keeps_hue(pixels, color):
    return abs(hue(pixels.reshape(-1, 4).mean(axis=0)) - hue(color)) < 0.4 * abs(hue(color))


@pytest.mark.parametrize("color", [(190, 20, 30), (240, 200, 20), (40, 170, 40)])
@pytest.mark.parametrize("alpha", [255, 200])
def test_near_twins_share_an_entry_before_a_hue_is_lost(color, alpha):
    bands = [(18, 18, 22), (34, 30, 26), (0, 160, 170), (248, 248, 248), (150, 40, 170), (30, 70, 200)]
    pixels = np.tile(np.repeat(bands, 40, axis=0), (240, 1, 1))
    pixels[100:114, 90:104] = color
    pixels = pixels.astype(np.uint8)
    output = shown(quantize.convert(np.dstack([pixels, np.full((240, 240), alpha, np.uint8)]), colors=6))
    assert keeps_hue(output[100:114, 90:104], color)
    assert np.abs(output[0, 20::40, :3] - np.array(bands)).max() <= 20


@pytest.mark.parametrize("colors", [4, 5, "auto"])
def test_a_soft_edge_gives_up_its_entry_before_two_hues_merge(samples, colors):
    pixels = visible_rgba(Image.open(samples / "logo.png"))
    output = shown(quantize.convert(pixels, colors=colors))
    for ball in (np.s_[60:90, 170:200], np.s_[170:210, 80:120], np.s_[170:210, 210:250]):
        assert keeps_hue(output[ball], pixels[ball].mean(axis=(0, 1)))
    assert colors == 4 or 0 < output[255, 160, 3] < 255  # the shadow


def test_the_main_tones_of_a_photo_are_not_traded_for_a_hue(corpus):
    palette = quantize.convert(corpus / "photos/kodim23.png", colors=4, resize="384x").palette
    assert any(min(color[:3]) > 140 for color in palette.colors)  # the white of the faces


@pytest.mark.parametrize("name", ["kodim14.png", "kodim15.png"])
def test_the_blue_things_in_a_photo_stay_blue_at_16_colours(corpus, name):
    red, green, blue, _ = quantize.convert(corpus / "photos" / name, colors=16).palette.array.astype(int).T
    assert ((blue > red + 30) & (blue > green + 10)).any()


def test_a_hue_that_the_fit_after_a_trade_loses_is_won_back(corpus):
    pixels = np.array(Image.open(corpus / "photos/kodim12.png").convert("RGB").resize((330, 220)))
    pixels[100:114, 115:129] = blue = (34, 32, 204)
    assert keeps_hue(shown(quantize.convert(pixels, colors=8))[100:114, 115:129], blue)


def test_a_real_scan_keeps_both_pens_at_4_colours(corpus):
    colors = quantize.convert(corpus / "scans/graph-paper-ink-only.jpg", colors=4).palette.colors
    assert any(red > green + 100 for red, green, _, _ in colors)
    assert any(green > red + 50 for red, green, _, _ in colors)


def test_thin_pens_keep_their_hues_before_the_paper_gets_a_second_shade():
    random, pens = np.random.default_rng(0), {40: (215, 60, 70), 80: (50, 140, 120), 120: (60, 60, 60)}
    page = np.tile([229.0, 228, 182], (240, 320, 1))
    page[::16], page[:, ::16], page[160:180, 40:280] = (208, 212, 176), (208, 212, 176), pens[120]
    for row, pen in pens.items():
        page[row : row + 3, 100:220] = pen
    page = np.array(Image.fromarray(faults.levels(page)).filter(ImageFilter.GaussianBlur(1)))
    output = shown(quantize.convert(faults.levels(page + random.normal(0, 3, page.shape)), colors=4))
    for row in (41, 81):
        assert keeps_hue(output[row, 104:216], page[row, 160])


@pytest.mark.parametrize("colors", [16, 256])
@pytest.mark.parametrize("greys", [(248, 250, 252), (30, 33, 35)])
def test_panels_of_nearly_one_colour_stay_flat(colors, greys):
    pixels = faults.scene()
    pixels[200:, :255] = np.repeat(greys, 85)[:, None]
    assert np.array_equal(shown(quantize.convert(pixels, colors=colors))[200:, :255, :3], pixels[200:, :255])


def test_a_ripple_in_a_flat_background_does_not_become_dots():
    pixels = faults.product_shot()
    pixels[:8, 8:248] = np.repeat([253, 252, 254], 80)[:, None]
    pixels = np.pad(pixels, ((60, 60), (60, 60), (0, 0)), constant_values=255)
    assert (shown(quantize.convert(pixels, colors=8, lossy=0))[:68] == 255).all()


@pytest.mark.parametrize("lock", [["red", "blue"], ["#00000080"]])
def test_locks_that_would_destroy_transparency_or_opacity_are_refused(lock):
    with pytest.raises(quantize.InputError, match="no room"):
        quantize.convert(faults.opaque_core(), colors=2, lock=lock)
    alpha = shown(quantize.convert(faults.opaque_core(), colors=3, lock=lock))[..., 3]
    assert (alpha[0, 0], alpha[128, 128]) == (0, 255)


def test_any_invisible_lock_is_the_clear_entry():
    palette = quantize.convert(faults.opaque_core(), colors=2, lock=["#ff000000"]).palette
    assert [color[3] for color in palette.colors] == [0, 255]
