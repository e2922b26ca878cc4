"""A name that promises a format never becomes a folder, or a file in another format."""

import os

import pytest

import quantize
from folders import photo
from quantize.cli.main import run

FOLDER_OPTIONS = ["convert -o", "palette -o", "palette --masks", "report -k 2 -o"]


@pytest.fixture(autouse=True)
def in_a_folder_with_a_photo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    photo("a.png")


@pytest.mark.parametrize("name", ["panel.pdf", "x/Icon.ICO", "clip.mp4"])
@pytest.mark.parametrize("words", [*FOLDER_OPTIONS, "palette --format hex -o", "convert --format png -o"])
def test_a_format_that_we_do_not_write_is_refused(words, name, capfd):
    assert run([*words.split(), name, "a.png"]) == 2
    assert name[-4:].lower() in capfd.readouterr().err
    assert os.listdir() == ["a.png"]


@pytest.mark.parametrize("name", ["out.v2", "example.com", "new.pdf/", "old.pdf"])
@pytest.mark.parametrize("words", FOLDER_OPTIONS)
def test_other_names_are_folders(words, name):
    os.mkdir("old.pdf")
    assert run([*words.split(), name, "a.png"]) == 0
    assert os.listdir(name)


def test_a_result_is_not_saved_under_such_a_name():
    result = quantize.convert("a.png")
    for name in ("panel.pdf", "b.TIFF", "b.svg"):
        with pytest.raises(quantize.ArgumentError, match=r"end the name in \.png"):
            result.save(name)
    result.save("b.apng")
    result.save("b.v2")
    with pytest.raises(quantize.ArgumentError):
        quantize.convert("a.png", format="gif").save("c.apng")
    assert sorted(os.listdir()) == ["a.png", "b.apng", "b.v2"]


def test_every_format_that_we_read_is_known():
    from quantize.read.decode import IMAGE_SUFFIXES
    from quantize.support.suffixes import format_named

    assert [suffix for suffix in IMAGE_SUFFIXES if not format_named(f"b{suffix}")] == []
