"""The files of `convert --review`. What the page does with them is in test_browser.py."""

import json
import re
import shlex
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence, PngImagePlugin
from skimage import data

from folders import contents, photo
from quantize.batch import comparison
from systems import WINDOWS, posix_name


@pytest.fixture
def convert(command):
    return partial(command, "convert")


def reviewed(folder="review"):
    page = Path(folder, "index.html").read_text("utf-8")
    files = json.loads(re.search('id="data">(.*?)</script>', page)[1])["files"]
    return {Path(file["name"]).as_posix(): file for file in files}


def pixels(source):
    return np.asarray(Image.open(source).convert("RGBA"))


def shown(file, side, frame=0):
    return pixels(Path("review/pictures", file["comparison"][side][frame]))


@pytest.mark.parametrize("way", ["--in-place", "-o in/../out --keep-format", "-o out --format bmp"])
def test_both_sides_are_the_true_pixels(convert, way):
    original = pixels(photo("in/a.png"))
    [row] = convert("in", *way.split(), "--review", "review", "--json").rows
    file = reviewed()["in/a.png"]
    np.testing.assert_array_equal(shown(file, "before"), original)
    np.testing.assert_array_equal(shown(file, "after"), pixels(row["output"]))
    assert file["score"] == pytest.approx(row["ssimulacra2"], abs=0.01)
    assert file["bytes"] == [row["input_bytes"], Path(row["output"]).stat().st_size]


def test_a_result_in_true_colour_is_shown_as_it_is(convert):
    Image.fromarray(data.astronaut()[::6, ::6]).save("a.png")
    [row] = convert("a.png", "--quality", 91, "--review", "review", "--json").rows
    assert row["colors"] > 256 and row["psnr"]
    np.testing.assert_array_equal(shown(reviewed()["a.png"], "after"), pixels(row["output"]))


def test_a_dry_run_writes_only_the_review(convert):
    photo("in/a.png"), Path("in/bad.png").write_text("no image")
    before = contents("in")
    assert convert("in", "--in-place", "--dry-run", "--review", "review").status == 1
    assert contents("in") == before
    assert {name: file["status"] for name, file in reviewed().items()} == {
        "in/a.png": "written",
        "in/bad.png": "failed",
    }


def test_an_original_that_cannot_be_captured_is_not_replaced(convert, monkeypatch):
    before = photo("a.png").read_bytes()
    monkeypatch.setattr(comparison, "exact_picture", lambda frame: 1 / 0)
    assert convert("a.png", "--in-place", "--review", "review").status == 1
    assert Path("a.png").read_bytes() == before


@pytest.mark.parametrize("way", ["--in-place", "-o out --keep-format --metadata all"])
def test_no_metadata_is_carried(convert, way):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[0x010F] = "Secret camera"
    text.add_text("Author", "Secret author")
    photo("in/a.png", exif=exif, pnginfo=text), photo("in/b.webp", exif=exif, quality=20)
    photo("in/c.jpg", exif=exif)
    assert "kept" in convert("in", *way.split(), "--review", "review", "--json").statuses.values()
    assert not any(b"Secret" in data for data in contents("review").values())


def test_the_worst_place_is_found(convert):
    picture = np.full((400, 600, 3), 255, np.uint8)
    picture[260:360, 440:540] = data.astronaut()[::5, ::5][:100, :100]
    Image.fromarray(picture).save("a.png")
    convert("a.png", "-k", 4, "--review", "review")
    assert reviewed()["a.png"]["comparison"]["worst"] == pytest.approx([0, 490, 310], abs=32)


@pytest.mark.parametrize(("options", "most_frames"), [("-k 8", 600), ("-k 8", 5), ("--max-size 2500", 600)])
def test_frames_are_paired_by_their_times(convert, monkeypatch, options, most_frames):
    monkeypatch.setattr(comparison, "MOST_FRAMES", most_frames)
    frames = [Image.fromarray(data.coffee()[8 * n : 8 * n + 128 : 4, 200:328:4]) for n in range(12)]
    frames[0].save("a.png", save_all=True, append_images=frames[1:], duration=40)
    [row] = convert("a.png", "-o", "a.gif", *options.split(), "--review", "review", "--json").rows
    assert (row["frames"] < 12) == ("size" in options)
    written = []
    for frame in ImageSequence.Iterator(Image.open("a.gif")):
        written += [np.asarray(frame.convert("RGBA"))] * (frame.info["duration"] // 40)
    file = reviewed()["a.png"]
    ends = file["comparison"]["ends"]
    assert ends[-1] == 480 and len(ends) <= most_frames
    for number, start in enumerate([0, *ends[:-1]]):
        np.testing.assert_array_equal(shown(file, "before", number), frames[start // 40].convert("RGBA"))
        np.testing.assert_array_equal(shown(file, "after", number), written[start // 40])


def test_a_picture_too_tall_for_webp(convert):
    original = pixels(photo("a.png", size=(2, 16400)))
    convert("a.png", "-k", 2, "--lossy", 0, "--review", "review")
    np.testing.assert_array_equal(shown(reviewed()["a.png"], "before"), original)


def test_a_second_review_replaces_the_first_and_nothing_else(convert):
    convert(photo("a.png"), "-n", "--review", "review")
    mine = {name: photo(Path("review", name)).read_bytes() for name in ("mine.png", "pictures/mine.png")}
    for folder in ("review", "fresh"):
        convert(photo("b.png", 1), "-n", "--review", folder)
    assert contents("review") == contents("fresh") | mine


def test_a_review_is_never_an_input_nor_mirrored(convert):
    convert(photo("site/a.png"), "-n", "--review", "site/review")
    named = [*Path("site").iterdir(), *Path("site/review/pictures").glob("*.webp")]
    for number, inputs in enumerate((["site"], named)):
        convert(*inputs, "-o", f"dist{number}", "--keep-format", "--hidden")
        assert list(contents(f"dist{number}")) == ["a.png"]
    assert list(convert("site", "--in-place", "--json").statuses) == ["site/a.png"]


@pytest.mark.parametrize(
    "wrong",
    ["in", "in/a.png", "-", ".", "out -o out", "r -o r/a.png", "out/r -o out --keep-format", "m --masks m"],
)
def test_a_folder_that_is_not_for_the_review_alone_is_refused(convert, wrong):
    photo("in/a.png")
    outcome = convert("in", "--review", *wrong.split())
    assert (outcome.status, len(outcome.errors), list(contents())) == (2, 1, ["in/a.png"])


@pytest.mark.parametrize("name", ["a.png", "[ab] it's.png", posix_name("*?.png")])
@pytest.mark.parametrize("is_absolute", [False, True])
def test_an_exclusion_leaves_out_its_file_alone(convert, name, is_absolute):
    names = {name, f"sub/{name}", "a it's.png", "ab.png"}
    for each in names:
        photo(each, size=(8, 8))
    root = Path.cwd() if is_absolute else Path()
    convert(root, "-n", "--review", "review")
    option = reviewed()[(root / name).as_posix()]["exclude"]
    words = [word.strip("\"'") if WINDOWS else word for word in shlex.split(option, posix=not WINDOWS)]
    left = convert(root, "-n", *words, "--json").statuses
    assert {Path(path) for path in left} == {root / each for each in names - {name}}
