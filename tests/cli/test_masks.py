"""`convert --masks`: separations of the image that is written."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from folders import contents, photo
from read_back import without_hidden

pytestmark = pytest.mark.usefixtures("convert")  # for its empty folder


def printed(masks):
    """The picture that the masks give, each inked in the colour of its name."""
    levels = np.stack([np.asarray(Image.open(mask)) for mask in masks])
    inks = np.uint8([list(bytes.fromhex(mask.rsplit("-", 1)[1][:6])) for mask in masks])
    assert (levels > 0).sum(axis=0).max() == 1
    assert levels.any(axis=(1, 2)).all()
    return without_hidden(np.dstack([inks[levels.argmax(axis=0)], levels.max(axis=0)]))


def shown(file):
    return without_hidden(np.asarray(Image.open(file).convert("RGBA")))


@pytest.mark.parametrize("has_alpha", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        ["-k", 4],
        ["-k", 12, "--format", "gif", "--resize", "40x"],
        ["-k", 5, "--format", "webp", "--dither", "bayer"],
        ["--palette", "#000,#f0f,#555,#555,#0000"],
    ],
)
def test_the_masks_give_the_written_image_exactly(convert, options, has_alpha):
    image = Image.open(photo("a.png"))
    if has_alpha:
        image.putalpha(Image.fromarray(np.uint8([[0] * 16 + [128] * 16 + [255] * 32] * 48)))
    image.save("a.png", dpi=(254, 254))
    (row,) = convert("a.png", "-o", "out", "--masks", "masks", "--json", *options).rows
    assert np.array_equal(printed(row["masks"]), shown(row["output"]))
    assert sorted(row["masks"]) == sorted(f"masks/{name}" for name in os.listdir("masks"))
    assert "--resize" in options or Image.open(row["masks"][0]).info["dpi"] == (254, 254)
    convert("a.png", "-o", "alone", *options)
    assert contents("alone") == contents("out")


def test_a_format_that_is_not_read_has_masks_too(convert):
    (row,) = convert(photo("a.png"), "-k", 3, "--despeckle", 9, "-o", "a.bin", "--masks", "m", "--json").rows
    convert("a.png", "-k", 3, "--despeckle", 9, "-o", "a.bmp")
    assert np.array_equal(printed(row["masks"]), shown("a.bmp"))


def test_a_kept_original_has_masks_too(convert):
    convert(photo("a.png"), "-k", 3, "-o", "few.png")
    (row,) = convert("few.png", "-o", "out", "--masks", "masks", "--json").rows
    assert row["status"] == "kept"
    assert np.array_equal(printed(row["masks"]), shown("out/few.png"))


def test_what_cannot_be_separated_gets_a_line_and_no_file(convert):
    Image.new("RGB", (8, 8), "red").save("film.gif", append_images=[Image.new("RGB", (8, 8), "blue")])
    photo("lossy.webp", quality=50)
    done = convert("film.gif", "lossy.webp", "-o", "out", "--masks", "masks")
    assert (done.status, sorted(os.listdir())) == (1, ["film.gif", "lossy.webp"])
    assert "animation" in done.errors[0]
    assert "give -k" in done.errors[1]


def test_namesakes_get_masks_of_their_own_and_masks_are_no_inputs(convert):
    for seed, name in enumerate(("in/a.png", "in/a.gif", "in/a.jpg", "in/deep/a.png")):
        photo(name, seed, size=(16, 16))
    command = ["in", "-o", "out", "--masks", "in/masks", "-k", 2, "--json"]
    for row in convert(*command).rows:
        assert np.array_equal(printed(row["masks"]), shown(row["output"]))
    assert len(contents("in/masks")) == 8
    assert list(convert(*command).statuses.values()) == ["skipped"] * 4


def test_the_masks_of_another_result_are_removed_only_by_force(convert):
    convert(photo("a.png"), "-o", "one", "--masks", "masks", "-k", 4)
    Path("masks/notes.png").write_bytes(b"mine")
    before, command = contents(), ["a.png", "-o", "two", "--masks", "masks", "-k", 2]
    assert "--force" in convert(*command).errors[0]
    assert (convert(*command, "--check").status, contents()) == (1, before)
    assert convert(*command, "--force").status == 0
    assert len(contents("masks")) == 3
    assert convert(*command, "--check").status == 0
    os.remove(min(Path("masks").iterdir()))
    assert convert(*command, "--check").status == 1


@pytest.mark.parametrize("way", ["--update", "--skip-existing"])
def test_an_output_is_not_finished_without_its_masks(convert, way):
    convert(photo("a.png"), "-k", 2)
    first, second = (convert("a.png", "-k", 2, "--masks", "masks", way, "--json").rows[0] for _ in range(2))
    assert (len(contents("masks")), first["status"], "colors" in second) == (2, "written", False)


def test_an_input_that_is_named_like_a_mask_is_safe(convert):
    photo("a.png")
    before = photo("a-1-000000.png", 1).read_bytes()
    done = convert("a.png", "a-1-000000.png", "-o", "out", "--masks", ".", "-k", 2, "--force", "--json")
    assert done.statuses == {"a.png": "failed", "a-1-000000.png": "written"}
    assert Path("a-1-000000.png").read_bytes() == before


@pytest.mark.parametrize("way", [[], ["--update"], ["--force"]])
def test_a_file_that_is_only_named_like_a_mask_stays(convert, way):
    photo("art/a-1-20241231.png")
    Image.new("L", (64, 48), 255).save("art/a-2-241231.png")
    before = contents("art")
    assert convert(photo("a.png"), "-k", 2, "--masks", "art", *way).status == 0
    assert before.items() < contents("art").items()
