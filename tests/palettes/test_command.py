import os
import re
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from PIL import Image, ImageSequence

from command_line import finish, on_terminal, start
from folders import contents, photo
from quantize import extract_palette, read_palette
from quantize.options.values import PaletteFormat
from systems import WINDOWS


def flag(path="flag.png"):
    image = Image.new("RGB", (8, 8), "#3a7bd5")
    image.paste("white", (0, 0, 8, 2))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image.save(path, "png")
    return path


def hexes(row):
    return [color["hex"] for color in row["colors"]]


def test_json_is_the_contract_and_loads_as_a_palette(command):
    run = command("palette", flag(), "--json")
    colors = [
        {"hex": "#3a7bd5", "rgb": [58, 123, 213], "share": 0.75},
        {"hex": "#ffffff", "rgb": [255, 255, 255], "share": 0.25},
    ]
    assert (run.status, run.rows, run.errors) == (0, [{"input": "flag.png", "colors": colors}], [])
    Path("saved.json").write_bytes(run.stdout)
    assert read_palette("saved.json") == extract_palette("flag.png")


def test_the_table_is_plain_text_in_a_pipe(command):
    assert command("palette", flag("a\u202e.png" if WINDOWS else "a\x1b[2J.png")).lines == [
        r"a\u202e.png" if WINDOWS else r"a\x1b[2J.png",
        "  #3a7bd5  rgb(58, 123, 213)   oklch(58.6% 0.153 257.2)    75.0%",
        "  #ffffff  rgb(255, 255, 255)  oklch(100.0% 0.000 0.0)     25.0%",
    ]


@pytest.mark.parametrize(("no_color", "swatches"), [("", ["58;123;213", "255;255;255"]), ("1", [])])
def test_a_terminal_gets_swatches_unless_no_color(tmp_path, no_color, swatches):
    environment = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    run, shown = on_terminal("palette", flag(tmp_path / "a.png"), streams=["stdout"], env=environment)
    assert run.status == 0
    assert re.findall(r"\x1b\[48;2;([\d;]+)m +\x1b\[0m", shown) == swatches
    assert shown.count("\x1b") == 2 * len(swatches) and "#3a7bd5" in shown


@pytest.mark.parametrize("format", get_args(PaletteFormat))
def test_a_file_a_folder_and_a_pipe_get_the_same_bytes(command, format):
    assert command("palette", flag(), "-o", f"new/a.{format.upper()}", "-q").stdout == b""
    command("palette", "flag.png", "-o", "folder", "--format", format)
    piped = command("palette", "flag.png", "--format", format).stdout
    assert (
        piped
        and piped
        == Path(f"new/a.{format.upper()}").read_bytes()
        == Path(f"folder/flag.{format}").read_bytes()
    )


def test_standard_input_to_standard_output(tmp_path):
    data = flag(tmp_path / "a.png").read_bytes()
    assert finish(start("palette", "-", "-o", "-", "--format", "hex"), data).lines == ["3a7bd5", "ffffff"]


def test_options_reach_the_extraction(command):
    photo("a.png")
    keywords = {"colors": 4, "space": "lab", "metric": "manhattan", "sort": "hue", "lock": "red"}
    (row,) = command(
        "palette", "a.png", "--json", *(f"--{key}={value}" for key, value in keywords.items())
    ).rows
    assert (
        hexes(row) == extract_palette("a.png", **keywords).hex != extract_palette("a.png", 4, lock="red").hex
    )


def test_a_batch_goes_on_past_bad_inputs_and_shares_no_output(command):
    photo("in/a.jpg"), photo("in/a.png", 1), flag("in/deep/b.png")
    Image.new("RGBA", (4, 4)).save("in/clear.png")
    Path("in/broken.png").write_text("no image")
    run = command("palette", "in", "-o", "out", "--format", "gpl", "--json")
    assert run.status == 1 and set(contents("out")) == {"a.jpg.gpl", "a.png.gpl", "b.gpl"}
    assert [row["status"] for row in run.rows] == ["written", "written", "failed", "failed", "written"]
    assert len(run.errors) == 2 and re.search("clear.png: .*fully transparent", run.errors[1])


def test_pages_left_out_are_mentioned(command):
    Image.new("RGB", (4, 4), "red").save("a.tif", append_images=[Image.new("RGB", (4, 4), "blue")])
    run = command("palette", "a.tif", "--json")
    assert hexes(run.rows[0]) == ["#ff0000"] and re.search("a.tif: .*2 pages", run.errors[0])


def test_one_shared_palette(command):
    flag("in/a.png"), Image.new("RGB", (8, 8), "red").save("in/b.png")
    run = command(
        "palette", "in", "missing.png", "--shared-palette", "-o", "all.hex", "--masks", "m", "--json"
    )
    failed, row = run.rows
    assert (run.status, failed["input"], row["inputs"]) == (1, "missing.png", ["in/a.png", "in/b.png"])
    assert [color["share"] for color in row["colors"]] == [0.5, 0.375, 0.125]
    assert Path("all.hex").read_text("utf-8") == "ff0000\n3a7bd5\nffffff\n"
    assert [np.count_nonzero(Image.open(path)) for path in row["masks"]] == [0, 48, 16, 64, 0, 0]


@pytest.mark.parametrize("target", ["out.css", "m/flag-2-ffffff.png"])
def test_other_bytes_are_replaced_only_by_force(command, target):
    arguments = ("palette", flag(), "-o", "out.css", "--masks", "m", "--json")
    command(*arguments)
    before = contents()
    assert command(*arguments).statuses == {"flag.png": "skipped"}
    Path(target).write_text("mine")
    refused = command(*arguments)
    assert (
        refused.status == 1 and "--force" in refused.errors[0] and Path(target).read_text("utf-8") == "mine"
    )
    assert command(*arguments, "--force").status == 0 and contents() == before


@pytest.mark.parametrize("arguments", [("-o", "flag.png"), ("-o", ".", "--format", "png")])
def test_a_swatch_sheet_never_replaces_an_input(command, arguments):
    before = Path(flag()).read_bytes()
    run = command("palette", "flag.png", *arguments, "--force")
    assert run.status == 1 and "is an input" in run.errors[0] and contents() == {"flag.png": before}


def test_earlier_sheets_and_masks_are_not_taken_for_inputs(command):
    flag("in/a.png")
    for _ in range(2):
        run = command("palette", "in", "-o", "in/sheets", "--format", "png", "--masks", "in/masks", "--json")
        assert [row["input"] for row in run.rows] == ["in/a.png"]


@pytest.mark.parametrize("name", ["coffee.png", "logo.png"])
@pytest.mark.parametrize("options", [(), ("--sort", "hue", "--space", "rgb"), ("--plain",)])
def test_masks_divide_the_visible_pixels_as_the_shares_do(command, samples, name, options):
    (row,) = command("palette", samples / name, "--masks", "m", "--json", *options).rows
    masks = np.array([Image.open(path) for path in row["masks"]])
    alpha = np.array(Image.open(samples / name).convert("RGBA"))[..., 3]
    cover = 255 * (alpha > 0) if "--plain" in options else alpha
    assert (masks.sum(axis=0) == cover).all() and np.count_nonzero(masks, axis=0).max() == 1
    assert masks.sum(axis=(1, 2)) / cover.sum() == pytest.approx([color["share"] for color in row["colors"]])
    assert [path[-10:-4] for path in row["masks"]] == [text[1:] for text in hexes(row)]


def test_force_removes_the_masks_of_an_earlier_palette_and_nothing_else(command, samples):
    command("palette", samples / "logo.png", "-k", 2, "--masks", "m")
    flag(own := "m/logo-1-202401.png")
    (row,) = command("palette", samples / "logo.png", "-k", 3, "--masks", "m", "--json", "--force").rows
    assert set(Path("m").iterdir()) == set(map(Path, [*row["masks"], own]))


def test_masks_of_a_large_jpeg_are_full_size_upright_and_change_no_colour(command, samples):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(samples / "coffee.png").convert("RGB").resize((2500, 1700)).save("large.jpg", exif=exif)
    (row,) = command("palette", "large.jpg", "-k", 3, "--masks", "m", "--json").rows
    assert row["colors"] == command("palette", "large.jpg", "-k", 3, "--json").rows[0]["colors"]
    for path, color in zip(row["masks"], row["colors"], strict=True):
        mask = np.array(Image.open(path))
        assert mask.shape == (2500, 1700) and mask.mean() / 255 == pytest.approx(color["share"], abs=0.005)


def test_an_animation_counts_every_frame_and_has_animated_masks(command):
    red, blue = (Image.new("RGB", (4, 4), name) for name in ("red", "blue"))
    red.save("a.gif", append_images=[blue, red], duration=[100, 200, 300], loop=0)
    (row,) = command("palette", "a.gif", "--masks", "m", "--json").rows
    assert [color["share"] for color in row["colors"]] == [2 / 3, 1 / 3]
    frames = ImageSequence.Iterator(Image.open(row["masks"][1]))
    assert [(frame.getpixel((0, 0)), frame.info["duration"]) for frame in frames] == [
        (0, 100),
        (255, 200),
        (0, 300),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("b.png", "-o", "all.gpl"), "--shared-palette"),
        (("b.png", "--format", "css"), "name a folder"),
        (("-o", "a.scss"), "names no format"),
        (("-o", "a.gpl", "--format", "css"), "disagrees"),
        (("-o", ""), "empty"),
        (("--format", "css", "--json"), "cannot share standard output"),
        (("--masks", "b.png"), "not a folder"),
        (("--lock", "#f008"), "opaque"),
        (("-k", "257"), "--colors must be"),
    ],
)
def test_wrong_usage_is_one_line_and_writes_nothing(command, arguments, message):
    flag("b.png")
    run = command("palette", flag(), *arguments)
    (line,) = run.errors
    assert run.status == 2 and message in line and set(contents()) == {"flag.png", "b.png"}
