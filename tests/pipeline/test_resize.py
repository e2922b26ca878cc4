import numpy as np
import pytest

import quantize
from awkward import encode
from films import crop
from image_files import with_chunks
from quantize import ArgumentError, InputError


@pytest.mark.parametrize(
    ("resize", "fit", "size"),
    [
        ("48x", "contain", (48, 32)),
        ("x16", "contain", (24, 16)),
        ("30x30", "contain", (30, 20)),
        ((None, 1), "contain", (2, 1)),
        ("500x500", "contain", (96, 64)),
        ("30x30", "cover", (30, 30)),
        ("100x10", "cover", (100, 10)),
    ],
)
def test_sizes(samples, resize, fit, size):
    assert quantize.convert(crop(samples, "coffee.png"), resize=resize, fit=fit, colors=8).image.size == size


@pytest.mark.parametrize(
    "keywords",
    [
        {"resize": "640"},
        {"resize": "x"},
        {"resize": "0x5"},
        {"resize": "9x", "fit": "cover"},
        {"fit": "cover"},
    ],
    ids=str,
)
def test_wrong_boxes(keywords):
    with pytest.raises(ArgumentError, match="resize"):
        quantize.convert(np.zeros((4, 4), np.uint8), **keywords)


def test_cover_keeps_the_middle_in_every_entry_point():
    pixels = np.zeros((20, 100, 3), np.uint8)
    pixels[:, 30:70] = 200, 30, 30
    box = {"resize": "10x10", "fit": "cover"}
    assert quantize.convert(pixels, **box).palette.hex == ["#c81e1e"]
    assert quantize.extract_palette(pixels, **box).hex == ["#c81e1e"]
    assert next(iter(quantize.sweep(pixels, [1], **box))).wcss == 0


def test_alpha_leaves_no_fringe():
    pixels = np.zeros((60, 60, 4), np.uint8)
    pixels[np.hypot(*np.indices((60, 60)) - 30) < 20] = 250, 200, 40, 255
    small = np.array(quantize.convert(pixels, resize="23x").image.convert("RGBA"))
    assert len(np.unique(small[..., 3])) > 10
    assert (small[small[..., 3] > 0, :3] == (250, 200, 40)).all()


def test_a_wide_gamut_stays():
    source = with_chunks(
        encode(np.full((20, 20, 3), (255, 0, 0), np.uint8)), (b"cICP", bytes([12, 13, 0, 1]))
    )
    result = quantize.convert(source, resize="10x")
    assert (result.palette.hex, b"cICP\x0c" in result.data, result.notes) == (["#ff0000"], True, ())


def test_a_nine_patch_keeps_its_marks(samples, tmp_path):
    pixels = np.zeros((66, 98, 4), np.uint8)
    pixels[1:-1, 1:-1] = np.insert(crop(samples, "coffee.png"), 3, 255, axis=2)
    pixels[0, 49, 3] = pixels[17:49, 0, 3] = 255
    (tmp_path / "button.9.png").write_bytes(encode(pixels))
    small = np.array(quantize.convert(tmp_path / "button.9.png", resize="26x").image.convert("RGBA"))
    assert np.flatnonzero(small[0, :, 3]).tolist() == [13]
    assert np.flatnonzero(small[:, 0, 3]).tolist() == list(range(5, 13))
    assert (small[1:-1, 1:-1, 3] == 255).all()
    small[1:-1, 1:-1] = 0
    assert np.unique(small.reshape(-1, 4), axis=0).tolist() == [[0, 0, 0, 0], [0, 0, 0, 255]]


def test_a_smaller_original_is_no_answer():
    source = quantize.convert(np.indices((64, 64)).sum(axis=0) // 5 % 2 == 0).data
    for keywords in ({}, {"max_size": 9000}, {"quality": 99}):
        result = quantize.convert(source, resize="50x", **keywords)
        assert (result.kept, result.image.size) == (None, (50, 50))
        assert result.ratio < 1


def test_the_resolution_follows_and_the_limit_holds():
    source = encode(np.zeros((20, 20), np.uint8), dpi=(144, 144))
    assert quantize.convert(source, resize="10x").image.info["dpi"] == pytest.approx((72, 72), abs=0.1)
    with pytest.raises(InputError, match="max-pixels"):
        quantize.convert(source, resize="90000x90000", fit="cover")
