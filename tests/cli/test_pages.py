"""`--document` on many pages: their order, their names, and the PDF that binds them."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from written_pages import BLACK, BLUE, GREEN, RED, Sheet, captured


def page(width=150, pens=(BLACK,)):
    sheet = Sheet(width, 170, 30)
    for row, pen in enumerate(pens):
        sheet.write((15, 10 + 38 * row), "ink 2.5", pen)
    return captured(sheet.image).copy()


def scan(name, *widths, **saving):
    Path(name).parent.mkdir(exist_ok=True)
    first, *others = map(page, widths or [150])
    first.save(name, **saving, **{"save_all": True, "append_images": others} if others else {})


def widths_in(name):
    return list(map(int, re.findall(rb"/Width (\d+)", Path(name).read_bytes())))


@pytest.fixture
def document(convert):
    return lambda *arguments: convert(*arguments, "--document", "-j", 1)


def test_pages_are_bound_in_natural_order_at_their_true_size(document, program):
    scan("in/p10.png", 153, dpi=(300, 100))
    scan("in/p2.tif", 151, 152, dpi=(200, 200))
    scan("in/p1.png", 150)
    assert document("in", "-o", "all.pdf", "--metadata", "none").status == 0
    info = subprocess.run([program("pdfinfo"), "-l", "9", "all.pdf"], capture_output=True, text=True)
    sizes = np.float64(re.findall(r"size: +([\d.]+) x ([\d.]+) pts", info.stdout))
    a4 = 297 / 25.4
    inches = [(a4 * 150 / 170, a4), (151 / 200, 0.85), (152 / 200, 0.85), (153 / 300, 1.7)]
    assert sizes / 72 == pytest.approx(np.array(inches), abs=0.001) and not info.stderr


def test_named_files_keep_their_order_but_for_a_series(document):
    for width, name in enumerate(["title", "p2", "p10", "appendix"], 150):
        scan(f"{name}.png", width)
    document("title.png", "p10.png", "p2.png", "appendix.png", "-o", "all.pdf")
    assert widths_in("all.pdf") == [150, 151, 152, 153]


def test_the_pdf_shows_the_pixels_of_the_png_files(document, program):
    os.mkdir("in")
    for number, pens in enumerate([(), (BLACK,), (BLACK, RED), (BLACK, RED, BLUE, GREEN)]):
        page(151, pens).save(f"in/{number}.png")
    document("in", "-o", "all.pdf")
    document("in", "-o", "out")
    subprocess.run([program("pdfimages"), "-png", "all.pdf", "shown"], check=True)
    for number in (2, 3):  # of one or two colours, pdfimages writes only the indices
        with Image.open(f"shown-00{number}.png") as shown, Image.open(f"out/{number}.png") as ours:
            assert np.array_equal(shown.convert("RGB"), ours.convert("RGB"))


def test_the_pdf_says_nothing_of_its_sources(document):
    exif = Image.Exif()
    exif[315] = "Ann Author"
    scan("secret.jpg", exif=exif, dpi=(4, 4))
    document("secret.jpg", "-o", "a.pdf")
    data = Path("a.pdf").read_bytes()
    assert not re.search(rb"Ann|secret|/Info|Date|/ID", data)
    assert b" 841.89]" in data  # and a camera's resolution is not believed


def test_a_pdf_is_written_like_any_other_output(document):
    scan("in/a.png")
    scan("in/b.tif", 151, 152)

    def run(*flags):
        done = document("in", "-o", "out/all.pdf", "--json", *flags)
        return done.status, {row["status"] for row in done.rows}

    assert (run("--dry-run"), run("--check")) == ((0, {"written"}), (1, {"written"}))
    assert not os.path.exists("out")
    assert [run("--update"), run(), run("--check")] == [(0, {"written"}), (0, {"skipped"}), (0, {"skipped"})]
    assert "colors" not in document("in", "-o", "out/all.pdf", "--json", "--update").rows[0]
    scan("in/a.png", 160)
    assert [run(), run("--skip-existing")] == [(1, {"failed"}), (0, {"skipped"})]
    assert widths_in("out/all.pdf") == [150, 151, 152]
    assert run("--update") == (0, {"written"}) and widths_in("out/all.pdf") == [160, 151, 152]


@pytest.mark.parametrize("kept", [0.3, 0.5, 0.9])
def test_no_pdf_lacks_a_page(document, kept):
    scan("in/a.png")
    scan("in/b.tif", 151, 152)
    data = Path("in/b.tif").read_bytes()
    Path("in/b.tif").write_bytes(data[: int(kept * len(data))])
    done = document("in", "-o", "all.pdf")
    assert done.status == 1 and not os.path.exists("all.pdf")
    assert "in/b.tif" in done.errors[0] and "would lack a page" in done.errors[-1]


@pytest.mark.parametrize(
    ("output", "name"),
    [(["-o", "out"], "out/a-{}.png"), (["-o", "x.png"], "x-{}.png"), ([], "a-{}-quantized.png")],
)
def test_each_page_of_a_tiff_gets_a_numbered_file(document, output, name):
    scan("a.tif", 150, 151)
    rows = document("a.tif", *output, "--json", "--update").rows
    assert [(row["output"], row["width"]) for row in rows] == [(name.format(n), 149 + n) for n in (1, 2)]
    assert "page 2 of 2" in rows[1]["notes"]
    scan("a.tif", 150, 152)
    rows = document("a.tif", *output, "--json", "--update").rows
    assert [row["status"] for row in rows] == ["skipped", "written"]


def test_only_force_replaces_an_original_and_only_once(document):
    scan("a.png")
    original = Path("a.png").read_bytes()
    assert [document("a.png", *flags).status for flags in (["--in-place"], ["-o", "a.png"])] == [2, 1]
    assert Path("a.png").read_bytes() == original
    document("a.png", "--in-place", "--force")
    first = Path("a.png").read_bytes()
    assert document("a.png", "--in-place", "--force", "--json").statuses == {"a.png": "kept"}
    assert Path("a.png").read_bytes() == first != original


@pytest.mark.parametrize(
    "flags",
    [
        "--animate",
        "--keep-format -o out",
        "-o a.pdf --format gif",
        "-o a.pdf --masks masks",
        "-o -",
    ],
)
def test_what_cannot_be_done_is_refused(document, flags):
    scan("a.tif", 150, 151)
    assert document("a.tif", *flags.split()).status == 2 and os.listdir() == ["a.tif"]
