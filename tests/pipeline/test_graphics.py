"""What the defaults choose for screenshots, charts and icons."""

from io import BytesIO

import numpy as np
import pytest
from matplotlib import colormaps
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont

import quantize
from quantize import _core
from quantize.color import graphic as weighted
from quantize.pipeline.kinds import graphic
from read_back import distinct, score, shown, visible_rgba

INKS = [(20, 20, 20), (200, 30, 30), (20, 90, 200), (20, 130, 60), (130, 40, 160)]


def screenshot():
    """Text in five inks on two grounds, whose soft edges make over 256 colours."""
    image = Image.new("RGB", (560, 400), "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle((280, 0, 560, 400), (235, 240, 225))
    for line in range(12):
        words = f"Line {line}: the quick brown fox jumps over the lazy dog, {line * 7919} times or more"
        draw.text((8, 6 + 17 * line), words, INKS[line % 5], ImageFont.load_default(14))
    assert distinct(visible_rgba(np.array(image))) > 256
    return image


@pytest.mark.parametrize("keywords", [{}, {"lossy": 0}, {"colors": 4}, {"format": "gif"}], ids=str)
def test_a_graphic_that_is_measured_in_bands_gets_the_same_file(monkeypatch, keywords):
    image = screenshot().crop((180, 0, 380, 230))
    whole, heights, measure = quantize.convert(image, **keywords), [], _core.measure_smoothness
    monkeypatch.setattr(weighted, "MOST_HELD_PIXELS", 0)
    monkeypatch.setattr(weighted, "BAND_PIXELS", 200 * 40)
    monkeypatch.setattr(_core, "measure_smoothness", lambda *a: heights.append(len(a[0])) or measure(*a))
    assert quantize.convert(image, **keywords).data == whole.data
    assert heights[0] < 50


@pytest.mark.parametrize("format", ["png", "gif", "webp"])
def test_a_screenshot_gets_only_the_colours_that_it_needs(format):
    image = screenshot()
    chosen, full = (quantize.convert(image, colors=colors, format=format) for colors in (None, 256))
    assert chosen.colors < 0.8 * full.colors
    assert len(chosen.data) < len(full.data)
    assert 90 <= score(image, chosen) < 96


def test_flat_ground_stays_exact_around_text():
    image = screenshot()
    before, after = np.array(image.convert("RGBA")), shown(quantize.convert(image))
    assert np.array_equal(before[220:], after[220:]) and np.array_equal(before[:, :6], after[:, :6])


def test_two_small_icons_keep_their_two_greens():
    image, greens = screenshot(), [(52, 168, 83), (46, 160, 67)]
    for number, green in enumerate(greens):
        ImageDraw.Draw(image).ellipse((40 + 30 * number, 300, 52 + 30 * number, 312), green)
    after = shown(quantize.convert(image))
    assert [tuple(after[306, 46 + 30 * number, :3]) for number in range(2)] == greens


def with_swatches(count):
    image = screenshot()
    draw = ImageDraw.Draw(image)
    for n in range(count):
        left, top = 10 + n % 32 * 16, 230 + n // 32 * 16
        draw.rectangle((left, top, left + 12, top + 12), (n % 8 * 30 + 9, n // 8 % 8 * 30 + 9, n // 64 * 40))
    return image, np.s_[236 : 236 + count // 2 : 16, 16:522:16]


def test_a_smooth_heat_map_gets_the_colours_to_hide_its_contours():
    y, x = np.mgrid[:240, :320]
    field = colormaps["viridis"].resampled(1024)(0.5 + np.sin(x / 70) * np.cos(y / 55) / 2, bytes=True)
    pixels = np.array(screenshot().convert("L").convert("RGBA"))[140:, :400].repeat(2, 0)[:300]
    pixels[60:, 40:360] = field
    errors = shown(quantize.convert(pixels))[60:, 40:360, :3] - field[..., :3].astype(float)
    assert np.square(errors).mean() < 0.6


def test_refitting_after_the_parse_raises_the_score(monkeypatch):
    image = screenshot()
    refitted = quantize.convert(image, colors=40, lossy=60)
    monkeypatch.setattr(graphic, "LEAST_REFITTED", 101)
    assert score(image, refitted) > score(image, quantize.convert(image, colors=40, lossy=60)) + 0.2


def test_a_blend_of_kinds_is_no_worse_than_the_file_that_it_starts_from(corpus, monkeypatch):
    path = corpus / "graphics/screens/19.png"
    blend = quantize.convert(path)
    monkeypatch.setattr(graphic.Graphic, "share", lambda image, settings: 1)
    assert blend.ssimulacra2 >= quantize.convert(path).ssimulacra2


def test_every_swatch_keeps_its_colour():
    image, middles = with_swatches(192)
    assert np.array_equal(shown(quantize.convert(image))[middles][..., :3], np.array(image)[middles])


def test_more_swatches_than_entries_leave_every_pixel_as_it_is(tmp_path):
    image, _ = with_swatches(256)
    image.save(path := tmp_path / "grid.png")
    result = quantize.convert(path)
    assert "flat colours" in result.notes[0] and np.array_equal(shown(result)[..., :3], image)
    assert "flat colours" in quantize.convert(result.data).kept


def test_few_colours_come_back_exact():
    image = screenshot().quantize(200).convert("RGB")
    assert np.array_equal(shown(quantize.convert(image))[..., :3], image)


@pytest.mark.parametrize("target", [70, 80, 90])
def test_a_target_is_met_and_not_by_far(target):
    image = screenshot()
    assert target <= score(image, quantize.convert(image, quality=target)) < target + 8


def test_a_palette_that_cannot_reach_the_target_is_not_swapped_for_the_largest(corpus):
    assert quantize.convert(corpus / "graphics/icons/02.png", quality=85).colors < 128


@pytest.mark.parametrize("keywords", [{}, {"lossy": 0}, {"format": "gif"}, {"effort": "fast"}])
def test_dither_does_not_reach_for_white_in_a_highlight(keywords):
    y, x = np.mgrid[:320, :320]
    light = np.exp(-((x - 160) ** 2 + (y - 160) ** 2) / 9000)[..., None]
    pixels = (150, 110, 90) + light * (100, 95, 85)
    pixels[:, :60] = np.random.default_rng(0).integers(0, 200, (40, 10, 3)).repeat(8, 0).repeat(6, 1)
    pixels[:30, 60:] = 248
    lightest = [(238, 193, 164)]  # locked, so that the dither is tested and not the fit
    after = shown(quantize.convert(np.rint(pixels).astype(np.uint8), colors=16, lock=lightest, **keywords))
    assert after[40:, 70:, 2].max() < 220


@pytest.mark.parametrize("name", ["charts/17.png", "screens/13.png"])
def test_a_heat_map_and_a_shaded_view_look_the_same(corpus, name):
    path = corpus / "graphics" / name
    assert score(Image.open(path), quantize.convert(path)) > 89


@pytest.mark.parametrize("height", [1, 8, 14, 31])
def test_a_thin_bar_is_not_flattered(height):
    hues = np.full((height, 300, 3), 255, np.uint8)
    hues[..., 0] = np.linspace(0, 255, 300)
    bar = np.array(Image.fromarray(hues, "HSV").convert("RGB"))
    assert np.abs(shown(quantize.convert(bar, quality=80))[..., :3] - bar.astype(int)).mean() < 7


def test_the_dots_of_a_legend_keep_their_hues_on_a_gradient():
    y, x = np.mgrid[:200, :300]
    pixels = np.dstack([x * 0.7, y, 200 - x * 0.5]).astype(np.uint8)
    pixels[:70] = 255
    dots = [(133 - 11 * n, 242, 24 + n) for n in range(12)]
    for n, dot in enumerate(dots):
        pixels[100:104, 20 * n + 20 : 20 * n + 24] = dot
    assert shown(quantize.convert(pixels))[101, 21:260:20, :3].tolist() == [list(dot) for dot in dots]


def test_a_shadow_that_gif_cannot_hold_is_named_as_the_cause():
    shadow = np.zeros((64, 64, 4), np.uint8)
    shadow[..., 3] = np.arange(64) * 4
    with pytest.raises(quantize.TargetError, match="GIF has no partial transparency"):
        quantize.convert(shadow, format="gif", quality=80)
    with pytest.raises(quantize.TargetError, match="the palette has no partial transparency"):
        quantize.convert(shadow, palette="bw", quality=80)


def test_wide_gradients_are_dithered_under_a_given_number_of_colours(corpus):
    image = Image.open(corpus / "graphics/screens/13.png")
    assert score(image, quantize.convert(image, colors=128)) > 80


@pytest.mark.parametrize("turns", [0, 1])
def test_a_colour_bar_has_no_coarse_steps_in_its_reds(corpus, turns):
    chart = np.array(Image.open(corpus / "graphics/charts/05.png").convert("RGBA"))
    after = np.rot90(shown(quantize.convert(np.rot90(chart, turns))), -turns)
    assert np.abs(after.astype(int) - chart)[330:400, 892].max() <= 10


@pytest.mark.parametrize("room", [1, 3])
def test_a_size_that_the_default_fits_gives_no_lower_score(samples, room):
    logo = Image.open(samples / "logo.png").convert("RGBA")
    default = quantize.convert(logo)
    fitted = quantize.convert(logo, max_size=room * len(default.data))
    assert score(logo, fitted) >= score(logo, default)


@pytest.mark.parametrize(("count", "area"), [(60, 36), (120, 16)])
def test_the_dots_of_a_scatter_plot_keep_their_colours(count, area):
    """Each has a rim of pixels that rounding left a level off."""
    axes, places = Figure((5, 4)).subplots(), np.c_[np.arange(count) % 12, np.arange(count) // 12]
    axes.scatter(*places.T, area, np.arange(count))
    axes.figure.savefig(file := BytesIO(), format="png")
    columns, rows = np.rint(axes.transData.transform(places)).astype(int).T
    before, after = np.array(Image.open(file)), shown(quantize.convert(file.getvalue()))
    assert np.array_equal(before[-rows, columns], after[-rows, columns])
