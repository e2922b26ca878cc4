import base64
import csv
import html
import json
import os
import re
import shlex
import subprocess
import sys
from functools import partial
from io import BytesIO
from pathlib import Path
from urllib.parse import unquote_to_bytes

import numpy as np
import pytest
from PIL import Image

from command_line import on_terminal
from folders import contents, photo
from quantize.cli.main import run
from quantize.cli.report import parse_ks
from quantize.report import previews
from quantize.report.sweeping import DEFAULT_KS
from systems import WINDOWS, posix_name

FOLDER = Path("quantize-report")


@pytest.fixture
def report(command):
    return partial(command, "report")


def answer(page, which):
    card = re.search(rf'id="{which}">.*?</h2>(.*?)</article>', Path(page).read_text("utf-8"), re.DOTALL)[1]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", card)).split())


def test_files_json_and_csv(report):
    [record] = report(photo("a.png"), "-k", "1-5,32", "--json").rows
    assert set(contents(FOLDER)) == {"index.html", "a.html", "a.elbow.png", "a.csv"}
    assert (record["input"], record["page"]) == ("a.png", "quantize-report/a.html")
    assert set(record["chosen"]) == {"elbow", "silhouette", "gap", "calinski_harabasz"}
    assert Image.open(FOLDER / "a.elbow.png").format == "PNG"
    table = csv.DictReader((FOLDER / "a.csv").read_text("utf-8").splitlines())
    for row, cells in zip(record["rows"], table, strict=True):
        assert len(row["palette"]) == row["colors"] <= row["k"]
        assert cells.pop("palette").split() == row.pop("palette")
        assert cells == {name: "" if value is None else str(value) for name, value in row.items()}


def test_terminal_marks_the_chosen_k(report):
    arguments = photo("a.png"), "-k", "1-6", "--select", "silhouette"
    marked = [line for line in report(*arguments).lines if "< dominant" in line]
    assert [int(line.split()[0]) for line in marked] == [
        report(*arguments, "--json").rows[0]["chosen"]["silhouette"]
    ]


def test_help_names_the_default_ks(report):
    assert tuple(parse_ks(re.search(r"1-16[\d,]+", report("--help").stdout.decode())[0])) == DEFAULT_KS


@pytest.mark.parametrize("ks", ["0", "257", "8-2", "a", "1,,2", "1-999999999999", "auto", ""])
def test_wrong_ks(report, ks):
    outcome = report(photo("a.png"), "-k", ks)
    assert (outcome.status, len(outcome.errors)) == (2, 1)
    assert not FOLDER.exists()


@pytest.mark.parametrize(
    "name",
    ["-it's a & b.png", posix_name('-it\'s $HOME `x` "y".png'), posix_name("line\nbreak\udcff'\\.png")],
)
def test_the_command_writes_the_recommended_file(report, name):
    photo(name)
    options = "--lock", "#ff0000", "--lock", "#00f", "--lossy", "0", "--space", "lab", "--format", "gif"
    [record] = report("-k", "20,32", *options, "--seed", "0", "--json", "--", name).rows
    page = Path(record["page"]).read_text("utf-8")
    assert html.unescape(re.search('id="command">(.*?)</code>', page)[1]) == record["command"]
    script = f'"{sys.executable}" -m {record["command"]} -o out.gif'
    subprocess.run(script if WINDOWS else ["bash", "-c", script], shell=WINDOWS, check=True)
    [row] = (row for row in record["rows"] if row["k"] == record["recommended"])
    assert Path("out.gif").stat().st_size == (record["smallest"] or row)["bytes"]


def test_names_never_collide_and_stay_text(report):
    names = ["index.png", "a.png", "a.jpg", "sub/a.png", '<b>"x".png', "=SUM(1,2).png", "50% #1?.png"]
    for name in [*names, "é" * 125 + ".png"]:
        name = re.sub('[<>"?]', "'", name) if WINDOWS else name
        photo(Path("in", name), size=(12, 12))
    records = report("in", "-k", "20", "--json").rows
    index = (FOLDER / "index.html").read_text("utf-8")
    links = [os.fsdecode(unquote_to_bytes(link)) for link in re.findall('class="card" href="(.*?)"', index)]
    assert [(FOLDER / link).as_posix() for link in links] == [
        r["page"] for r in sorted(records, key=lambda r: r["input"])
    ]
    files = contents(FOLDER)
    assert len(files) == 3 * 8 + 1
    assert not any(
        b'<b>"x"' in data or (b"=SUM" in data and name.endswith(".csv")) for name, data in files.items()
    )


def test_a_second_run_changes_nothing_and_other_results_need_force(report):
    report(photo("a.png"), "-k", "2,20", "-j", "1")
    before = contents(FOLDER)
    again = report("a.png", "-k", "2,20", "-j", "3", "--json")
    assert (again.status, again.statuses) == (0, {"a.png": "skipped"})
    (FOLDER / "a.html").unlink()
    refused = report("a.png", "-k", "20")
    assert refused.status == 1 and "--force" in refused.errors[0]
    assert contents(FOLDER) == {name: data for name, data in before.items() if name != "a.html"}
    assert report("a.png", "-k", "20", "--force").status == 0
    assert contents(FOLDER)["a.csv"] != before["a.csv"]


def test_one_copied_command_after_another(report):
    for k in ("20", "32"):
        [record] = report(photo("a.png"), "-k", k, "--force", "--json").rows
        assert run([*shlex.split(record["command"])[1:], "-q"]) == 0
        assert Path("a-quantized.png").stat().st_size == record["smallest"]["bytes"]


def test_later_reports_add_to_the_index(report):
    names = ["x/a.png", "b.png", "y/a.png"]
    pages = [
        report(photo(name, ord(name[0]), (12, 12)), "-k", "20", "--json").rows[0]["page"] for name in names
    ]
    assert [Path(page).name for page in pages] == ["a.html", "b.html", "a.png.html"]
    assert (FOLDER / "index.html").read_text("utf-8").count('class="card" href') == 3
    (FOLDER / "b.html").unlink()
    assert report(Path("y/a.png"), "-k", "20", "--json").statuses == {"y/a.png": "skipped"}
    assert re.findall('class="card" href="(.*?)"', (FOLDER / "index.html").read_text("utf-8")) == [
        "a.html",
        "a.png.html",
    ]


def test_an_image_has_one_page_by_any_path_and_after_a_move(report):
    report(photo("in/a.png"), "-k", "20")
    assert report(Path("in/a.png").absolute(), "-k", "20").status == 0
    Path("deep").mkdir()
    FOLDER.rename("deep/pages")
    assert report("./in/a.png", "-k", "20", "-o", "deep/pages").status == 0
    assert report(photo("in/a.png", seed=1), "-k", "20", "-o", "deep/pages", "--force").status == 0
    assert sorted(path.name for path in Path("deep/pages").glob("*.html")) == ["a.html", "index.html"]


def test_a_failure_stays_in_the_index_until_it_is_mended(report):
    Path("bad.png").write_text("no image")
    for names in (["bad.png", photo("a.png")], [photo("b.png", 1)], ["./bad.png"]):
        report(*names, "-k", "20")
        assert (FOLDER / "index.html").read_text("utf-8").count("bad.png</b>") == 1
    report(photo("bad.png", 2), "-k", "20")
    assert "Failed" not in (FOLDER / "index.html").read_text("utf-8")


def test_large_pictures_lie_beside_the_page_and_are_no_inputs(report, monkeypatch):
    monkeypatch.setattr(previews, "MOST_INLINE", 0)
    report(photo("a.png"), "-k", "2,3", "-o", ".")
    assert report(".", "-k", "4", "-o", ".", "--force", "--json").statuses == {"./a.png": "written"}
    named = set(re.findall(r"[0-9a-f]{24}\.\w+", Path("a.html").read_text("utf-8")))
    assert set(contents("a.pictures")) == {".quantize-pages", *named}
    monkeypatch.setattr(previews, "MOST_INLINE", 10**6)
    report("a.png", "-k", "4", "-o", ".", "--force")
    assert not Path("a.pictures").exists()


def test_an_index_that_is_not_ours_is_not_replaced(report):
    Path("index.html").write_text("my site")
    assert report(photo("a.png"), "-o", ".", "-k", "20").status == 1
    assert Path("index.html").read_text("utf-8") == "my site"


def test_flat_artwork_is_not_called_exact(report, samples):
    report(samples / "chart.png", "-k", "10-12")
    page = (FOLDER / "chart.html").read_text("utf-8")
    assert "flat areas only" in page and "is exact" not in page
    assert len(json.loads(re.search('id="data">(.*?)</script>', page)[1])["cloud"]["dots"]) > 100
    charts = re.findall('"axis-name">(WCSS|Spread)', page)
    assert charts == ["WCSS", "Spread"]


def test_an_input_is_never_replaced(report):
    before = photo("a.elbow.png").read_bytes()
    outcome = report(photo("a.png"), "a.elbow.png", "-o", ".", "-k", "20", "--force", "--json")
    assert outcome.statuses == {"a.png": "failed", "a.elbow.png": "written"}
    assert Path("a.elbow.png").read_bytes() == before


@pytest.mark.parametrize("output", [".", "pages"])
def test_earlier_plots_are_not_inputs(report, output):
    photo("a.png")
    report(".", "-o", output, "-k", "20")
    assert report(".", "-o", output, "-k", "20", "--json").statuses == {"./a.png": "skipped"}


def test_a_bad_file_fails_alone(report):
    Path("bad.png").write_text("no image")
    outcome = report("bad.png", photo("a.png"), "-k", "20", "--json")
    assert (outcome.status, outcome.statuses) == (1, {"bad.png": "failed", "a.png": "written"})
    assert "bad.png" in (FOLDER / "index.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("colors", "dominant", "needed"),
    [
        ([(9, 9, 9, 255)], "1 .*The image has exactly 1 colour.", ".* no pixel changes.* -k 1 "),
        (
            [(255, 0, 0, 255), (0, 0, 255, 255), (0, 255, 0, 255)],
            "3 .*The image has exactly 3",
            ".* no pixel.* -k 3 ",
        ),
        (
            [(255, 0, 0, 255), (0, 0, 255, 128), (0, 0, 0, 0)],
            r"2 \+ clear .* so this is k = 3",
            ".* no pixel.* -k 3 ",
        ),
        ([(0, 0, 0, 0)], "None Every pixel is transparent", ".* no pixel.* -k 1 "),
    ],
)
@pytest.mark.parametrize("side", [1, 16])
def test_images_of_few_colours(report, colors, dominant, needed, side):
    Image.fromarray(np.tile(np.repeat(np.uint8(colors), side, axis=0), (side, 1, 1))).save("a.tif")
    [record] = report("a.tif", "-k", "1-5,256", "--json").rows
    assert len(record["rows"]) == 6
    assert re.match(dominant, answer(record["page"], "dominant"))
    assert re.match(needed, answer(record["page"], "needed"))


def test_the_page_says_when_the_answers_are_weak(report, samples):
    Image.open(samples / "coffee.png").reduce(4).save("a.jpg", quality=10)
    report("a.jpg", "-k", "1-4")
    dominant, needed = (answer(FOLDER / "a.html", which) for which in ("dominant", "needed"))
    assert "disagree" in dominant and "stopped at 1" in dominant and "end of the range" in dominant
    assert needed.startswith("The original") and "No smaller file scores 80" in needed
    report("a.jpg", "-k", "256", "--lossy", "0", "--force")
    assert "larger than the JPEG" in answer(FOLDER / "a.html", "needed")


def test_one_small_k_is_no_count_of_dominant_colours(report):
    [record] = report(photo("a.png"), "-k", "4,64", "--json").rows
    assert record["dominant"] is None
    assert answer(record["page"], "dominant").startswith("Not measured")


def test_the_page_holds_no_metadata_and_no_address(report):
    exif = Image.Exif()
    exif[0x010F], exif[0x013B] = "Secret camera", "Secret artist"
    report(photo("a.jpg", exif=exif), "-k", "20", "--metadata", "all")
    text = (FOLDER / "a.html").read_text("utf-8") + (FOLDER / "index.html").read_text("utf-8")
    pictures = [base64.b64decode(data) for data in re.findall(r"base64,([\w+/=]+)", text)]
    assert len(pictures) >= 4
    assert not any(b"Secret" in data or Image.open(BytesIO(data)).getexif() for data in pictures)
    assert "Secret" not in text and "://" not in text


def test_standard_input_and_the_bar_on_a_terminal(tmp_path):
    arguments = "report", "-", "-k", "20-22", "--json"
    with photo(tmp_path / "a.png").open("rb") as source:
        run, drawn = on_terminal(*arguments, streams=["stderr"], stdin=source, cwd=tmp_path)
    assert run.rows[0]["page"] == "quantize-report/stdin.html"
    assert "0/3" in drawn
