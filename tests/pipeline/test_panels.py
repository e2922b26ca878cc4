"""Dashboards and labels on a panel's inks."""

from functools import cache
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

import quantize
from dashboards import (
    BLACK,
    BLUE,
    CODE,
    GREEN,
    MEASURED,
    MODULES,
    PHOTO,
    RED,
    WHITE,
    YELLOW,
    draw_code,
    drawn_dashboard,
)
from quantize.palette.panel import panel_inks

board = cache(drawn_dashboard)


def indices(image, palette=MEASURED, **keywords):
    return np.array(quantize.convert(image, palette=palette, jobs=1, **keywords).image)


@cache
def on(palette, **keywords):
    return indices(board(), palette, **keywords)


def inks(part):
    return set(np.unique(part).tolist())


def box(number):
    return np.s_[8:45, 8 + 48 * number : 49 + 48 * number]


def line(number):
    return np.s_[52 + 22 * number : 74 + 22 * number]


def page(color="#fcfcfc", size=(120, 80)):
    return (image := Image.new("RGB", size, color)), ImageDraw.Draw(image)


def modules(shown, corner, module):
    left, top = corner
    return shown[top : top + 21 * module, left : left + 21 * module].reshape(21, module, 21, module)


@pytest.mark.parametrize("palette", ["bw", "grey4", "gameboy", "epaper6", "epaper7", MEASURED])
def test_paper_has_no_dots_and_pale_lettering_shows(palette):
    source, shown = np.array(board()), on(palette)
    is_paper, is_letter = (source == 252).all(axis=2), (source[line(1)] < 170).all(axis=2)
    is_paper[PHOTO[1] : PHOTO[3], PHOTO[0] : PHOTO[2]] = False
    greens = quantize.read_palette(palette).array[:, 1].astype(int)
    assert len(inks(shown[is_paper])) == 1
    assert (greens[shown[line(1)][is_letter]] < greens[shown[0, 0]] - 60).all()


@pytest.mark.parametrize("keywords", [{}, {"dither": "bayer"}, {"dither": "none"}, {"lossy": 60}], ids=str)
def test_each_hue_takes_its_measured_ink(keywords):
    shown = on(MEASURED, **keywords)
    assert [inks(shown[box(n)]) for n in range(4)] == [{YELLOW}, {RED}, {BLUE}, {GREEN}]
    assert [inks(shown[line(n)]) - {WHITE} for n in range(3)] == [{BLACK}, {BLACK}, {RED}]


def test_greys_and_hues_between_inks_are_mixed():
    grey, orange = on(MEASURED)[box(4)], on(MEASURED)[box(5)]
    assert inks(grey) == {BLACK, WHITE} and (grey == WHITE).mean() == pytest.approx(0.216, abs=0.02)
    assert min((orange == RED).mean(), (orange == YELLOW).mean()) > 0.25


def test_a_photo_keeps_the_colours_that_it_has_alone():
    alone, inside = indices(board().crop(PHOTO)), on(MEASURED)[PHOTO[1] : PHOTO[3], PHOTO[0] : PHOTO[2]]
    shares = [np.bincount(each.ravel(), minlength=6) / each.size for each in (alone, inside)]
    assert shares[1] == pytest.approx(shares[0], abs=0.01)


def test_a_pale_sky_in_steps_is_no_paper():
    steps = np.arange(80).repeat(120).reshape(80, 120) // 8
    sky = np.dstack([254 - steps // 3, 254 - steps // 2, 254 - 5 * steps]).astype(np.uint8)
    assert (indices(sky, "epaper7")[24:40] != WHITE).mean() > 0.1


def test_a_smooth_photo_is_not_taken_for_flat_areas():
    smooth = board().crop(PHOTO).filter(ImageFilter.GaussianBlur(9)).resize((420, 324))
    image, _ = page(size=(420, 380))
    image.paste(smooth)
    assert np.array_equal(indices(image)[:300], indices(smooth)[:300])


@pytest.mark.parametrize("module", [1, 3, 9])
@pytest.mark.parametrize(("dark", "light"), [("#999", "#fff"), ("#8b4513", "#fff3d6"), ("#000", "#999")])
def test_a_code_is_black_and_white_beside_a_mixed_area_of_its_colour(dark, light, module):
    image, draw = page(size=(29 * module + 61, 29 * module + 10))
    draw.rectangle((3, 3, 29 * module, 29 * module), light)
    draw.rectangle((image.width - 40, 1, image.width - 5, 30), dark)
    draw_code(image, corner := (4 * module + 2,) * 2, dark, module)
    shown = indices(image)
    assert (modules(shown, corner, module) == np.where(MODULES, BLACK, WHITE)[:, None, :, None]).all()
    assert (len(inks(shown[2:30, -39:-6])) > 1) == (dark != "#000")


@pytest.mark.parametrize(("color", "ink"), [("#888", BLACK), ("#f00", RED), ("#0c0", BLACK)])
def test_a_code_alone_keeps_only_a_dark_ink(color, ink):
    image, _ = page("#eee", (116, 116))
    draw_code(image, (16, 16), color, 4)
    assert (modules(indices(image), (16, 16), 4) == np.where(MODULES, ink, WHITE)[:, None, :, None]).all()


def test_a_jpeg_has_clean_paper_and_a_clean_code():
    board().save(file := BytesIO(), "JPEG", quality=85)
    shown = indices(file.getvalue(), "bw")
    assert (modules(shown, CODE, 4)[:, 1:3, :, 1:3] != MODULES[:, None, :, None]).all()
    assert shown[124:, 156:180].all()


def test_a_jpegs_coloured_areas_take_their_inks():
    image, draw = page(size=(180, 140))
    draw.rectangle((20, 20, 150, 120), "#0f0")
    draw.text((30, 55), "21.5", "black", ImageFont.load_default(22))
    image.save(file := BytesIO(), "JPEG", quality=85)
    inside = indices(file.getvalue())[23:118, 23:148]
    assert np.isin(inside, (GREEN, BLACK)).mean() > 0.995 and (inside == GREEN).mean() > 0.9


def test_lettering_does_not_take_the_ink_of_its_ground():
    image, draw = page("#00f")
    draw.text((8, 8), "Hall 4", "#7af", ImageFont.load_default(24))
    assert inks(indices(image)) == {BLUE, WHITE}


def test_subpixel_lettering_takes_no_coloured_ink():
    wide, draw = page(size=(450, 90))
    draw.text((20, 20), "Still hilly, 19.5", "black", ImageFont.load_default(48))
    thirds = np.array(wide.convert("L").reduce((1, 3)).filter(ImageFilter.BoxBlur((1, 0))))
    assert inks(indices(thirds.reshape(30, 150, 3))) == {BLACK, WHITE}


def test_grey_lettering_far_into_a_paragraph_is_solid():
    image, draw = page("#fff", (200, 130))
    draw.rectangle((0, 0, 199, 15), "#888")
    for top in range(22, 125, 12):
        for left in range(0, 200, 5):
            draw.rectangle((left, top, left + 1, top + 8), "#888")
    assert np.array_equal(indices(image, "bw")[16:] == 0, np.array(image)[16:, :, 0] < 255)


def test_a_small_sprite_keeps_its_shades():
    image, draw = page("#fff", (24, 24))
    draw.rectangle((4, 4, 14, 19), "#aaa", "#000")
    assert inks(indices(image, "bw")[5:19, 5:14]) == {0, 1}


def test_clear_pixels_stay_clear():
    image = board().convert("RGBA")
    image.paste((0, 0, 0, 0), (0, 0, 30, 70))
    shown = indices(image)
    assert np.array_equal(shown == 6, np.array(image)[..., 3] == 0) and inks(shown[box(3)]) == {GREEN}


def test_a_picture_drawn_in_the_inks_is_not_shifted():
    image, draw = page("#e4e6e2")
    draw.rectangle((10, 10, 50, 50), "#186424")
    draw.point((100, 70), "#888")
    shown = indices(image)
    assert inks(shown[10:51, 10:51]) == {GREEN} and inks(shown[:60, 60:]) == {WHITE}


@pytest.mark.parametrize(
    "palette",
    ["web-safe", "201510,6b4a26,c09060,f0e0c0", "000,fff,a33,d66,36c", "888,fff,f00", "000,fff,#f008", "red"],
)
def test_a_fitted_or_a_rich_palette_is_no_panel(palette):
    assert panel_inks(quantize.read_palette(palette)) is None


def test_a_catalogue_gives_the_nearest_colour():
    image, draw = page("#0f0")
    draw.rectangle((10, 10, 50, 50), "#222")
    result = quantize.convert(image, palette=MEASURED, colors=2, dither="none")
    assert set(result.palette.hex) == {"#1b1d22", "#ecdc48"}
