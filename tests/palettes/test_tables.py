"""Catalogues in columns, and the table of a folder."""

import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from quantize import (
    ArgumentError,
    Palette,
    convert,
    extract_palette,
    read_palette,
    write_palette,
    write_palette_table,
)

THREADS = [("310", "Soot", "000000"), ("3865", "Brick red", "C72B3B"), ("B5200", "Poppy", "E31D42")]


def catalogue(head, row):
    return head + "\n" + "".join(row.format(*thread, *bytes.fromhex(thread[2])) + "\n" for thread in THREADS)


@pytest.fixture
def read(tmp_path):
    def read(text, suffix="csv"):
        (path := tmp_path / f"threads.{suffix}").write_bytes(text.encode())
        return read_palette(path)

    return read


@pytest.mark.parametrize("suffix", ["csv", "txt"])
@pytest.mark.parametrize(
    ("head", "row"),
    [
        ('"No.","Name","Red","Green","Blue"', '{0},"{1}",{3},{4},{5}'),
        ("\ufeffCode;Name;Hex\r", "{0};{1};{2}\r"),
        ("B\tG\tR\tColour\tDMC", "{5}\t{4}\t{3}\t{1}\t{0}"),
        ("Floss#,Description,Red,Green,Blue,RGB code,Row", "{0},{1},{3},{4},{5},{2},row 01-1"),
        ("Our threads\nExported,2024-01-05\n\n#,Name,Price,Colour", "{0},{1},1.20,#{2}"),
        ("Name,Number,RGB", '{1},{0},"{3}, {4}, {5}"'),
        ("sep=;\nNr.;Farbe;Rot;Grün;Blau", "{0};{1};{3},0;{4},0;{5},0\n;;;;"),
        ("", "{0}\t{1}\t{3}\t{4}\t{5}"),
        ("", "{3},{4},{5},{1},{0}"),
        ("# threads, sorted", "{0}, {1}, {3}, {4}, {5}, #{2}"),
        ("", "{0};{1};{2}"),
    ],
)
def test_catalogues_as_they_are_published(read, head, row, suffix):
    palette = read(catalogue(head, row), suffix)
    assert palette.hex == ["#000000", "#c72b3b", "#e31d42"]
    assert palette.names == ("310 Soot", "3865 Brick red", "B5200 Poppy")


def test_numbers_that_a_spreadsheet_has_changed(read):
    palette = read("No,Hex,R,G,B\n310.0,0,0,0,0\n321.0,1.20E+46,18,14,69")
    assert (palette.hex, palette.names) == (["#000000", "#120e45"], ("310", "321"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,0,0,0\n2,199,43,59", "columns 1, 2, 3 and 4 are ambiguous"),
        ("Soot,#000000,#111111\nBrick,#c72b3b,#d73b4b", "columns 2 and 3 are ambiguous"),
        ("Name,H,S,L\nBrick,20,64,47", "no column is known"),
        ("Name,Hex,R,G,B\nSoot,000000,0,0,0\nBrick,C72B3B,199,43,95", "line 3: .* disagree"),
        ("No,Hex\n310,0\n321,C72B3B", "line 2: '0' is not a colour"),
        ("Brick,C72B3G\nSoot,#000000\nPoppy,E31D42", "line 1: 'C72B3G'"),
        ("No,R,G,B\n310,0,0,0\n321,199,43,590", "line 3: expected red, green and blue"),
        ("No,Name,Hex", "no row has a colour"),
    ],
)
def test_what_could_be_misread_is_refused(read, text, cause):
    with pytest.raises(ArgumentError, match=cause):
        read(text)


def test_our_csv_comes_back_as_it_was(tmp_path):
    names = ("=SUM(1,2)", "'=quoted", "+1", "-", "@a", "'tis", 'a "b"; c', "", "#123456", "310")
    colors = tuple((index, 0, 0, 255 - index) for index in range(len(names)))
    written = Palette(colors, (0.1,) * 10, names, tuple(range(10)))
    write_palette(written, path := tmp_path / "a.csv")
    rows = csv.DictReader(path.read_text("utf-8").splitlines())
    assert not any(row["name"].startswith(tuple("=+-@")) for row in rows)
    back = read_palette(path)
    assert (back, back.names, back.counts) == (written, names, written.counts)


def test_the_csv_of_the_last_release_opens(read):
    palette = read('hex,red,green,blue,share,name\r\n#ff8800,255,136,0,,"\'=a"\r\n#01020380,1,2,3,,""\r\n')
    assert (palette.hex, palette.names, palette.shares) == (["#ff8800", "#01020380"], ("=a", ""), None)


def test_counts_are_the_stitches_of_the_pattern(command, samples):
    Path("threads.csv").write_text(catalogue("", "{0},{1},{2}"))
    convert(samples / "coffee.png", palette="threads.csv", resize="30x", despeckle=3).save("pattern.png")
    stitches = np.bincount(np.array(Image.open("pattern.png")).ravel())
    arguments = ("palette", "pattern.png", "--palette", "threads.csv")
    wanted = {f"{number} {name}": n for (number, name, _), n in zip(THREADS, stitches, strict=True)}
    assert {
        color["name"]: color["count"] for color in command(*arguments, "--json").rows[0]["colors"]
    } == wanted
    assert f"{stitches[0]} px  310 Soot" in command(*arguments).stdout.decode()


def test_one_table_for_a_folder(command):
    Path("=in").mkdir()
    first, second = (str(Path("=in", name)) for name in ("a, b.png", "é.png"))
    Image.fromarray(read_palette("red red red blue").array[None]).save(first)
    Path("=in/broken.png").write_text("no image")
    Image.new("RGB", (2, 2), "lime").save(second)
    assert command("palette", "=in", "-o", "table.csv").status == 1
    data = Path("table.csv").read_bytes()
    assert [
        (row["image"], row["hex"], float(row["share"])) for row in csv.DictReader(data.decode().splitlines())
    ] == [
        (f"'{first}", "#ff0000", 0.75),
        (f"'{first}", "#0000ff", 0.25),
        (f"'{second}", "#00ff00", 1),
    ]
    assert command("palette", "=in", "--format", "csv").stdout == data
    assert command("palette", "=in", "-o", "table.csv").lines[-1] == "2 images -> table.csv (up to date)"
    assert "--force" in command("palette", "=in", "-k", 1, "-o", "table.csv").errors[-1]
    write_palette_table(((name, extract_palette(name)) for name in (first, second)), "same.csv")
    assert Path("same.csv").read_bytes() == Path("table.csv").read_bytes() == data
    assert read_palette("table.csv").hex == ["#ff0000", "#0000ff", "#00ff00"]
    assert command("palette", "=in", "--exclude", "[ab]*", "--format", "csv").stdout.startswith(b"image,")
