import numpy as np
import pytest
from coloraide import Color
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageColor, ImageDraw, ImageFont
from skimage.color import deltaE_ciede2000, rgb2lab

from awkward import encode
from quantize import ArgumentError, InputError, convert, extract_palette, read_palette
from quantize.color.appearance import oklch
from quantize.color.difference import differences

LOGOS = [
    "#ffffff #e63946 #1d3557 #f1c40f",
    "#ffffff #4285f4 #ea4335 #34a853",
    "#000000 #ffffff #808080 #c0c0c0",  # no hue at all
    "#ffffff #eb001b #f79e1b #ff5f00",  # neighbouring hues
    "#f5f0e1 #8b0000 #ff0000 #222222",  # one hue twice
    "#0b1f3a #000000 #ffffff #ffd6e0",  # two near blacks, two near whites
    "#1e9840 #6c189c #24279e #9851d5",
]


def jpeg(image, quality):
    return encode(image, "JPEG", quality=quality, subsampling="4:2:0")


def logo(colors, lettered=False):
    image = Image.new("RGB", (1200, 900), colors[0])
    draw = ImageDraw.Draw(image)
    draw.ellipse((60, 90, 420, 450), colors[1])
    if lettered:
        draw.rectangle((170, 200, 303, 327), colors[2])
        draw.text((450, 170), "Acme", colors[3], ImageFont.load_default(240), stroke_width=9)
    else:
        draw.rectangle((609, 111, 1110, 330), colors[2])
        draw.polygon((600, 660, 1140, 660, 870, 390), colors[3])
    return image.reduce(3)


def bands(*pairs):
    """An image of (colour, rows) bands."""
    rows = [ImageColor.getcolor(color, "RGBA") for color, height in pairs for _ in range(height)]
    return np.repeat(np.array(rows, np.uint8)[:, None], 20, axis=1)


def worst_miss(palette, colors):
    wanted = read_palette(colors).array.astype(int)
    return np.abs(palette.array[:, None] - wanted).max(axis=2).min(axis=0).max()


@pytest.mark.parametrize("lettered", [False, True])
@pytest.mark.parametrize("colors", LOGOS)
def test_a_logo_gives_its_colours_exactly_and_nearly_so_from_a_jpeg(colors, lettered):
    image = logo(colors.split(), lettered)
    assert sorted(extract_palette(image, 4).hex) == sorted(colors.split())
    assert worst_miss(extract_palette(jpeg(image, 70), 4), colors) <= 14


@pytest.mark.parametrize("quality", [None, 60])
def test_the_hats_come_in_their_lit_shades(corpus, quality):
    image = Image.open(corpus / "photos" / "kodim03.png").convert("RGB")
    found = [
        Color(text).convert("hsv").coords()
        for text in extract_palette(jpeg(image, quality) if quality else image, 8).hex
    ]
    for least, most in ((55, 72), (8, 25), (85, 130), (325, 350)):
        assert any(
            least <= hue <= most and saturation > 0.45 and value > 0.7 for hue, saturation, value in found
        )


def ciede2000(rows, columns):
    return deltaE_ciede2000(rgb2lab(rows[:, :3])[:, None], rgb2lab(columns[:, :3])[None])


def test_differences_are_ciede2000():
    colors = np.random.default_rng(0).integers(0, 256, (100, 4), np.uint8)
    colors[:10] = colors[:10, :1]
    assert np.abs(differences(colors[:60], colors) - ciede2000(colors[:60], colors)).max() < 0.001


def test_no_two_colours_of_a_photo_look_alike(samples, corpus):
    for path in (samples / "coffee.png", samples / "chelsea.png", *sorted(corpus.glob("photos/*.png"))[::3]):
        colors = extract_palette(path).array
        assert np.sort(ciede2000(colors, colors))[:, 1].min() > 8, path.name


def test_twins_are_avoided_in_a_photo_on_a_page_but_not_among_flat_colours(samples):
    page = Image.new("RGB", (300, 300), "white")
    page.paste(Image.open(samples / "chelsea.png").reduce(2), (30, 70))
    colors = extract_palette(page, 7).array
    assert np.sort(ciede2000(colors, colors))[:, 1].min() > 8
    shades = ["#ffffff", "#e4e4e4", "#1d3557", "#24406a"]
    assert sorted(extract_palette(logo(shades), 4).hex) == sorted(shades)


@pytest.mark.parametrize("name", ["rose_bouquet", "vintage_cars", "lights"])
def test_nothing_large_is_unnamed(corpus, name):
    pixels = np.array(Image.open(corpus / "vivid" / f"{name}.png").convert("RGB"))[::2, ::2]
    ours, plain = (
        (
            ciede2000(pixels.reshape(-1, 3)[::31], extract_palette(pixels, plain=plain).array).min(axis=1)
            > 20
        ).mean()
        for plain in (False, True)
    )
    assert ours < plain + 0.1


def test_a_small_accent_outlasts_the_naming_of_large_areas(samples):
    found = extract_palette(samples / "astronaut.png").array
    assert ciede2000(read_palette("#55338f").array, found).min() < 8


def test_a_small_badge_beats_another_shade_but_a_stray_pixel_does_not(samples):
    pixels = np.array(Image.open(samples / "chelsea.png").convert("RGB"))
    pixels[20:37, 20:37] = (0, 90, 255)
    pixels[100, 100] = (0, 255, 0)
    found = extract_palette(pixels).hex
    assert "#005aff" in found and "#00ff00" not in found


def test_a_cluster_is_its_core_unless_plain():
    pixels = bands(("#c80000", 70), ("#c86400", 10), ("#0000c8", 20))
    assert extract_palette(pixels, 2).hex == ["#c80000", "#0000c8"]
    plain = extract_palette(bands(("#c80000", 60), ("#c86400", 20), ("#0000c8", 20)), 2, plain=True)
    assert (plain.hex, plain.shares) == (["#c81900", "#0000c8"], (0.8, 0.2))


def test_plain_colours_are_the_means_of_their_pixels(samples):
    pixels = np.array(Image.open(samples / "coffee.png").convert("RGB")).reshape(-1, 3).astype(int)
    palette = extract_palette(samples / "coffee.png", 5, plain=True)
    owners = ((pixels[:, None] - palette.array[:, :3]) ** 2).sum(axis=2).argmin(axis=1)
    means = [pixels[owners == index].mean(axis=0) for index in range(5)]
    assert np.abs(means - palette.array[:, :3]).max() < 1.5
    assert palette.shares == pytest.approx(np.bincount(owners) / len(owners), abs=0.002)


@settings(max_examples=60)
@given(
    seed=st.integers(0, 99),
    side=st.sampled_from([1, 3, 17, 40]),
    base=st.sampled_from([0, 120, 247]),
    spread=st.sampled_from([1, 2, 9, 256]),
    k=st.sampled_from([1, 2, 6, 8, 9, 64, 256]),
    keywords=st.sampled_from(
        [{}, {"plain": True}, {"space": "lab"}, {"space": "rgb"}, {"metric": "manhattan"}, {"sample": 5}]
    ),
    translucent=st.booleans(),
)
def test_exactly_k_different_colours_with_shares(seed, side, base, spread, k, keywords, translucent):
    random = np.random.default_rng(seed)
    pixels = (base + random.integers(0, spread, (side, side, 4))).astype(np.uint8)
    pixels[..., 3] = random.choice([0, 1, 128, 255], (side, side)) if translucent else 255
    pixels[0, 0, 3] = 255
    present = {(*color, 255) for color in pixels[pixels[..., 3] > 0][:, :3].tolist()}
    palette = extract_palette(pixels, k, **keywords)
    assert len(palette) == len(set(palette.colors)) == min(k, len(present))
    assert min(palette.shares) > 0 and sum(palette.shares) == pytest.approx(1)
    assert list(palette.shares) == sorted(palette.shares, reverse=True)
    assert "plain" in keywords or present.issuperset(palette.colors)


def test_the_same_on_every_run_and_any_number_of_cores(samples):
    assert extract_palette(samples / "astronaut.png", jobs=1) == extract_palette(
        samples / "astronaut.png", jobs=4
    )


@pytest.mark.parametrize("keywords", [{}, {"plain": True}, {"colors": "auto"}, {"colors": 1}])
def test_white_is_white(keywords):
    mark = Image.new("RGBA", (64, 64), "white")
    assert extract_palette(mark, **keywords).hex == ["#ffffff"]
    mark.putalpha(Image.radial_gradient("L").resize((64, 64)).point(lambda level: max(0, 255 - 2 * level)))
    palette = extract_palette(mark, **keywords)
    assert (palette.hex, palette.shares) == (["#ffffff"], (1.0,))


def test_shares_are_of_what_is_visible():
    palette = extract_palette(bands(("#00ff0000", 50), ("red", 30), ("blue", 10)))
    assert (palette.hex, palette.shares) == (["#ff0000", "#0000ff"], (0.75, 0.25))


def test_a_wide_faint_shadow_does_not_lead():
    pixels = bands(("#00000011", 150), ("red", 30))
    assert extract_palette(pixels, 1).hex == ["#ff0000"]
    assert extract_palette(pixels).shares == pytest.approx((0.75, 0.25))


def test_nothing_visible_is_an_error_unless_flattened():
    clear = Image.new("RGBA", (8, 8), (9, 9, 9, 0))
    with pytest.raises(InputError, match="fully transparent"):
        extract_palette(clear)
    assert extract_palette(clear, background="navy").hex == ["#000080"]


@pytest.mark.parametrize("select", ["elbow", "silhouette", "gap", "calinski-harabasz"])
def test_auto_gives_a_colourful_image_several_colours(samples, select):
    assert len(extract_palette(samples / "chelsea.png", "auto", select=select)) > 1


@pytest.mark.parametrize("select", ["elbow", "silhouette"])
def test_auto_takes_as_many_colours_as_convert_does(samples, select):
    converted = convert(samples / "rocket.jpg", colors="auto", select=select, dither="none")
    assert len(extract_palette(samples / "rocket.jpg", "auto", select=select)) == converted.colors


@pytest.mark.parametrize("plain", [False, True])
def test_locked_colours_count_towards_k_and_stand_in_for_their_like(plain):
    pixels = bands(("#f00000", 50), ("#00a000", 30), ("#0000f0", 20))
    palette = extract_palette(pixels, 3, lock=["red"], plain=plain)
    assert (palette.hex, palette.shares) == (["#ff0000", "#00a000", "#0000f0"], (0.5, 0.3, 0.2))
    assert extract_palette(pixels, 2, lock="red,white", plain=plain).hex[0] == "#ff0000"
    assert extract_palette(pixels, 6, lock=["white", "#00a000"], plain=plain).shares == (0.5, 0.3, 0.2, 0)


def test_a_locked_colour_of_the_image_is_not_picked_again(samples):
    first = extract_palette(samples / "rocket.jpg", 3)
    again = extract_palette(samples / "rocket.jpg", 8, lock=first.colors)
    assert len(set(again.colors)) == 8 and set(first.colors) < set(again.colors)


def test_sorting_keeps_each_share_with_its_colour():
    pixels = bands(("blue", 4), ("white", 3), ("lime", 5), ("black", 2), ("red", 6))
    shares = dict(zip(extract_palette(pixels).hex, extract_palette(pixels).shares, strict=True))
    for sort, names in (("lightness", "black blue red lime white"), ("hue", "red lime blue black white")):
        palette = extract_palette(pixels, sort=sort)
        assert palette.colors == read_palette(names).colors
        assert list(palette.shares) == [shares[text] for text in palette.hex]


def test_several_images_give_a_palette_each_or_one():
    images = [bands(("red", 30)), bands(("blue", 10)), bands(("#0000", 5))]
    assert [palette.hex for palette in extract_palette(images[:2])] == [["#ff0000"], ["#0000ff"]]
    shared = extract_palette(images, shared_palette=True)
    assert (shared.hex, shared.shares) == (["#ff0000", "#0000ff"], (0.75, 0.25))


def test_a_jpeg_read_small_still_weighs_its_whole_size():
    large = jpeg(logo(LOGOS[0].split()).resize((2400, 1800)), 80)
    shared = extract_palette([large, Image.new("RGB", (1200, 900), "lime")], 5, shared_palette=True)
    assert shared.shares[shared.hex.index("#00ff00")] == pytest.approx(0.2, abs=0.005)


def test_a_large_jpeg_gives_k_colours_though_few_survive_reduction():
    image = Image.new("L", (2048, 2048), 128)
    image.paste(Image.fromarray(np.arange(0, 256, 4, np.uint8).reshape(8, 8)))
    assert len(extract_palette(jpeg(image, 95), 30)) == 30


def test_oklch_is_that_of_css():
    palette = read_palette("#3a7bd5 #ff0000 #f1c40f #102030")
    expected = [Color(text).convert("oklch").coords() for text in palette.hex]
    assert oklch(palette.array) == pytest.approx(np.array(expected), rel=1e-3)
    assert oklch(read_palette("white").array)[0] == pytest.approx([1, 0, 0])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"colors": 0}, "colors must be"),
        ({"sort": "size"}, "sort must be"),
        ({"dither": "bayer"}, "unknown option 'dither'"),
        ({"lock": ["#ff000080"]}, "must be opaque"),
        ({"colors": 1, "lock": "red,blue"}, "do not fit"),
        ({"source": []}, "empty"),
    ],
)
def test_wrong_arguments(keywords, message):
    with pytest.raises(ArgumentError, match=message):
        extract_palette(**{"source": bands(("red", 1)), **keywords})
