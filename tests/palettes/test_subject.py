"""Leaving out a backdrop or a colour, and the labels that say what was left."""

import pickle

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from awkward import encode
from quantize import ArgumentError, InputError, Palette, convert, extract_palette, read_palette

Y, X = np.mgrid[:180, :240, :1][:2]
BACKDROPS = {
    "white": np.full((180, 240, 3), 255.0),
    "shaded": (245, 245, 248) - Y / 3,
    "vignette": (235, 230, 225) - ((X - 120) ** 2 + (Y - 80) ** 2) / 500,
    "black": (6, 6, 9) + Y / 9,
    "tinted": (250, 200, 210) + Y * (-0.4, 0, 0.2),
}
BOX = (80, 30, 160, 140)


def shot(backdrop, *parts, shadow=0.25, grain=0, scale=1):
    """A JPEG of (box, colour) parts with a soft shadow, and where the parts are."""
    layer = Image.new("RGBA", (240, 180))
    for box, color in parts:
        ImageDraw.Draw(layer).rectangle(box, color)
    alpha = layer.getchannel("A")
    cast = np.array(alpha.rotate(0, translate=(12, 12)).filter(ImageFilter.GaussianBlur(6)))[..., None] / 255
    is_subject = np.array(alpha) > 0
    pixels = np.where(
        is_subject[..., None], np.array(layer)[..., :3], BACKDROPS[backdrop] * (1 - shadow * cast)
    )
    pixels += np.random.default_rng(0).normal(0, grain, pixels.shape)
    image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).resize((240 * scale, 180 * scale), 0)
    return encode(image, "JPEG", quality=85), is_subject.repeat(scale, 0).repeat(scale, 1)


def remaining(source):
    return extract_palette(source, 1, ignore_background=True).labels(source) >= 0


@pytest.mark.parametrize("backdrop", BACKDROPS)
def test_no_colour_is_the_backdrops_or_the_shadows(backdrop):
    source, _ = shot(backdrop, (BOX, "#28824f"))
    colors = extract_palette(source, ignore_background=True).array[:, :3]
    assert np.abs(colors - (40, 130, 79)).max() < 40


@pytest.mark.parametrize(
    ("backdrop", "parts", "keywords"),
    [
        ("white", [(BOX, "#b02030"), ((86, 60, 154, 110), "white")], {}),
        ("white", [(BOX, "#b02030"), ((80, 70, 160, 100), "#eee")], {"scale": 3}),
        ("shaded", [((30, 110, 210, 180), "navy"), ((95, 30, 145, 110), "tan")], {}),
        ("vignette", [((90, 0, 150, 180), "#c08020")], {}),
        ("shaded", [(BOX, "#28824f")], {"grain": 4}),
    ],
    ids=["white label", "white band", "portrait", "spans the frame", "grain"],
)
def test_the_subject_stays_and_the_rest_goes(backdrop, parts, keywords):
    source, is_subject = shot(backdrop, *parts, **keywords)
    left = remaining(source)
    assert left[is_subject].mean() > 0.85 and is_subject[left].mean() > 0.98


def test_most_of_a_subject_stays_that_is_as_grey_as_its_shadow():
    source, is_subject = shot("white", (BOX, "#c4c4c4"), ((100, 60, 130, 90), "#222"), shadow=0.3)
    assert remaining(source)[is_subject].mean() > 0.6


def test_a_thin_subject_stays_without_the_backdrop_beside_it():
    image = Image.new("RGB", (1200, 600), "white")
    ImageDraw.Draw(image).line((100, 100, 1100, 500), "#c9a030", 4)
    assert extract_palette(image, ignore_background=True).hex == ["#c9a030"]


def test_a_blurred_subject_is_no_shadow():
    image = Image.new("RGB", (200, 200), "white")
    ImageDraw.Draw(image).ellipse((50, 50, 150, 150), "#80c0ff")
    assert remaining(image.filter(ImageFilter.GaussianBlur(10)))[70:130, 70:130].all()


def test_a_picture_with_no_backdrop_is_unchanged(samples):
    landscape = Image.open(samples / "coffee.png").convert("RGB").resize((150, 100))
    landscape.paste("skyblue", (0, 0, 150, 60))
    photos = [Image.open(samples / name).reduce(3) for name in ("astronaut.png", "chelsea.png", "logo.png")]
    plain = [Image.new("RGB", size, "red") for size in ((1, 1), (2, 700), (30, 30))]
    for image in (landscape, *photos, *plain):
        assert remaining(image).tolist() == (np.array(image.convert("RGBA"))[..., 3] > 0).tolist()


def test_ignoring_takes_what_is_near_and_shares_are_of_the_rest(command):
    colors = read_palette("#fff #f4f4f0 #ffc0d0 #00f #00f #00f #000 #080808").array
    Image.fromarray(colors[None]).save("a.png")
    palette = extract_palette("a.png", ignore=["white", (0, 0, 0)])
    assert (palette.hex, palette.shares) == (["#0000ff", "#ffc0d0"], (0.75, 0.25))
    assert palette.labels("a.png").tolist() == [[-1, -1, 1, 0, 0, 0, -1, -1]]
    (row,) = command(
        "palette", "a.png", "--ignore", "white", "--ignore", "#000", "--masks", "m", "--json"
    ).rows
    assert [np.count_nonzero(Image.open(path)) for path in row["masks"]] == [3, 1]
    with pytest.raises(InputError, match="every pixel is ignored"):
        extract_palette("a.png", ignore="white,black,blue,#ffc0d0")
    with pytest.raises(ArgumentError, match="unknown option"):
        convert("a.png", ignore="white")


@pytest.mark.parametrize(
    "keywords",
    [{}, {"plain": True}, {"sort": "hue", "space": "lab"}, {"palette": "web-safe"}, {"ignore": "black"}],
)
def test_labels_agree_with_shares(samples, keywords):
    palette = extract_palette(samples / "astronaut.png", resize="60x40", **keywords)
    labels = pickle.loads(pickle.dumps(palette)).labels(samples / "astronaut.png")
    counts = np.bincount(labels[labels >= 0])
    assert labels.shape == (40, 40) and counts / counts.sum() == pytest.approx(palette.shares)
    assert palette.counts == (tuple(counts) if "palette" in keywords else None)


def test_labels_of_a_palette_that_was_read_and_of_an_animation():
    frames = read_palette("#e00 #0000 #111 #000").array.reshape(2, 1, 2, 4)
    assert read_palette("transparent red black").labels(frames).tolist() == [[[1, -1]], [[2, 2]]]
    with pytest.raises(ArgumentError, match="read_palette"):
        Palette(((0, 0, 0, 255),)).labels(frames)
