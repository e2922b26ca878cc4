"""Hidden files and links: what a mirror leaves out, what `--exclude` sees, and what is never written to."""

import os
from pathlib import Path

import pytest

from folders import contents, photo
from quantize.cli import pngquant
from systems import symlink

pytestmark = pytest.mark.usefixtures("convert")  # for its empty folder

MIRROR = ["-o", "dist", "--keep-format"]
NEEDED = {"index.html", ".htaccess", ".nojekyll", ".well-known/security.txt"}
HIDDEN = {".env", ".aws/credentials", "app/.env.local", ".well-known/.secret"}


def small(path):
    return photo(path, size=(16, 16))


def write(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("text")


def test_a_mirror_leaves_out_what_is_hidden_or_outside_and_says_so(convert):
    write("outside/notes.txt", *(f"site/{name}" for name in (*NEEDED, *HIDDEN, ".git/config")))
    links = {"config": ".env", "keys": ".aws", "origin": ".git/config", "notes": "../outside/notes.txt"}
    for name, target in {**links, "more": "../outside", "again": "notes"}.items():
        symlink(target, f"site/{name}")
    done = convert("site", *MIRROR)
    assert (done.status, set(contents("dist"))) == (0, NEEDED)
    assert done.errors == [
        "quantize: left out site/.aws, site/.env, site/config and 4 more (hidden; --hidden takes such files) "
        "and site/again, site/more, site/notes (a link that leads outside is followed only when you name it)"
    ]
    convert("site", *MIRROR, "--hidden")
    assert set(contents("dist")) == NEEDED | HIDDEN | {"config", "keys/credentials"}


def test_what_is_named_is_mirrored(convert):
    write(".site/.env", ".site/a/one", ".site/b/two", "outside")
    symlink("../b/two", ".site/a/link")
    symlink("../outside", ".site/notes")
    done = convert(*Path(".site").iterdir(), *MIRROR)
    assert (done.errors, set(contents("dist"))) == ([], {".env", "a/one", "a/link", "b/two", "notes"})


@pytest.mark.parametrize("root", ["site", "alias"])
@pytest.mark.parametrize("pattern", ["raw", "site/raw", "./site/raw", "./{}/raw", "raw/*.png", "a.png"])
def test_no_link_gets_past_exclude(convert, root, pattern):
    before = small("site/raw/a.png").read_bytes()
    write("site/index.html")
    for name, target in {"alias": "site", "site/file.png": "raw/a.png", "site/folder": "raw"}.items():
        symlink(target, name)
    exclude = ["--exclude", pattern.format(root)]
    assert (convert(root, *MIRROR, *exclude).errors, set(contents("dist"))) == ([], {"index.html"})
    for argument in (root, f"{root}/file.png", f"{root}/folder/a.png"):
        assert convert(argument, "--in-place", "--force", "-k", 2, *exclude).status == 0
    assert Path("site/raw/a.png").read_bytes() == before


def test_a_link_is_not_excluded_by_a_folder_above_what_was_named(convert):
    write("vendor/site/a")
    symlink("a", "vendor/site/b")
    convert("vendor/site", *MIRROR, "--exclude", "vendor")
    assert set(contents("dist")) == {"a", "b"}


@pytest.mark.parametrize("words", [["convert", "-n"], ["convert", "-n", "--animate"], ["palette"]])
def test_an_excluded_path_that_matches_nothing_gets_a_warning(command, words):
    small("in/a.png"), small("in/b.png")
    patterns = ["./raw", "in/rwa", "in/b.png", "./in/b.png", "vendor", "*.jpg", "**/node_modules"]
    done = command(*words, "in", *(f"--exclude={pattern}" for pattern in patterns))
    assert done.status == 0
    assert done.errors == [f"quantize: --exclude {pattern} matches nothing" for pattern in patterns[:2]]


@pytest.mark.parametrize(
    "line",
    [
        "convert in -o out -k 2 --masks out",
        "convert in -o out --keep-format",
        "palette in -o out -k 2 --masks out",
        "report in -o out -k 2",
    ],
)
def test_a_link_in_an_output_folder_is_replaced_and_not_what_it_points_to(command, line):
    small("in/a.png"), write("unrelated")
    command(*line.split())
    right = contents("out")
    for number, name in enumerate(right):
        os.remove(f"out/{name}")
        symlink("../nothing" if number % 2 else "../unrelated", f"out/{name}")
    refused = command(*line.split())
    assert (refused.status, "is a link" in refused.errors[0]) == (1, True)
    assert command(*line.split(), "--force").status == 0
    assert (contents("out").keys(), Path("unrelated").read_text()) == (right.keys(), "text")
    assert not os.path.exists("nothing") and not any(path.is_symlink() for path in Path("out").iterdir())


@pytest.mark.parametrize("way", ["--force", "--update", "--check"])
@pytest.mark.parametrize("line", ["-o out", "-o out --keep-format", "-o other -k 2 --masks out"])
def test_nothing_is_written_through_a_linked_folder(convert, line, way):
    small("in/img/deep/a.png"), write("unrelated/deep/a.png", "out/index.html")
    symlink("../unrelated", "out/img")
    done = convert("in", *line.split(), way)
    assert (done.status, contents("unrelated")) == (1, {"deep/a.png": b"text"})
    assert "out/img is a link" in done.errors[0]


@pytest.mark.parametrize(("name", "suffix"), [("convert", "png"), ("palette", "hex")])
def test_a_link_that_is_named_as_the_output_is_followed(command, name, suffix):
    small("in/a.png"), write(f"real/b.{suffix}")
    symlink("real", "folder")
    symlink(f"real/b.{suffix}", f"file.{suffix}")
    for output in ("folder", f"file.{suffix}"):
        assert command(name, "in", "-o", output, "--force").status == 0
    assert os.path.islink(f"file.{suffix}")
    assert len(contents("real")) == 2 and b"text" not in contents("real").values()


def test_the_stand_in_for_pngquant_follows_only_a_link_that_is_named():
    small("a.png"), write("unrelated")
    symlink("unrelated", "a-fs8.png")
    symlink("a.png", "b.png")
    assert pngquant.run(["--force", "a.png"]) == pngquant.run(["--force", "--ext", ".png", "b.png"]) == 0
    assert (Path("unrelated").read_text(), os.path.islink("a-fs8.png")) == ("text", False)
    assert os.path.islink("b.png")
