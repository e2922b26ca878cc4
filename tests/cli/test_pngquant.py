"""`quantize-pngquant`. The names and statuses are those that pngquant 3.0.3 was seen to give."""

import io
import os
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import quantize
from command_line import Run
from folders import contents, photo
from image_files import chunks_of, exif_of, with_chunks
from quantize.cli.pngquant import parse_quality, run
from quantize.metrics.scorer import Scorer
from read_back import frames_and_durations


@pytest.fixture
def pngquant(tmp_path, monkeypatch, capfdbinary):
    """Runs a command line in a folder that holds `a.png`, which is also standard input."""
    monkeypatch.chdir(tmp_path)
    photo("a.png", dpi=(300, 300), exif=exif_of({0x8825: {18: "SECRET"}}))

    def invoke(line):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("a.png").read_bytes())))
        return Run(run(shlex.split(line)), *capfdbinary.readouterr())

    return invoke


def pixels(file):
    return np.array(Image.open(file).convert("RGBA"))


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("a.png", "a-fs8.png"),
        ("--floyd a.png", "a-fs8.png"),
        ("--floyd=0.5 -q -s3 a.png", "a-fs8.png"),
        ("--floyd=0 a.png", "a-or8.png"),
        ("--nofs a.png", "a-or8.png"),
        ("--speed 11 a.png", "a-or8.png"),
        ("--ext=.small.png -Q -80 a.png", "a.small.png"),
        ("16 --output b.gif -- a.png", "b.gif"),
        ("-o b.png -", "b.png"),
    ],
)
def test_the_name_of_the_output(pngquant, line, output):
    assert pngquant(line) == Run(0, b"", b"")
    assert set(contents()) == {"a.png", output}
    with Image.open(output) as image:
        assert (image.format, image.mode) == ("PNG", "P")


def test_only_a_png_suffix_is_taken_off(pngquant):
    for name in ("B.PNG", "-c", "d.dat"):
        photo(name, format="PNG", size=(8, 8))
    assert pngquant("-- B.PNG -c d.dat").status == 0
    assert {"B-fs8.png", "-c-fs8.png", "d.dat-fs8.png"} < set(contents())


@pytest.mark.parametrize("line", ["16 -", "16", "16 -o - a.png", "-v 16 -- -"])
def test_a_pipe_carries_only_the_image(pngquant, line):
    assert pngquant(line).stdout == quantize.convert("a.png", colors=16).data
    assert os.listdir() == ["a.png"]


@pytest.mark.parametrize(
    ("line", "keywords"),
    [
        ("256", {}),
        ("--colors 8", {"colors": 8}),
        ("--colors=0 --iebug --transbug", {}),
        ("--speed 1", {"effort": "best"}),
        ("--speed 10", {"effort": "fast"}),
        ("--nofs 8", {"dither": "none", "colors": 8}),
        ("--floyd=0.3 8", {"dither_strength": 0.3, "colors": 8}),
        ("--posterize 3", {"bits": 555}),
        ("--strip", {"metadata": "none"}),
        ("--quality 10-80", {"quality": 76}),
    ],
)
def test_options_are_translated(pngquant, line, keywords):
    assert pngquant(f"{line} -").stdout == quantize.convert("a.png", **keywords).data


@pytest.mark.parametrize(
    ("text", "bounds"),
    [("65-80", (65, 80)), ("80", (72, 80)), ("55", (49, 55)), ("-80", (0, 80)), ("65-", (65, 100))],
)
def test_the_forms_of_quality(text, bounds):
    assert parse_quality(text) == bounds


@pytest.mark.parametrize("options", ["", "-Q 0-80", "--nofs 8"])
def test_posterizing_leaves_the_levels_that_pngquant_does(pngquant, options):
    assert pngquant(f"--posterize 4 -o b.png {options} a.png").status == 0
    assert set(Image.open("b.png").getpalette()) <= set(range(0, 256, 17))


@pytest.mark.parametrize(("colors", "count"), [(2, 1), (16, 1), (200, 1), (16, 3)])
def test_transbug_moves_the_clear_entry_to_the_end(pngquant, colors, count):
    sprite = pixels("a.png")[:21, :37]
    sprite[:5, :, 3], sprite[5:8, :, 3] = 0, 128
    first, *rest = (Image.fromarray(np.roll(sprite, 3 * n, 1)) for n in range(count))
    first.save("a.png", save_all=True, append_images=rest, duration=100, dpi=(300, 300))
    usual, moved = (pngquant(f"{option} {colors} -").stdout for option in ("", "--transbug"))
    assert np.array_equal(frames_and_durations(moved)[0], frames_and_durations(usual)[0])
    image = Image.open(io.BytesIO(moved))
    assert (image.getpixel((0, 0)), round(image.info["dpi"][0])) == (len(image.getpalette()) // 3 - 1, 300)


def test_a_maximum_that_is_out_of_reach_is_no_failure(pngquant):
    assert pngquant("-Q 50-99 32 a.png").status == 0
    assert 60 <= Scorer([pixels("a.png")]).score([pixels("a-fs8.png")]) < 97


def test_a_graphic_is_held_to_its_own_scale(pngquant, samples):
    Image.open(samples / "chart.png").reduce(3).save("a.png")
    assert pngquant("-Q 0-80 -").stdout == quantize.convert("a.png", quality=87).data


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("-Q 90-100 2 a.png", 99),
        ("-Q 90-95 2 a.png", 99),
        ("--skip-if-larger tiny.png", 98),
        ("-o tiny.png a.png", 15),
        ("-o nowhere/b.png a.png", 16),
        ("missing.png", 2),
        ("jpeg.png", 25),
        ("cut.png", 25),
        ("missing.png jpeg.png", 25),
        ("jpeg.png missing.png", 2),
        *((f"{bad} a.png", 4) for bad in ("1", "257", "-Q 80-60", "-Q 101", "-Q x", "-s 0", "-s 12")),
        *((f"{bad} a.png", 4) for bad in ("--posterize 5", "--floyd=2", "-o b.png tiny.png", "-o b --ext c")),
        ("--colors 1 a.png", 4),
        ("--colors 8 16", 2),
        ("--unknown a.png", 1),
        ("--force", 1),
    ],
)
def test_exit_statuses(pngquant, line, status):
    Image.new("L", (4, 4)).save("tiny.png")
    photo("jpeg.png", format="JPEG")
    Path("cut.png").write_bytes(Path("a.png").read_bytes()[:500])
    before, done = contents(), pngquant(line)
    assert (done.status, done.stdout, contents()) == (status, b"", before)
    assert bool(done.errors) == (status < 98)


def test_a_failure_does_not_stop_the_others(pngquant):
    assert pngquant("missing.png a.png").status == 2
    assert [pngquant(line).status for line in ("a.png", "-f a.png")] == [15, 0]


def test_a_pipe_gets_the_original_of_what_is_skipped(pngquant):
    done = pngquant("-Q 100- -")
    assert done.status == 99
    assert np.array_equal(pixels(io.BytesIO(done.stdout)), pixels("a.png"))
    assert b"SECRET" not in done.stdout


@pytest.mark.parametrize("options", ["", "-Q 50-90", "-f --ext .png"])
@pytest.mark.parametrize("kind", ["grey", "deep", "smooth", "animated"])
def test_the_output_is_indexed_even_where_the_original_is_better(pngquant, kind, options):
    ramp = np.arange(32, dtype=np.uint8) * 8
    smooth = np.dstack([*np.meshgrid(ramp, ramp), np.zeros((32, 32), np.uint8)])
    frames = {
        "grey": [smooth[..., 0]],
        "deep": [smooth[..., 0] * np.uint16(257)],
        "smooth": [smooth],
        "animated": [smooth[:16, :16], smooth[16:, 16:]],
    }
    first, *rest = map(Image.fromarray, frames[kind])
    first.save("a.png", append_images=rest)
    assert pngquant(f"{options} a.png").status == 0
    assert Image.open(min(contents())).mode == "P"


def test_a_file_that_is_replaced_keeps_its_document(pngquant):
    Path("a.png").write_bytes(with_chunks(Path("a.png").read_bytes(), diagram := (b"tEXt", b"mxfile\0<xml>")))
    assert pngquant("--force --ext .png a.png").status == 0
    assert diagram in chunks_of(data := Path("a.png").read_bytes())
    assert b"SECRET" not in data


def test_the_version_is_one_that_callers_accept(pngquant):
    assert re.fullmatch(rf"3\.0\.3 \(quantize {quantize.__version__}\)", pngquant("-V").lines[0])
