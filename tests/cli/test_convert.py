"""What `convert` is told, and what it says."""

import os
import re
from pathlib import Path

import pytest
from PIL import Image

import quantize
from folders import contents, photo
from quantize.batch import jobs
from systems import WINDOWS, no_such_file, posix_name


def test_json_agrees_with_the_files(convert):
    photo("a.png")
    [row] = convert("a.png", "-o", "out", "-k", 16, "--json").rows
    keys = "input output status width height frames colors palette input_bytes output_bytes ratio raw_ratio"
    assert list(row) == [*keys.split(), "wcss", "psnr", "ssimulacra2", "is_estimate"]
    before, after = os.path.getsize("a.png"), os.path.getsize("out/a.png")
    assert (row["input_bytes"], row["output_bytes"], row["ratio"]) == (before, after, before / after)
    assert (row["width"], row["height"], row["frames"], row["raw_ratio"]) == (64, 48, 1, 64 * 48 * 3 / after)
    assert "".join(row["palette"]).replace("#", "") == bytes(Image.open("out/a.png").getpalette()).hex()


@pytest.mark.parametrize(
    ("arguments", "keywords"),
    [
        ("-k 9 --plain --metric manhattan", {"colors": 9, "plain": True, "metric": "manhattan"}),
        ("-k auto --select silhouette", {"colors": "auto", "select": "silhouette"}),
        ("--space lab --lossy 0 --effort fast", {"space": "lab", "lossy": 0, "effort": "fast"}),
        (
            "-k 4 --dither bayer --dither-strength 0.5",
            {"colors": 4, "dither": "bayer", "dither_strength": 0.5},
        ),
        ("-k 4 --lock red --lock #00f", {"colors": 4, "lock": ["red", "#00f"]}),
        ("--palette #000,#fff", {"palette": "#000,#fff"}),
        ("-k 8 --sample 200 --seed 3", {"colors": 8, "sample": 200, "seed": 3}),
        ("--background white --metadata none", {"background": "white", "metadata": "none"}),
        ("--max-size 1.5kB", {"max_size": 1500}),
        ("--quality 60", {"quality": 60}),
    ],
)
def test_options_give_what_the_library_gives(convert, arguments, keywords):
    image = Image.open(photo("a.png")).convert("RGBA")
    image.paste((0, 0, 0, 0), (0, 0, 4, 4))
    image.save("a.png", dpi=(300, 300))
    [row] = convert("a.png", "-o", "b.png", "--json", *arguments.split()).rows
    assert Path("b.png").read_bytes() == quantize.convert("a.png", **keywords).data
    assert Path("b.png").read_bytes() != quantize.convert("a.png").data
    assert row["ssimulacra2"] == quantize.convert("a.png", **keywords).ssimulacra2


def test_a_person_sees_a_line_a_file_and_a_total(convert):
    photo("in/a.png")
    photo("in/b.jpg", quality=50)
    first, second, total = convert("in", "-o", "out", "--lossy", 0).lines
    assert re.fullmatch(
        r"in/a.png -> out/a.png  256 colours  .* kB -> .* kB  ratio [\d.]+  WCSS [\d,]+  score [\d.]+", first
    )
    assert "ratio 0." in second
    assert second.count("larger than") == 1
    assert total.startswith("Total: 2 written  ")


def test_quiet_prints_only_errors(convert):
    run = convert(photo("a.png"), "missing.png", "--quiet")
    assert (run.status, run.lines, run.errors) == (
        1,
        [],
        [f"quantize: missing.png: {no_such_file()}"],
    )


def test_each_bad_file_gets_one_line_and_the_rest_are_done(convert):
    whole = photo("in/good.png").read_bytes()
    photo("in/big.png", size=(100, 100))
    Path("in/cut.png").write_bytes(whole[:2000])
    Path("in/empty.png").touch()
    if not WINDOWS:
        os.symlink("gone", "in/dangling.png")
        os.symlink("self.png", "in/self.png")
        os.mkfifo("in/pipe.png")
    run = convert("in", "-o", "out", "--max-pixels", 5000, "--json")
    failed = [row for row in run.rows if row["status"] == "failed"]
    assert (run.status, len(failed), os.listdir("out")) == (1, 3 if WINDOWS else 6, ["good.png"])
    assert run.errors == [f"quantize: {row['input']}: {row['reason']}" for row in failed]


def test_running_out_of_memory_fails_one_file(convert, monkeypatch):
    real = jobs.prepare
    monkeypatch.setattr(
        jobs, "prepare", lambda name, *rest: bytes(1 << 60) if name == "a.png" else real(name, *rest)
    )
    run = convert(photo("a.png"), photo("b.png"), "--json")
    assert run.statuses == {"a.png": "failed", "b.png": "written"}
    assert run.errors == ["quantize: a.png: not enough memory"]


def test_an_output_without_its_option_gets_a_hint(convert):
    run = convert(photo("a.png"), "b.png")
    assert (run.status, run.errors[0]) == (1, "quantize: if b.png is meant as the output, put -o before it")
    assert convert("a.png", photo("b.png")).errors == []


def test_a_mistyped_command_is_told_the_right_ones(command):
    run = command("covert", photo("a.png"))
    assert run.status == 2 and run.errors[0].endswith("there are convert, palette, report")


def test_a_folder_without_images_is_an_error(convert):
    run = convert(".")
    assert (run.status, run.errors) == (1, ["quantize: no images in .; a video is read only if you name it"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "INPUT"),
        ("a.png --colours 4", "--colors"),
        ("a.png -k 257", "--colors must be a whole number from 1 to 256"),
        ("a.png -k many", "neither a whole number nor auto"),
        ("a.png --dither-strength nan", "--dither-strength must be"),
        ("a.png -j 0", "--jobs must be"),
        ("a.png --space hsv", "'oklab'"),
        ("a.png --max-size big", "is not a size"),
        ("a.png --lock nocolour", "nocolour"),
        ("a.png --palette nope", "or palette name"),
        ("a.png --quality 80 --max-size 1kB", "--quality or --max-size"),
        ("a.png --palette #000,#fff --shared-palette", "not both"),
        ("a.png --palette #000,#fff --lock red", "--lock must be transparent"),
        ("a.png --in-place -o out", "not both"),
        ("a.png --force --skip-existing", "cannot go with"),
        ("a.png -o out.jpg", "cannot write .jpg"),
        ("a.png -o out.png --format gif", "disagrees"),
        ("a.png b.png -o out.png", "takes one input"),
        ("a.png b.png -o -", "takes one input"),
        ("a.png -o notes", "is not a folder"),
    ],
)
def test_wrong_usage_is_one_line_and_writes_nothing(convert, arguments, message):
    photo("a.png")
    photo("b.png")
    Path("notes").touch()
    run = convert(*arguments.split())
    assert (run.status, run.lines, len(run.errors)) == (2, [], 1)
    assert message in run.errors[0]
    assert sorted(os.listdir()) == ["a.png", "b.png", "notes"]


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        posix_name("\x1b[2J\n.png", r"\x1b[2J\n.png"),
        ("\u202egnp.png", r"\u202egnp.png"),
        posix_name("caf\udce9.png", r"caf\xe9.png"),
        ("café 猫.png", "café 猫.png"),
    ],
)
def test_names_are_text_on_the_terminal_and_exact_in_json(convert, name, shown):
    photo(f"in/{name}")
    assert convert("in", "-o", "out").lines[0].startswith(f"in/{shown} -> out/{shown}  ")
    run = convert("in", "-o", "out", "-k", 2, "--json")
    assert run.errors == [
        f"quantize: in/{shown}: out/{shown} exists with other contents; --force replaces it"
    ]
    assert run.statuses == {f"in/{name}": "failed"}


@pytest.mark.parametrize("arguments", [[], ["--shared-palette"]])
def test_bytes_and_order_do_not_depend_on_jobs(convert, arguments):
    names = [photo(f"{seed}.png", seed, size=(side, side)) for seed, side in enumerate([400, 20, 90, 30])][
        ::-1
    ]
    for count in (1, 3, 8):
        run = convert(*names, *arguments, "-o", count, "-j", count, "--json")
        assert list(run.statuses) == list(map(str, names))
    assert contents("1") == contents("3") == contents("8")


def test_a_shared_palette_is_one_table_that_serves_every_input(convert):
    os.mkdir("in")
    colours = {"a": (200, 0, 0), "b": (0, 0, 200), "c": (0, 150, 0)}
    for name, colour in colours.items():
        Image.new("RGB", (8, 8), colour).save(f"in/{name}.png")
    Path("in/broken.png").write_text("no image")
    run = convert("in", "-o", "out", "--shared-palette", "-k", 4)
    assert (run.status, len(run.errors)) == (1, 1)
    images = {name: Image.open(f"out/{name}.png") for name in colours}
    assert len({tuple(image.getpalette()) for image in images.values()}) == 1
    assert {name: image.convert("RGB").getpixel((0, 0)) for name, image in images.items()} == colours


def test_a_resumed_run_arrives_at_the_same_shared_palette(convert):
    for seed in range(3):
        photo(f"in/{seed}.png", seed)
    command = ["in", "-o", "out", "--shared-palette", "-k", 16, "--skip-existing"]
    convert(*command)
    whole = contents("out")
    os.remove("out/1.png")
    convert(*command)
    assert contents("out") == whole
