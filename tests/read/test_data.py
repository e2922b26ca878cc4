"""Pictures that are data are told from those that only resemble them."""

import numpy as np
import pytest
from PIL import ImageFilter

import data_pictures as pictures
from data_pictures import X, Y, blurred, cloud, directions, in_bytes, letters, lookup_table, rgba
from quantize.color.data import recognise_data
from quantize.color.histogram import count_colors
from quantize.read.decode import decode
from read_back import without_hidden

NORMAL_MAP, TERRAIN = "a normal map", "a terrain tile, whose colours are heights"
NUMBERS, FIELD = "numbers that are packed into several channels", "a distance field"
TABLE, PACKED = "a colour lookup table", "a texture with a separate map in each channel"

RED, GREEN, BLUE = pictures.normals()
RADIUS = np.hypot(X - 48, Y - 48)
NOISE = np.random.default_rng(0).normal(size=(3, *X.shape))
ISLANDS = (cloud(24, 5) > 0.6)[..., None]
CARD = 255 * (np.maximum(abs(X - 48), abs(Y - 48)) < 28)
RIBS = np.sin(X / 3)


def sepia(red, green, blue):
    light = (0.3 * red + 0.6 * green + 0.1 * blue) ** 0.8
    return light, 0.85 * light, 0.6 * light


def grey(levels):
    return rgba(levels, levels, levels)


DATA = {
    NORMAL_MAP: {
        "tangent space": pictures.normal_map(),
        "faint": pictures.normal_map(depth=0.05),
        "height in alpha": pictures.normal_map(alpha=128 + 50 * cloud(16)),
        "not of unit length": rgba(RED, GREEN, 2 * BLUE - 255),
        "bumpy and leaning": rgba(RED + 12, GREEN, 255),
        "two channels": rgba(RED, GREEN, 0),
        "x in alpha": rgba(255, GREEN, 0, RED),
        "x in alpha, y as grey": rgba(GREEN, GREEN, GREEN, RED),
        "object space": rgba(*directions(cloud(30, 1), cloud(30, 2), cloud(30, 3))),
        "a ball": rgba(*directions(X - 48, 48 - Y, 30)),
        "ribs": rgba(*directions(RIBS, 0, 1)),
        "an atlas on black": np.where(ISLANDS, rgba(RED, GREEN, 255), rgba(0 * X, 0, 0)),
        "an atlas on nothing": pictures.normal_map() * ISLANDS,
        "mostly flat": np.where(RADIUS[..., None] < 8, pictures.normal_map(), rgba(128 + 0 * X, 128, 255)),
    },
    TERRAIN: {
        "hills": pictures.terrain_rgb(),
        "a plain": pictures.terrain_rgb(10, 1),
        "peaks": pictures.terrain_rgb(3100, 1000),
        "Terrarium": pictures.terrarium(),
        "a sea bed in whole metres": pictures.terrarium(-4000, 300, step=1),
        "a plain in whole metres": pictures.terrarium(100, 20, step=1),
        "a plain in fractions": pictures.terrarium(100, 20),
        "with a gap": pictures.terrain_rgb() * (X > 30)[..., None],
    },
    NUMBERS: {
        "16 bits": rgba(*in_bytes(pictures.heights(50_000, 900), 2), 0),
        "the low byte first": rgba(*in_bytes(pictures.heights(50_000, 900), 2)[::-1], 0),
        "24 bits": rgba(*in_bytes(pictures.heights(14e6, 4e5))),
        "the high byte in alpha": rgba(*in_bytes(pictures.heights(3e9, 1e7), 4)[::-1]),
    },
    FIELD: {
        "grey": pictures.distance_field(),
        "in alpha": pictures.distance_field(in_alpha=True),
        "wide": pictures.distance_field(slope=8),
        "narrow": pictures.distance_field(slope=60),
        "from a small bitmap": pictures.distance_field(scale=1),
        "multi-channel": pictures.multi_channel_field(),
    },
    TABLE: {
        "256x16": lookup_table(),
        "16x256": lookup_table(columns=1),
        "1024x32, graded": lookup_table(32, 32, sepia),
        "512x512": lookup_table(64, 8),
        "Hald": lookup_table(columns=0),
        "Hald, graded": lookup_table(36, 0, sepia),
        "a negative": lookup_table(grade=lambda *channels: [1 - each for each in channels]),
        "upside down": lookup_table()[::-1].copy(),
    },
    PACKED: {"occlusion, roughness and metal": pictures.packed_texture()},
}
ORDINARY = {
    "a scene": pictures.scene(),
    "a violet scene": pictures.scene((128, 128, 235)),
    "a lavender sky": pictures.lavender_sky(),
    "a blue-violet gradient": rgba(90 + 0.8 * X, 160 - 0.7 * X, 250),
    "an azure-pink gradient": rgba(80 + X, 128, 250),
    "a gradient of four corners": rgba(2.65 * X, 2.65 * Y, 200),
    "a noisy gradient": rgba(*(np.stack([2.6 * X, 2.6 * Y, 200 + 0 * X]) + 6 * NOISE)),
    "a violet wallpaper": rgba(140 + 40 * cloud(24, 1), 118 + 40 * cloud(24, 2), 255),
    "white words on lavender": rgba(128 + letters() / 2, 128 + letters() / 2, 255),
    "a gradient of a cube's size": rgba(3 * X, 3 * Y, X + Y)[:64, :64].copy(),
    "stripes of a cube's size": grey(16 * (X % 16))[:64, :64].copy(),
    "a grey gradient": grey(4 * (X + Y) - 250),
    "a shadow": rgba(0, 0, 0, blurred(CARD, 6)),
    "a box's blur": rgba(0, 0, 0, blurred(CARD, 8, ImageFilter.BoxBlur)),
    "the shadow of words": rgba(0, 0, 0, blurred(letters(), 2)),
    "glowing words": grey(blurred(letters(), 4) * 1.5),
    "a linear glow": rgba(255, 220, 90, 255 - 6 * RADIUS),
    "lavender words": rgba(128, 128, 255, letters()),
    "grey words": rgba(128, 128, 128, letters()),
    "a grey sprite": rgba(*[128 + 30 * cloud(3)] * 3, 128 + 150 * cloud(6)),
    "a scene with feathered holes": pictures.scene(alpha=DATA[FIELD]["grey"][..., 0]),
    "a pastel pattern": rgba(*(128 + 60 * cloud(6, seed) for seed in range(3))),
    "a pink pattern": rgba(200 + 15 * cloud(6, 1), 90 + 15 * cloud(6, 2), 230),
    "a tinted scene": rgba(*(128 + 6 * NOISE[0] + 25 * cloud(24, seed) for seed in (1, 2)), 200),
    "a wallpaper with a violet floor": rgba(
        *(128 + 25 * cloud(40, seed) * (Y < 40) + 12 * (Y >= 40) for seed in (1, 2)), 200
    ),
    "studs": grey(250 - 24 * np.maximum(abs(X % 16 - 8), abs(Y % 16 - 8))),
    "faint embossed words": grey(100 + DATA[FIELD]["grey"][..., 0] / 4),
    "gilt words": rgba(*(DATA[FIELD]["grey"][..., 0] * each for each in (1, 0.9, 0.7))),
    "smoothed words": pictures.distance_field(slope=100),
    "rough tiles": grey(4 * (X % 16) + Y + 3 * (Y % 16) + 30 * NOISE[0])[:64, :64],
    "words": grey(letters()),
    "a pattern of two colours": rgba(255 * (NOISE[0] > 0), 20 + 3 * cloud(20), 0),
    "coloured noise": rgba(*(128 + 50 * NOISE)),
    "one row": pictures.normal_map()[:1],
}


def recognised(pixels, name=""):
    pixels = np.ascontiguousarray(without_hidden(pixels))
    return recognise_data(pixels, count_colors(pixels), name)


@pytest.mark.parametrize(("kind", "case"), [(kind, case) for kind in DATA for case in DATA[kind]])
def test_data_is_recognised_without_a_name(kind, case):
    assert recognised(DATA[kind][case]) == kind


@pytest.mark.parametrize("case", ORDINARY)
def test_an_ordinary_picture_is_no_data(case):
    assert recognised(ORDINARY[case]) is None


@pytest.mark.parametrize("name", ["button_normal.png", "sdf.png", "lut.png", "arm.png", "12-654-1583.png"])
def test_a_name_alone_decides_nothing(name):
    assert recognised(pictures.scene(), name) is None


def test_a_lavender_sky_is_no_normal_map_by_any_name():
    assert recognised(pictures.lavender_sky(), "sky_normal.png") is None


@pytest.mark.parametrize(
    ("pixels", "name", "kind"),
    [
        (rgba(*directions(RIBS, 0.4 * cloud(5) + np.sin(X / 3), 2)), "WallNormal.png", NORMAL_MAP),
        (grey(255 - 6 * RADIUS), "dot-sdf.png", FIELD),
        (ORDINARY["a gradient of four corners"], "uv_ramp.png", TABLE),
        (rgba(255, 128 + 40 * cloud(9), 0), "crate_ORM2.png", PACKED),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_name_settles_a_doubt(pixels, name, kind):
    assert [recognised(pixels, each) for each in (name, "", f"{name}/enormous.png")] == [kind, None, None]


def test_under_one_in_a_hundred_of_the_corpus_is_taken_for_data(corpus):
    folders = "photos", "vivid", "graphics", "icons", "screens", "scans", "tree"
    paths = [
        path for name in folders for path in (corpus / name).rglob("*") if path.suffix in (".png", ".jpg")
    ]
    taken = []
    for path in paths:
        picture = decode(path, max_pixels=10**8)
        pixels = picture.pixels.first
        if picture.storage.hidden == "data" or recognise_data(pixels, count_colors(pixels), path.name):
            taken.append(path.name)
    assert len(taken) < len(paths) / 100, taken
