"""A result that stands in for its original keeps every value that a program may read."""

from io import BytesIO
from pathlib import Path

import numpy as np
import png
import pytest
from PIL import Image

import data_pictures
from awkward import encode

WAYS = {"in place": ("--in-place",), "mirror": ("-o", "out", "--keep-format")}
TARGETS = [(), ("--quality", 50), ("--lossy", 60)]


def master():
    deep = (data_pictures.scene()[..., :3].astype(np.uint16) * 256 + 77).reshape(data_pictures.SIDE, -1)
    png.from_array(deep.tolist(), "RGB;16").save("master.png")
    return Path("master.png").read_bytes()


DATA = {
    "a normal map": lambda: encode(data_pictures.normal_map(), compress_level=1),
    "a terrain tile": lambda: encode(data_pictures.terrain_rgb(), compress_level=1),
    "distance field": lambda: encode(data_pictures.multi_channel_field(), compress_level=1),
    "lookup table": lambda: encode(data_pictures.lookup_table(), compress_level=1),
    "alpha is no transparency": lambda: encode(data_pictures.hidden_scene(), compress_level=1),
    "16-bit colour": master,
}


def run(convert, data, way, *options, name="a.png"):
    """Return the row and the bytes of the result."""
    Path(name).write_bytes(data)
    (row,) = convert(name, *WAYS[way], "--json", *options).rows
    return row, Path(row["output"] or name).read_bytes()


@pytest.mark.parametrize("options", TARGETS[:2], ids=str)
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("kind", DATA)
def test_data_keeps_every_value_and_is_told_why(convert, kind, way, options):
    row, after = run(convert, data := DATA[kind](), way, *options)
    if kind == "16-bit colour":
        assert (row["status"], after, kind in row["reason"]) == ("kept", data, True)
    else:
        assert (len(after) < len(data), kind in row["notes"][0]) == (True, True)
        old, new = (Image.open(BytesIO(each)) for each in (data, after))
        assert new.mode in ("RGB", "RGBA") and np.array_equal(old.convert("RGBA"), new.convert("RGBA"))


@pytest.mark.parametrize("kind", DATA)
def test_force_lifts_the_guard_in_place_only_and_other_conversions_get_a_note(convert, kind):
    data = DATA[kind]()
    assert run(convert, data, "mirror", "--force")[0]["psnr"] is None
    (plain,) = convert("a.png", "-o", "b.gif", "--json").rows
    forced, _ = run(convert, data, "in place", "--force", "-k", 2)
    assert all(row["status"] == "written" and kind in str(row["notes"]) for row in (plain, forced))


@pytest.mark.parametrize("options", [("--resize", "16x"), ("--max-size", 500)], ids=str)
def test_a_mirror_fails_rather_than_change_data_or_pass_a_size(convert, options):
    row, _ = run(convert, DATA["a normal map"](), "mirror", *options)
    assert (row["status"], "a normal map" in row["reason"]) == ("failed", True)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("make", [data_pictures.scene, data_pictures.lavender_sky])
def test_an_ordinary_picture_is_reduced(convert, make, way):
    assert run(convert, encode(make(), compress_level=1), way)[0]["status"] == "written"


@pytest.mark.parametrize("options", TARGETS, ids=str)
@pytest.mark.parametrize("way", WAYS)
def test_a_file_of_few_colours_shrinks_and_keeps_those_under_alpha_0(convert, way, options):
    row, _ = run(convert, encode(hedge := data_pictures.hedge(), compress_level=0), way, *options)
    assert row["status"] == "written"
    assert np.array_equal(Image.open(row["output"]).convert("RGBA"), hedge)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("format", ["png", "webp"])
def test_so_does_one_with_more_there_than_a_table_holds(convert, way, format):
    pixels = data_pictures.scene()
    pixels[:, :100], pixels[:, 100:, 3] = (200, 30, 30, 255), 0
    data = encode(pixels, format, compress_level=0, lossless=True, exact=True)
    row, _ = run(convert, data, way, name=f"a.{format}")
    assert np.array_equal(Image.open(row["output"]).convert("RGBA"), pixels)
