"""`convert` in a build: `--keep-format`, `--update`, `--check` and `--exclude`."""

import os
import re
import shlex
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from folders import contents, photo
from image_files import exif_of
from quantize.cli.main import run
from systems import TELLS_CASE, WINDOWS, symlink

pytestmark = pytest.mark.usefixtures("convert")  # for its empty folder

EXIF = exif_of({0x0112: 6, 0x013B: "Ann", 0x8825: {18: "SECRET"}})
MIRROR = ["site", "-o", "dist", "--keep-format"]


def write(path, data):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(data)


def times(folder):
    return {name: Path(folder, name).stat().st_mtime_ns for name in contents(folder)}


@pytest.fixture
def site():
    photo("site/img/a.png")
    photo("site/img/a.jpg", 1, exif=EXIF)
    write("site/index.html", b"<img src=img/a.jpg>")


def test_a_mirror_has_every_file_under_its_own_name_and_format(convert, site):
    photo("site/img/a-quantized.png", 2)
    photo("site/jpeg.png", format="JPEG", exif=EXIF)
    photo("site/upload", format="JPEG", exif=EXIF)
    photo("site/png.jpg", format="PNG")
    photo("site/favicon.ico", format="PNG")
    others = {
        ".htaccess": b"Deny",
        "empty": b"",
        "a.h": b"int a;",
        "clip.gif": b"\0\0\0\x18ftypmp42" + bytes(99),
    }
    for name, data in others.items():
        write(f"site/{name}", data)
    before = contents("site")
    write("site/.git/config", b"SECRET")
    write("site/.DS_Store", b"SECRET")

    done, after = convert(*MIRROR, "--json"), contents("dist")
    assert (done.status, after.keys()) == (0, before.keys())
    for name in (*others, "index.html", "favicon.ico"):
        assert (after[name], done.statuses[f"site/{name}"]) == (before[name], "copied")
    for name in ("img/a.png", "png.jpg"):
        with Image.open(f"dist/{name}") as image:
            assert (image.format, image.mode) == ("PNG", "P")
    for name in ("img/a.jpg", "jpeg.png", "upload"):
        with Image.open(f"dist/{name}") as image, Image.open(f"site/{name}") as original:
            assert (image.format, dict(image.getexif())) == ("JPEG", {0x0112: 6, 0x013B: "Ann"})
            assert np.array_equal(image, original)
    assert not any(b"SECRET" in data for data in after.values())
    assert {row["input"]: row["output_bytes"] for row in done.rows} == {
        f"site/{name}": len(data) for name, data in after.items()
    }
    assert set(convert(*MIRROR, "--json").statuses.values()) == {"skipped"}


def test_a_photo_loses_its_location_under_any_name(convert):
    for name in (
        "a.jpg_original",
        "a.jpg@v=2" if WINDOWS else "a.jpg?v=2",
        "a.pjpeg",
        "a.thm",
        "Photo 10.32.11",
    ):
        photo(f"site/{name}", format="JPEG", exif=EXIF)
    photo("site/a.png.bak", format="PNG", exif=EXIF)
    assert all(b"SECRET" in data for data in contents("site").values())
    write("site/film.mjpeg", film := photo("frame.jpg").read_bytes() * 2)
    assert convert(*MIRROR).status == 0
    assert not any(b"SECRET" in data for data in contents("dist").values())
    assert (contents("dist").keys(), contents("dist")["film.mjpeg"]) == (contents("site").keys(), film)


def test_a_bmp_is_indexed_unless_that_would_lose_its_transparency(convert):
    Image.open(photo("site/opaque.bmp")).convert("RGBA").save("site/opaque.bmp")
    Image.frombytes("RGBA", (2, 1), b"abc\0def\xff").save("site/undeclared.bmp")
    header = struct.pack("<I2i2H6I4I", 56, 1, 1, 1, 32, 3, 4, 0, 0, 0, 0, 0xFF0000, 0xFF00, 0xFF, 0xFF << 24)
    write("site/glass.bmp", glass := b"BM" + struct.pack("<3I", 74, 0, 70) + header + b"\1\2\3\x80")
    assert convert(*MIRROR).status == 0
    assert (Image.open("dist/opaque.bmp").mode, contents("dist")["glass.bmp"]) == ("P", glass)
    assert contents("dist")["undeclared.bmp"] == contents("site")["undeclared.bmp"]


def test_the_metadata_policy_applies_to_copies(convert, site):
    convert(*MIRROR, "--metadata", "all")
    assert contents("dist")["img/a.jpg"] == contents("site")["img/a.jpg"]
    convert(*MIRROR, "--metadata", "none", "--force")
    assert b"Ann" not in contents("dist")["img/a.jpg"]


def test_a_copy_has_the_mode_of_its_file(convert, site):
    os.chmod("site/index.html", 0o500)
    convert(*MIRROR)
    assert os.stat("dist/index.html").st_mode & 0o777 == (0o666 if WINDOWS else 0o700)


def test_a_mirror_follows_links_within_its_tree_but_not_in_circles(convert, site):
    symlink("img", "site/latest")
    symlink("..", "site/img/up")
    assert convert(*MIRROR).status == 0
    assert set(contents("dist")) == {"index.html", "img/a.png", "img/a.jpg", "latest/a.png", "latest/a.jpg"}


def test_one_of_several_folders_keeps_its_name(convert, site):
    assert convert("site/img/", "site/index.html", "-o", "dist", "--keep-format").status == 0
    assert contents("dist").keys() == contents("site").keys()


@pytest.mark.skipif(not TELLS_CASE, reason="a.png and A.png are one file here")
def test_a_mirror_renames_nothing(convert):
    photo("x/img/a.png"), photo("x/img/A.png", 1), photo("y/img/a.png", 2)
    done = convert("x/img", "y/img", "-o", "dist", "--keep-format", "--json")
    assert done.statuses == {"x/img/A.png": "written", "x/img/a.png": "written", "y/img/a.png": "failed"}
    assert set(contents("dist")) == {"img/a.png", "img/A.png"}


def test_a_mirror_never_replaces_its_inputs(convert, site):
    before = contents("site")
    for way in ("--force", "--update"):
        assert convert("site", "-o", "site", "--keep-format", way).status == 1
    assert contents("site") == before


@pytest.mark.parametrize(
    ("option", "words"), [("--resize=20x", "resized"), ("--max-size=600", "does not fit")]
)
def test_a_copy_does_not_pass_for_what_was_asked(convert, site, option, words):
    done = convert(*MIRROR, option)
    assert (done.status, set(contents("dist"))) == (1, {"img/a.png", "index.html"})
    assert words in done.errors[0]


def test_a_damaged_image_fails_and_is_not_copied(convert):
    write("site/cut.jpg", photo("a.jpg", exif=EXIF).read_bytes()[:99])
    write("site/page.jpg", b"<html>")
    done = convert(*MIRROR)
    assert (done.status, len(done.errors), contents("dist")) == (1, 2, {})


def test_copies_take_no_part_in_a_shared_palette(convert, site):
    assert convert(*MIRROR, "--shared-palette", "-k", 8).status == 0
    convert("site/img/a.png", "-o", "alone.png", "--shared-palette", "-k", 8)
    assert contents("dist")["img/a.png"] == Path("alone.png").read_bytes()


def test_update_does_not_trust_the_output_of_a_namesake(convert):
    photo("in/a.jpg")
    convert("in", "-o", "out")
    photo("in/a.png", 1)
    assert convert("in", "-o", "out", "--update").status == 0
    assert convert("in", "-o", "out", "--check").status == 0


@pytest.mark.parametrize("inputs", [["in/a.jpg"], ["in", "--exclude", "*.png"]])
def test_update_spares_an_original_beside_the_input(convert, inputs):
    photo("in/a.png", 1)
    photo("in/a.jpg")
    before, done = contents(), convert(*inputs, "-o", "in", "--update")
    assert (done.status, contents()) == (1, before)
    assert "may be an original" in done.errors[0]
    os.remove("in/a.png")
    assert [convert(*inputs, "-o", "in", "--update").status for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("way", "listed"),
    [
        (["--in-place"], ["site/img/a.png"]),
        (["--in-place", "--quality", 80], ["site/img/a.png"]),
        (["--in-place", "--metadata", "none", "-k", 64], ["site/img/a.png"]),
        ([], ["site/img/a.jpg", "site/img/a.png"]),
        (["-o", "dist", "--force"], ["site/img/a.jpg", "site/img/a.png"]),
        (
            ["-o", "dist", "--keep-format", "--update"],
            ["site/index.html", "site/img/a.jpg", "site/img/a.png"],
        ),
    ],
)
def test_check_lists_what_a_run_changes_and_passes_after_it(convert, site, way, listed):
    before = times(".")
    done = convert("site", *way, "--check")
    assert (done.status, done.errors, times("."), os.listdir()) == (1, [], before, ["site"])
    assert [line.split()[0] for line in done.lines] == [*listed, "Check:"]
    assert convert("site", *way).status == 0
    again = convert("site", *way, "--check")
    assert (again.status, len(again.lines)) == (0, 1)


def test_check_takes_an_output_with_other_bytes_for_a_change(convert, site):
    convert(*MIRROR)
    write("dist/index.html", b"<img src=img/b.jpg>")
    done = convert(*MIRROR, "--check", "--json")
    assert (done.status, done.errors) == (1, [])
    assert [row["would_change"] for row in done.rows] == [True, False, False]


def test_the_hooks_of_pre_commit_are_commands_that_work(site):
    hooks = (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()
    fix, check = (
        [*shlex.split(entry), "site/img/a.png"] for entry in re.findall("entry: quantize (.*)", hooks)
    )
    assert [run(check), run(fix), run(check)] == [1, 0, 0]


@pytest.mark.parametrize("words", [["convert", "-n"], ["palette"], ["report", "-k", "2"]])
def test_every_command_leaves_out_what_is_excluded(words, capfdbinary):
    for name in ("in/a.png", "in/b.JPG", "in/raw/c.png", "vendor/d.png"):
        photo(name, size=(16, 16))
    patterns = ["--exclude", "*.jpg", "--exclude", "in/raw", "--exclude", "vendor"]
    assert run([*words, "in", "vendor/d.png", *patterns, "--json"]) == 0
    assert re.findall(b'"input": "(.*?)"', capfdbinary.readouterr().out) == [
        rb"in\\a.png" if WINDOWS else b"in/a.png"
    ]


def test_excluding_everything_is_no_failure(convert):
    before = photo("a.png").read_bytes()
    done = convert("a.png", "--in-place", "--exclude", "*.png")
    assert (done.status, done.errors) == (0, ["quantize: --exclude leaves nothing to do"])
    assert contents() == {"a.png": before}


def test_frames_can_be_excluded(convert):
    for seed, name in enumerate(("1", "2", "cover")):
        photo(f"in/{name}.png", seed, size=(16, 16))
    assert convert("in", "--animate", "--exclude", "cover.*", "--json").rows[0]["frames"] == 2


@pytest.mark.parametrize(
    "line",
    [
        "--keep-format",
        "--keep-format -o a.png",
        "--keep-format --in-place",
        "--keep-format -o dist --format gif",
        "--keep-format -o dist --animate",
        "--update --in-place",
        "--update --force",
        "--update --skip-existing",
        "--update -o -",
        "--check -o -",
        "--exclude ''",
        "--masks ''",
        "--masks masks --in-place",
        "--masks masks.png",
        "--masks site",
    ],
)
def test_an_impossible_combination_gets_one_line(convert, site, line):
    done = convert("site", *shlex.split(line))
    assert (done.status, done.lines, len(done.errors), os.listdir()) == (2, [], 1, ["site"])
    assert line.split()[0] in done.errors[0]
