"""Where results go, and what is never touched."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from folders import contents, photo
from quantize.batch import jobs
from systems import TELLS_CASE, symlink, two_cases


def test_the_default_output_is_beside_the_input(convert):
    photo("in/a.jpg")
    assert convert("in/a.jpg", "--json").outputs == {"in/a.jpg": "in/a-quantized.png"}
    assert Image.open("in/a-quantized.png").mode == "P"


def test_a_folder_is_mirrored_in_name_order(convert):
    for name in ("in/z.png", "in/sub/deep/B.JPG", "in/a.bmp"):
        photo(name)
    Path("in/notes.txt").touch()
    Path("in/._z.png").touch()
    run = convert("in", "-o", "out", "--json")
    assert [row["output"] for row in run.rows] == ["out/a.png", "out/z.png", "out/sub/deep/B.png"]
    assert set(contents("out")) == {"a.png", "z.png", "sub/deep/B.png"}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["-o", "out"], {"a.jpg": "out/a.jpg.png", "a.png": "out/a.png"}),
        ([], {"a.jpg": "a.jpg-quantized.png", "./a.png": "./a-quantized.png"}),
        (["-o", "out"], {"x/a.png": "out/x-a.png", "y/a.png": "out/y-a.png"}),
        ([], {"x/a.png": "x/a-quantized.png", "y/a.png": "y/a-quantized.png"}),
        (["-o", "o"], {"x/a.jpg": "o/x-a.jpg.png", "x/a.png": "o/a.png", "x/a.jpg.png": "o/a.jpg.png"}),
        two_cases(["-o", "out"], {"A.png": "out/A.png", "a.png": "out/a-2.png"}),
    ],
)
def test_two_inputs_never_share_an_output(convert, arguments, expected):
    for seed, name in enumerate(expected):
        photo(name, seed)
    outputs = convert(*expected, *arguments, "--force", "--json").outputs
    assert outputs == expected
    assert len({Path(path).read_bytes() for path in outputs.values()}) == len(expected)


def test_same_paths_in_two_folders_are_told_apart_by_those_folders(convert):
    photo("x/img/a.png")
    photo("y/img/a.png")
    assert convert("x", "y/", "-o", "out").status == 0
    assert set(contents("out")) == {"img/x-a.png", "img/y-a.png"}


def test_an_output_does_not_take_the_name_of_a_mirrored_folder(convert):
    photo("in/a.jpg")
    photo("in/a.png/b.png")
    assert convert("in", "-o", "out").status == 0
    assert set(contents("out")) == {"a.jpg.png", "a.png/b.png"}


@pytest.mark.parametrize(
    "arguments",
    [
        ["in/a.png", "-o", "in/a.png"],
        ["in", "-o", "in"],
        ["in/a.png", "-o", "link.png"],
        ["in/a.png", "-o", "hard.png"],
        ["in/a.png", "-o", "alias"],
        ["in/a.png", "in/a-quantized.png"],
        ["in/a.png", "--palette", "inks.png", "-o", "inks.png"],
    ],
)
def test_force_never_replaces_an_input(convert, arguments):
    photo("in/a.png")
    photo("in/a-quantized.png", 1)
    photo("inks.png", size=(2, 2))
    os.link("in/a.png", "hard.png")
    if arguments[-1] in ("link.png", "alias"):
        symlink("in/a.png", "link.png")
        symlink("in", "alias")
    before = contents()
    run = convert(*arguments, "--force")
    assert run.status == 1
    assert "is an input" in run.errors[0]
    assert contents() == before


def test_an_existing_output_is_skipped_failed_or_forced(convert):
    photo("a.png")
    command = ["a.png", "-o", "b.png", "--json"]
    convert(*command)
    first = contents()
    assert convert(*command).statuses == {"a.png": "skipped"}
    refused = convert(*command, "-k", 4)
    assert (refused.status, contents()) == (1, first)
    assert "--force" in refused.rows[0]["reason"]
    assert convert(*command, "-k", 4, "--force").statuses == {"a.png": "written"}
    assert len(Image.open("b.png").getcolors()) == 4


def test_skip_existing_decodes_only_what_is_missing(convert, monkeypatch):
    photo("in/a.png")
    convert("in", "-o", "out")
    photo("in/b.png")
    decoded, real = [], jobs.prepare
    monkeypatch.setattr(jobs, "prepare", lambda source, *rest: decoded.append(source) or real(source, *rest))
    run = convert("in", "-o", "out", "--skip-existing", "-k", 4, "--json")
    assert run.statuses == {"in/a.png": "skipped", "in/b.png": "written"}
    assert decoded == [os.path.join("in", "b.png")]


@pytest.mark.parametrize("arguments", [["in"], ["in", "-o", "in/out"], ["in", "-o", "./in/../in/out/"]])
def test_earlier_outputs_are_not_inputs(convert, arguments):
    for name in ("in/a.png", "in/a.jpg", "in/A.png", "in/sub/b.png"):
        photo(name)
    convert(*arguments)
    first = contents()
    assert len(first) == (8 if TELLS_CASE else 6)
    assert set(convert(*arguments, "--json").statuses.values()) == {"skipped"}
    assert contents() == first


def test_a_wildcard_that_picks_up_earlier_outputs_makes_no_more(convert):
    photo("a.png")
    convert("a.png")
    run = convert("a-quantized.png", "a.png", "--json")
    assert (run.status, set(run.statuses.values())) == (0, {"skipped"})
    assert convert("a-quantized.png").status == 0
    assert set(contents()) == {"a.png", "a-quantized.png", "a-quantized-quantized.png"}


def test_a_file_named_twice_is_done_once(convert):
    photo("in/a.png")
    symlink("in/a.png", "link.png")
    run = convert("link.png", "in/a.png", "./in/a.png", "in", "in/", "-o", "out", "--json")
    assert [(row["input"], row["status"]) for row in run.rows] == [
        ("link.png", "skipped"),
        ("in/a.png", "written"),
    ]


def test_a_mirror_has_every_name_and_follows_no_folder_link(convert):
    photo("in/a.png")
    photo("elsewhere/b.png")
    symlink("a.png", "in/soft.png")
    os.link("in/a.png", "in/hard.png")
    symlink(".", "in/loop")
    symlink("..", "in/up")
    run = convert("in", "-o", "out")
    assert set(contents("out")) == {"a.png", "soft.png", "hard.png"}
    assert run.status == 0
    assert run.errors == [
        "quantize: left out in/up (a link that leads outside is followed only when you name it)"
    ]


@pytest.mark.parametrize(
    ("name", "content", "output"),
    [("a.png", "WEBP", "a.webp"), ("a.gif", "JPEG", "a.png"), ("a.jpg", "GIF", "a.gif")],
)
def test_contents_and_not_the_name_choose_the_format(convert, name, content, output):
    photo(name, format=content)
    convert(name, "-o", "out")
    assert os.listdir("out") == [output]
    assert output.endswith(Image.open(f"out/{output}").format.lower())


@pytest.mark.parametrize(
    ("arguments", "output"), [(["-o", "new/b.GIF"], "new/b.GIF"), (["--format", "webp"], "a-quantized.webp")]
)
def test_a_suffix_or_an_option_chooses_the_format(convert, arguments, output):
    convert(photo("a.png"), *arguments)
    assert output.upper().endswith(Image.open(output).format)


def test_a_kept_original_is_still_written_without_its_location(convert):
    exif = Image.Exif()
    exif.get_ifd(0x8825)[2] = (48.0, 51.0, 24.0)
    photo("a.webp", size=(128, 128), quality=20, exif=exif)
    run = convert("a.webp", "-o", "out", "--json")
    assert (run.status, run.statuses) == (0, {"a.webp": "kept"})
    original, kept = Image.open("a.webp"), Image.open("out/a.webp")
    assert np.array_equal(original, kept)
    assert original.getexif().get_ifd(0x8825)
    assert not kept.getexif().get_ifd(0x8825)
    assert run.rows[0]["output_bytes"] == os.path.getsize("out/a.webp")


@pytest.mark.parametrize("arguments", [["-o", "out/deep"], ["--in-place"], []])
def test_a_dry_run_measures_the_same_and_touches_nothing(convert, arguments):
    photo("in/a.png")
    Path("in/.quantize-0123456789abcdef.tmp").touch()
    before = contents()
    [dry] = convert("in", *arguments, "--dry-run", "--json").rows
    assert (contents(), os.listdir()) == (before, ["in"])
    assert dry.pop("dry_run")
    assert convert("in", *arguments, "--json").rows == [dry]


def test_in_place_replaces_only_what_it_can_make_smaller(convert):
    photo("in/a.png").chmod(0o640)
    mode = os.stat("in/a.png").st_mode
    photo("in/b.jpg")
    photo("in/jpeg.png", format="JPEG")
    photo("in/lossy.webp", size=(128, 128), quality=20)
    photo("in/png.jpg", format="PNG")
    before = contents("in")
    run = convert("in", "--in-place", "--json")
    assert list(run.statuses.values()) == ["written", "skipped", "skipped", "kept", "written"]
    after = contents("in")
    assert {name for name in after if after[name] != before[name]} == {"a.png", "png.jpg"}
    assert len(after["a.png"]) < len(before["a.png"])
    assert os.stat("in/a.png").st_mode == mode


def test_in_place_never_grows_a_file_whatever_is_asked(convert):
    before = photo("a.webp", size=(128, 128), quality=5).read_bytes()
    [row] = convert("a.webp", "--in-place", "--palette", "web-safe", "--json").rows
    assert (row["status"], row["output_bytes"], row["ratio"]) == ("kept", len(before), 1)
    assert Path("a.webp").read_bytes() == before


def test_in_place_writes_through_links(convert):
    photo("in/a.png")
    shutil.copy("in/a.png", "outside.png")
    os.link("in/a.png", "in/hard.png")
    symlink("a.png", "in/0.png")
    symlink("../outside.png", "in/soft.png")
    run = convert("in", "in/soft.png", "--in-place", "--json")
    assert list(run.statuses.values()) == ["skipped", *["written"] * 3]
    assert os.path.islink("in/soft.png")
    assert os.path.islink("in/0.png")
    assert len(set(contents().values())) == 1
    assert Image.open("outside.png").mode == "P"


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["-k", 16],
        ["-k", "auto"],
        ["--effort", "fast"],
        ["--lossy", 90],
        ["--quality", 50],
        ["--max-size", "3kB"],
    ],
)
def test_a_second_run_in_place_changes_no_byte_and_no_time(convert, arguments):
    for seed in range(3):
        photo(f"in/{seed}.png", seed, size=(160, 120))
    photo("in/a.webp", lossless=True)
    photo("in/b.gif")
    convert("in", "--in-place", *arguments)

    def state():
        return contents("in"), {entry.name: entry.stat().st_mtime_ns for entry in os.scandir("in")}

    first = state()
    assert set(convert("in", "--in-place", *arguments, "--json").statuses.values()) == {"kept"}
    assert state() == first


def test_in_place_trades_quality_a_second_time_only_by_force(convert):
    convert(photo("a.png", size=(160, 120)), "--in-place", "--lossy", 0)
    first = np.array(Image.open("a.png").convert("RGB"))
    assert "--force" in convert("a.png", "--in-place", "--lossy", 90).lines[0]
    assert np.array_equal(Image.open("a.png").convert("RGB"), first)
    convert("a.png", "--in-place", "--lossy", 90, "--force")
    assert not np.array_equal(Image.open("a.png").convert("RGB"), first)


def test_in_place_spares_a_file_that_was_edited_meanwhile(convert, monkeypatch):
    real = jobs.prepare

    def convert_while_editing(name, *rest):
        result = real(name, *rest)
        Path(name).write_bytes(b"edited")
        return result

    monkeypatch.setattr(jobs, "prepare", convert_while_editing)
    assert convert(photo("a.png"), "--in-place").status == 1
    assert contents() == {"a.png": b"edited"}


def test_in_place_follows_a_link_out_of_the_tree_only_if_it_is_named(convert):
    before = photo("in-too/a.png").read_bytes()
    os.mkdir("in")
    symlink("../in-too/a.png", "in/direct.png")
    symlink("direct.png", "in/indirect.png")
    run = convert("in", "--in-place", "--json")
    assert [(row["status"], "outside" in row["reason"]) for row in run.rows] == [("skipped", True)] * 2
    assert (run.status, Path("in-too/a.png").read_bytes()) == (0, before)
    run = convert("in", "in/indirect.png", "--in-place", "--json")
    assert run.statuses == {"in/direct.png": "skipped", "in/indirect.png": "written"}


@pytest.mark.parametrize("mode", [0o444, 0o464])
@pytest.mark.parametrize("dry", [[], ["--dry-run"]])
@pytest.mark.parametrize("arguments", [["b.png", "--in-place"], ["a.png", "-o", "b.png", "--force"]])
def test_a_write_protected_file_is_refused_whoever_asks(convert, arguments, dry, mode):
    photo("a.png")
    photo("b.png", 1).chmod(mode)
    before = contents()
    run = convert(*arguments, *dry)
    assert (run.status, contents()) == (1, before)
    assert "write-protected" in run.errors[0]


@pytest.mark.parametrize(
    ("first", "added", "output"),
    [
        (["in/a.jpg"], "in/a.png", ["-o", "out"]),
        (["in/a.jpg"], "in/a.png", []),
        two_cases(["in/a.png"], "in/a.PNG", ["-o", "out"]),
        two_cases(["in/A.png", "in/a.png"], "in/a-2.png", ["-o", "out"]),
        (["in/a.jpg", "in/a.png"], "in/a.jpg.png", ["-o", "out"]),
    ],
)
@pytest.mark.parametrize("is_named", [False, True])
def test_skip_existing_does_not_trust_another_inputs_output(convert, first, added, output, is_named):
    for seed, name in enumerate(first):
        photo(name, seed)
    convert("in", *output)
    photo(added, 9)
    command = [added if is_named else "in", *output, "--skip-existing", "--json"]
    [row] = (row for row in convert(*command).rows if row["input"] == added)
    assert row["status"] == "failed" and any(name in row["reason"] for name in first)
    os.unlink(row["reason"].split()[0])
    assert convert(*command).statuses[added] == "written"
    assert set(convert(*command).statuses.values()) == {"skipped"}


@pytest.mark.parametrize("output", [["-o", "out"], []])
def test_skip_existing_accepts_a_contested_output_that_is_right(convert, output):
    photo("in/a.png")
    convert("in", *output)
    photo("in/a.jpg", 1)
    run = convert("in", *output, "--skip-existing", "--json")
    assert run.statuses == {"in/a.jpg": "written", "in/a.png": "skipped"}


def test_skip_existing_still_trusts_namesakes_in_other_formats(convert):
    names = photo("a.png"), photo("a.gif")
    convert(*names)
    assert set(convert(*names, "--skip-existing", "-k", 4, "--json").statuses.values()) == {"skipped"}
    assert convert("a.png", "--skip-existing", "-k", 4).status == 0
