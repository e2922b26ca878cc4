"""What `document=True` keeps of a page and what it drops, on pages whose contents are known."""

import numpy as np
import pytest
from PIL import Image, ImageChops, ImageDraw, ImageFilter
from scipy import ndimage

import quantize
from written_pages import (
    BLACK,
    BLUE,
    GREEN,
    PENCIL,
    RED,
    RULING,
    SAMPLES,
    YELLOW,
    Sheet,
    captured,
    in_chalk,
    on_table,
    prose,
)

WHITE = (255, 255, 255)
TEXT = "it is 2.5 in a jar"


def cleaned(image, **keywords):
    return np.asarray(quantize.convert(image, document=True, jobs=1, **keywords).image.convert("RGB"))


def is_marked(pixels, paper=WHITE):
    return (pixels != paper).any(axis=-1)


def color_of(pixels, mask):
    """The one colour that nearly all of a mask has, and some part of each of its dots and letters."""
    colors, counts = np.unique(pixels[mask], axis=0, return_counts=True)
    assert counts.max() > 0.95 * counts.sum()
    color, (labels, count) = colors[counts.argmax()], ndimage.label(mask, np.ones((3, 3)))
    assert len(np.unique(labels[mask & (pixels == color).all(axis=2)])) == count
    return color.astype(int)


def strays(pixels, *masks, paper=WHITE):
    return (is_marked(pixels, paper) & ~ndimage.binary_dilation(np.any(masks, axis=0), iterations=3)).sum()


@pytest.fixture(scope="module")
def notes():
    sheet = Sheet(640, 440, 34)
    sheet.show_through("\n".join(prose(1, 6, 6)))
    masks = {YELLOW: sheet.fill((20, 28, 250, 74), YELLOW)}
    masks[BLACK] = sheet.write((30, 30), f"{TEXT}\n{TEXT}")
    masks[YELLOW] = masks[YELLOW] & ~ndimage.binary_dilation(masks[BLACK], iterations=2)
    for row, color in enumerate((BLUE, RED, PENCIL)):
        masks[color] = sheet.write((30, 160 + 60 * row), TEXT, color)
    masks[GREEN] = sheet.write((60, 350), "hi", GREEN)
    sheet.fill((500, 410, 502, 412), BLACK)  # a speck
    return captured(sheet.image, shadow=0.4), masks


def test_each_pen_has_its_one_colour_and_all_else_is_white(notes):
    page, masks = notes
    pixels = cleaned(page)
    for color, mask in masks.items():
        assert np.abs(color_of(pixels, mask) - color).max() < 40
    assert not is_marked(pixels[:, 300:]).any()
    assert strays(pixels, *masks.values()) < 20  # where pencil crosses what shows through
    assert len(np.unique(pixels.view("V3"))) == 1 + len(masks)


@pytest.mark.parametrize(
    ("keywords", "most"),
    [({"colors": 2}, 2), ({"colors": 4}, 4), ({"palette": "bw"}, 2), ({"bits": 111}, 8)],
)
def test_no_writing_vanishes_with_fewer_colours(notes, keywords, most):
    page, masks = notes
    pixels = cleaned(page, **keywords)
    assert len(np.unique(pixels.view("V3"))) <= most
    behind = color_of(pixels, masks[YELLOW]).tolist()
    for color in (BLACK, BLUE, RED, PENCIL, GREEN):
        assert color_of(pixels, masks[color]).tolist() not in (list(WHITE), behind)


def test_figures_are_against_the_cleaned_page(notes):
    result = quantize.convert(notes[0], document=True)
    assert (result.ssimulacra2, result.wcss, result.notes) == (100, 0, ("cleaned: found 6 inks",))
    smaller = quantize.convert(notes[0], document=True, max_size=len(result.data) - 300)
    assert len(smaller.data) <= len(result.data) - 300 and smaller.ssimulacra2 < 100 and smaller.wcss > 0


@pytest.mark.parametrize(("color", "is_kept"), [(RULING, True), ((222, 230, 245), False)])
def test_ruling_is_whole_or_gone_and_pencil_across_it_stays(color, is_kept):
    sheet = Sheet(600, 300, 34)
    lines = sheet.rule(50, color)
    writing = sheet.write((30, 78), TEXT, PENCIL) | sheet.write((30, 160), TEXT)
    pixels = cleaned(captured(sheet.image))
    assert is_marked(pixels)[writing].mean() > 0.97
    if is_kept:
        assert is_marked(pixels)[49:299].reshape(5, 50, -1)[:, :3].any(axis=1).mean() > 0.99
    assert strays(pixels, writing, lines & is_kept) == 0


@pytest.mark.parametrize(("blur", "palette"), [(0.6, "bw"), (1.3, None)])
def test_a_table_of_thin_grey_lines_is_whole_with_its_lone_dot(blur, palette):
    sheet = Sheet(600, 400, 24)
    rows = [sheet.fill((60, y, 540, y), (150,) * 3) for y in range(60, 301, 60)]
    columns = [sheet.fill((x, 60, x, 300), (150,) * 3) for x in (60, 300, 540)]
    writing, dot = sheet.write((70, 75), TEXT), sheet.fill((420, 210, 422, 212), BLACK)
    pixels = cleaned(captured(sheet.image, blur=blur), palette=palette)
    shown = ndimage.binary_dilation(is_marked(pixels))
    assert min(shown[mask].mean() for mask in (*rows, *columns, dot)) > 0.97
    assert strays(pixels, writing, dot, *rows, *columns) < 20


def test_the_end_of_a_line_leaves_a_stamp_whole():
    sheet = Sheet(600, 400)
    for y in range(60, 301, 60):
        sheet.fill((60, y, 380, y), (190,) * 3)
    ring = Sheet(600, 400)
    stamp = ring.mark((215, 110, 150), lambda pen: pen.ellipse((320, 10, 580, 210), outline=255, width=7))
    page = ImageChops.multiply(sheet.image, ring.image.filter(ImageFilter.GaussianBlur(1.5)))
    pixels = cleaned(captured(page)).astype(int)
    assert (pixels[..., 0] - pixels[..., 1] > 40)[ndimage.binary_erosion(stamp)].all()


def test_a_pale_grainy_desk_goes_and_faded_writing_stays():
    sheet = Sheet(260, 400, 26)
    writing = np.any([sheet.write((20, 20 + 40 * n), TEXT, (70 + 16 * n,) * 3) for n in range(9)], axis=0)
    grain = Image.fromarray(np.random.default_rng(0).normal(220, 26, (100, 6)).astype("f"))
    desk = grain.resize((600, 600)).convert("RGB")
    desk.paste(sheet.image, (170, 100))
    pixels, around = cleaned(captured(desk, (215, 205, 185))), np.ones((600, 600), bool)
    around[80:520, 130:470] = False
    assert is_marked(pixels)[100:500, 170:430][writing].mean() > 0.97 and not is_marked(pixels)[around].any()


def test_written_rough_paper_around_a_smooth_label_is_no_desk():
    grain = Image.fromarray(np.random.default_rng(0).normal(220, 16, (70, 70)).astype("f"))
    sheet = Sheet(600, 600, 20)
    sheet.image = grain.resize((600, 600)).convert("RGB")
    sheet.image.paste((235, 235, 235), (200, 300, 400, 500))
    writing = sheet.write((30, 30), "\n".join(prose(1, 4, 8)), (90, 90, 90))
    sheet.write((220, 330), f"{TEXT}\n{TEXT}\n{TEXT}")
    assert is_marked(cleaned(captured(sheet.image)))[writing].mean() > 0.97


def test_a_banner_at_the_edge_of_a_page_on_a_desk_is_whole():
    sheet = Sheet(700, 600, 34)
    sheet.fill((0, 0, 700, 90), (30, 60, 120))
    ImageDraw.Draw(sheet.image).text((30, 25), "Invoice", WHITE, sheet.font)
    pixels = cleaned(captured(on_table(sheet.image, 0)))
    assert np.abs(pixels[60:125, 300:740].astype(int) - (30, 60, 120)).mean() < 25


def test_glare_on_a_whiteboard_takes_no_writing():
    sheet = Sheet(600, 300, 48)
    writing = sheet.write((40, 70), f"{TEXT}\n{TEXT}", BLUE)
    pixels = cleaned(captured(sheet.image, (190, 195, 195), glare=0.7))
    assert is_marked(pixels)[writing].mean() > 0.98 and strays(pixels, writing) == 0


def test_chalk_is_light_on_black():
    sheet = Sheet(500, 200, 40)
    writing = sheet.write((40, 70), TEXT)
    pixels = cleaned(captured(in_chalk(sheet.image), WHITE))
    assert color_of(pixels, writing).min() > 150 and strays(pixels, writing, paper=(0, 0, 0)) == 0


def test_the_table_and_a_blank_page_are_white():
    page = captured(on_table(Sheet(700, 700).image), shadow=0.4)
    assert quantize.convert(page, document=True).notes == ("cleaned: found a blank page",)


def test_the_shadow_in_a_fold_is_lifted():
    sheet = Sheet(600, 300, 34)
    writing = sheet.write((150, 100), TEXT)
    light = 1 - 0.5 * np.exp(-(((np.arange(600) - 300) / 30) ** 2))
    pixels = cleaned(captured(Image.fromarray((np.asarray(sheet.image) * light[:, None]).astype(np.uint8))))
    assert is_marked(pixels)[writing].mean() > 0.95 and strays(pixels, writing) == 0


def test_dense_print_is_not_taken_for_noise():
    sheet = Sheet(400, 300, 17, "DejaVuSerif-Bold.ttf")
    writing = np.any([sheet.write((2, 18 * row), line) for row, line in enumerate(prose(1, 17, 12))], axis=0)
    assert is_marked(cleaned(captured(sheet.image, blur=1)))[writing].mean() > 0.98


@pytest.mark.parametrize("name", ["chelsea.png", "astronaut.png"])
def test_a_photo_stays_a_picture_beside_flat_writing(name):
    sheet = Sheet(520, 400, 34)
    writing = sheet.write((30, 30), TEXT)
    sheet.paste_photo((150, 130, 380, 350), name)
    pixels, photo = cleaned(captured(sheet.image, noise=1, blur=0)), np.s_[130:350, 150:380]
    assert np.abs(pixels[photo] - np.asarray(sheet.image, int)[photo]).mean() < 8
    assert color_of(pixels, writing).max() < 70 and strays(pixels[:110], writing[:110]) == 0


def test_a_page_with_no_paper_is_all_picture():
    with Image.open(SAMPLES / "coffee.png") as photo:
        photo = photo.convert("RGB").reduce(2)
    assert np.abs(cleaned(photo) - np.asarray(photo, int)).mean() < 4


@pytest.mark.parametrize(
    ("box", "fill", "ink"),
    [
        ((40, 60, 460, 140), (215, 215, 215), BLACK),
        ((40, 60, 460, 140), (200, 60, 60), BLACK),
        ((40, 60, 460, 140), (30, 60, 130), WHITE),
        ((0, 0, 500, 140), (30, 60, 130), WHITE),
    ],
)
def test_writing_on_a_fill_stays(box, fill, ink):
    sheet = Sheet(500, 400, 34)
    sheet.fill(box, fill)
    ImageDraw.Draw(sheet.image).text((80, 80), TEXT, ink, sheet.font)
    inside = np.s_[70:130, 60:440]
    wanted, pixels = np.asarray(sheet.image, int)[inside], cleaned(captured(sheet.image))[inside]
    for color in (ink, fill):
        assert np.abs(pixels - wanted)[(wanted == color).all(axis=2)].mean() < 30


@pytest.mark.parametrize(
    ("fill", "letters", "font", "blur"),
    [
        ((60, 60, 60), 22, "STIXGeneral.ttf", 1.3),
        ((120, 190, 240), 26, "DejaVuSans-Bold.ttf", 0.6),
        ((170, 170, 170), 26, "DejaVuSans.ttf", 0.6),
    ],
)
def test_white_letters_on_a_box_stay_in_black_and_white(fill, letters, font, blur):
    sheet = Sheet(500, 300, letters, font)
    sheet.write((40, 220), TEXT)
    sheet.fill((40, 60, 460, 130), fill)
    ImageDraw.Draw(sheet.image).text((80, 80), TEXT, WHITE, sheet.font)
    inside = np.s_[65:125, 50:450]
    writing = np.asarray(sheet.image)[inside].min(axis=2) > 235
    is_black = is_marked(cleaned(captured(sheet.image, blur=blur), palette="bw"))[inside]
    assert is_black[writing].mean() < 0.1
    assert is_black[~ndimage.binary_dilation(writing, iterations=3)].mean() > 0.95


def test_a_gap_in_highlighter_is_no_white_writing():
    sheet = Sheet(500, 300, 26)
    sheet.fill((40, 60, 460, 160), YELLOW)
    ImageDraw.Draw(sheet.image).rectangle((80, 125, 400, 133), WHITE)
    writing = sheet.write((80, 80), TEXT, RED)
    is_black = is_marked(cleaned(captured(sheet.image), palette="bw"))
    assert is_black[writing].mean() > 0.95 and is_black[140:155].mean() < 0.01


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 1), (7, 9), (70, 131)])
def test_any_array_will_do(shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 4), np.uint8)
    for pixels in (noise, np.zeros_like(noise), np.zeros(shape, np.uint8)):
        assert cleaned(pixels).shape == (*shape, 3)


def test_an_animation_is_refused():
    with pytest.raises(quantize.InputError, match="still pages"):
        cleaned([np.full((9, 9, 3), level, np.uint8) for level in (0, 255)])


def test_a_real_page_takes_half_of_noteshrinks_bytes(corpus):
    result = quantize.convert(corpus / "scans" / "notesA1.jpg", document=True, jobs=1)
    assert len(result.data) < 130_500 / 2 and 4 <= result.colors <= 8
