"""A second run in place changes no byte, for any format and options."""

import tempfile
from contextlib import redirect_stderr
from functools import cache
from io import BytesIO, StringIO
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image

import faults
from quantize.cli.main import run
from quantize.metrics.scorer import Scorer
from read_back import frames_of

SAMPLES = Path(__file__).resolve().parents[2] / "sample_images"
STILLS = [f"{name}.{format}" for name in ("photo", "logo") for format in ("png", "gif", "webp")]
FILES = [*STILLS, "photo.bmp", "film.png", "film.gif", "film.webp", "sticker.gif", "sticker.webp"]
TARGETS = ["", "--quality 75", "--quality 40", "--max-size 3kB", "--lossy 70", "--lossy 0"]
COLORS = [
    "",
    "-k 16",
    "-k 100",
    "-k auto",
    "--palette gameboy",
    "--bits 444",
    "--shared-palette",
    "--lock red",
]
OTHERS = [
    *(
        "",
        "--resize 40x",
        "--start 0.1",
        "--fps 5",
        "--loop 2",
        "--metadata none",
        "--bleed",
        "--despeckle 3",
    ),
    *("--dither bayer", "--effort fast", "--plain", "--background white"),
    *("--crop 30x30+12+10", "--resize 50%", "--end 0.25", "--speed 2", "--hold 1", "--max-pause 0.1"),
]


@cache
def original(name):
    kind, format = name.split(".")
    logo = Image.open(SAMPLES / "logo.png").resize((56, 56))
    cuts = (faults.photo_crop(SAMPLES, each, 60) for each in ("coffee.png", "astronaut.png"))
    film = [Image.fromarray(cut[n : n + 48, n : n + 56]) for cut in cuts for n in (0, 2)]
    stickers = [logo.rotate(20 * n, Image.Resampling.BICUBIC) for n in range(3)]
    first, *rest = {"photo": film[:1], "logo": [logo], "film": film, "sticker": stickers}[kind]
    more = {"save_all": True, "append_images": rest, "duration": 100} if rest else {}
    more |= {"disposal": 2} if name == "sticker.gif" else {}
    first.save(file := BytesIO(), format, lossless=True, compress_level=1, **more)
    return file.getvalue()


@settings(max_examples=60)
@given(*map(st.sampled_from, (FILES, TARGETS, COLORS, OTHERS, ["", "--force"])))
@example("film.webp", "--quality 75", "", "", "")
@example("film.webp", "--quality 75", "", "--metadata none", "")
@example("film.gif", "--lossy 70", "", "--start 0.1", "")
@example("photo.png", "--lossy 70", "", "", "--force")
@example("logo.png", "--quality 40", "--bits 444", "", "")
@example("film.webp", "--max-size 3kB", "--shared-palette", "--start 0.1", "")
@example("sticker.webp", "--max-size 3kB", "", "--despeckle 3", "--force")
@example("photo.bmp", "--quality 40", "", "", "--force")
@example("photo.png", "", "", "--crop 20x20+30+25", "")
@example("photo.gif", "", "", "--crop 40x40+5+5 --resize 20x", "")
@example("photo.bmp", "", "", "--resize 50%", "")
@example("logo.webp", "", "", "--resize 50% --metadata none", "")
@example("film.gif", "", "--shared-palette", "--crop 20x20+30+25 --end 0.3 --hold 1", "")
@example("film.png", "", "", "--speed 0.5 --max-pause 0.15", "")
def test_a_second_run_changes_no_byte(name, target, colors, other, force):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name), Path(folder, "neighbour.png")][: 1 + (colors == "--shared-palette")]
        for path, source in zip(paths, (name, "photo.png"), strict=False):
            path.write_bytes(original(source))
        command = ["convert", folder, "--in-place", "-qj1", *f"{target} {colors} {other} {force}".split()]
        with redirect_stderr(StringIO()) as errors:
            status, first = run(command), [path.read_bytes() for path in paths]
        assert "unexpected" not in errors.getvalue()
        assert run(command) == status
        assert [path.read_bytes() for path in paths] == first
        assert status or run([*command, "--check"]) == 0


def test_other_options_do_not_wear_a_reduced_animation_down(convert):
    Path("a.webp").write_bytes(original("film.webp"))
    assert convert("a.webp", "--in-place", "--json", "--quality", 80).rows[0]["status"] == "written"
    for options in (
        ("--quality", 78),
        ("--lossy", 60),
        ("--quality", 76, "--metadata", "none"),
        ("--quality", 75),
    ):
        convert("a.webp", "--in-place", *options)
    assert Scorer(frames_of(original("film.webp"))).score(frames_of(Path("a.webp").read_bytes())) >= 80
    assert (
        convert("a.webp", "--in-place", "--json", "--quality", 60, "--force").rows[0]["status"] == "written"
    )


@pytest.mark.parametrize("name", STILLS)
def test_a_still_that_its_colours_give_away_has_no_mark(convert, name):
    Path(name).write_bytes(original(name))
    convert(name, "--in-place", "--quality", 70)
    assert b"qunt" not in Path(name).read_bytes().lower() and b"QUANTIZE" not in Path(name).read_bytes()


def test_a_new_file_joins_the_shared_palette_of_earlier_ones(convert):
    for name in ("logo.png", "photo.png"):
        Path(name).write_bytes(original(name))
        convert(".", "--in-place", "--shared-palette", "-k", 16, "--force")
    assert Image.open("photo.png").getpalette() == Image.open("logo.png").getpalette()
