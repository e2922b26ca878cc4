"""What a picture says of its stored samples: their kind, their table and their indices."""

import io
import struct

import numpy as np
import pytest
from PIL import Image

from awkward import CASES, GREY, RGB, RGBA, deepen, encode, encode_png, turned
from image_files import apng, from_chunks, gif, png_header, png_rows, tiff, with_chunks
from quantize.read.decode import decode
from read_back import without_hidden

INDICES = GREY % 5
COLORS = [(255, 0, 255), (9, 8, 7), (9, 8, 7), (0, 0, 0), (200, 100, 0), (1, 2, 3), (4, 5, 6), (7, 7, 7)]
OPAQUE = [(*color, 255) for color in COLORS]


def picture_of(source):
    picture = decode(source, max_pixels=10**8)
    for pixels, _, indices in picture.frames if (table := picture.storage.table) else ():
        assert indices.flags.c_contiguous
        assert np.array_equal(without_hidden(table.paint(indices)), pixels)
    return picture


def indexed(colors=COLORS, indices=INDICES):
    image = Image.fromarray(indices)
    image.putpalette(np.uint8(colors).tobytes())
    return image


@pytest.mark.parametrize("case", [case for case in CASES if case.frames is not None], ids=lambda c: c.name)
def test_a_table_shows_the_pixels(case):
    picture = picture_of(case.data)
    assert (picture.storage.table is None) == (picture.frames.first.indices is None)


@pytest.mark.parametrize(
    ("kind", "length"),
    [("PNG", 8), ("GIF", 8), ("BMP", 8), ("TGA", 8), ("TIFF", 256), ("PCX", 256), (None, 8)],
)
def test_an_indexed_source_gives_its_table_and_indices(kind, length):
    picture = picture_of(encode(indexed(), kind, optimize=False) if kind else indexed())
    assert (picture.storage.model, len(picture.storage.table)) == ("indexed", length)
    assert list(picture.storage.table.colors[:8]) == OPAQUE
    assert np.array_equal(picture.frames.first.indices, INDICES)


@pytest.mark.parametrize("kind", ["PNG", "GIF"])
def test_a_clear_entry_keeps_its_colour(kind):
    data = encode(indexed(), kind, optimize=False, transparency=0)
    for source in (data, Image.open(io.BytesIO(data)).copy()):
        assert list(picture_of(source).storage.table.colors) == [(255, 0, 255, 0), *OPAQUE[1:]]


@pytest.mark.parametrize("colors", [[(0, 0, 0), (255, 255, 255)], [(n, n, n) for n in range(5)]])
def test_a_bmps_table_of_greys_is_a_table(colors):
    picture = picture_of(encode(indexed(colors, INDICES % len(colors)), "BMP"))
    assert [color[:3] for color in picture.storage.table.colors] == colors
    assert np.array_equal(picture.frames.first.indices, INDICES % len(colors))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_indices_are_upright(orientation):
    assert np.array_equal(picture_of(turned(GREY, orientation, "PNG")).frames.first.indices, GREY)


def test_an_index_past_the_end_leaves_no_table():
    chunks = [png_header(2, 1, color_type=3), (b"PLTE", b"abc"), (b"IDAT", png_rows(np.uint8([[0, 1]])))]
    picture = picture_of(from_chunks(chunks))
    assert (picture.storage.table, picture.frames.first.indices) == (None, None)
    assert picture.pixels.first.tolist() == [[[97, 98, 99, 255], [0, 0, 0, 255]]]


@pytest.mark.parametrize(
    ("patches", "indices"),
    [
        ([([0, 1], 0, {}), ([2], 1, {})], [[0, 1], [0, 2]]),
        ([([0], 0, {"transparency": 3}), ([3, 2], 0, {"transparency": 3})], [[0, 3], [0, 2]]),
        ([([0, 1], 0, {"disposal": 2}), ([2, 2], 0, {})], [[0, 1], [2, 2]]),
        ([([0, 1], 0, {"disposal": 2}), ([2], 1, {})], None),
        ([([0], 0, {}), ([2, 2], 0, {})], None),
        ([([0, 1], 0, {"transparency": 3}), ([2], 1, {"transparency": 1})], None),
    ],
)
def test_a_gif_has_a_table_if_whole_frames_can_be_given_in_it(patches, indices):
    picture = picture_of(gif(*patches))
    assert (picture.storage.table and [frame.indices[0].tolist() for frame in picture.frames]) == indices


@pytest.mark.parametrize(("alphas", "has_table"), [(b"\0", True), (b"\0\x80", False)])
def test_an_apng_that_blends_soft_entries_has_no_table(alphas, has_table):
    data = apng(([2, 2], 0, 0, 0), ([0, 1], 0, 0, 1), color_type=3)
    picture = picture_of(with_chunks(data, (b"PLTE", bytes(range(9))), (b"tRNS", alphas)))
    assert (picture.storage.table is not None) == has_table
    assert list(picture.pixels)[1][0, 0].tolist() == [6, 7, 8, 255]


SOURCES = {
    "RGB PNG": (encode(RGB), "color", 8, None, False),
    "deep PNG": (encode_png(deepen(RGBA)), "color", 16, None, False),
    "deep grey PNG": (encode_png(deepen(GREY)), "grey", 16, None, False),
    "2-bit PNG": (encode_png(GREY % 4, bitdepth=2), "grey", 2, 4, False),
    "grey and alpha": (encode(RGBA[..., 2:]), "grey", 8, None, False),
    "JPEG": (encode(RGB, "JPEG"), "color", 8, None, True),
    "grey JPEG": (encode(GREY, "JPEG"), "grey", 8, 256, True),
    "WebP": (encode(RGBA, "WEBP"), "color", 8, None, False),
    "lossy WebP": (encode(RGBA, "WEBP", lossless=False), "color", 8, None, True),
    "AVIF": (encode(RGB, "AVIF", speed=10), "color", 8, None, True),
    "JPEG 2000": (encode(RGB, "JPEG2000"), "color", 8, None, False),
    "lossy JPEG 2000": (encode(RGB, "JPEG2000", irreversible=True, no_jp2=True), "color", 8, None, True),
    "deep JPEG 2000": (encode(deepen(GREY), "JPEG2000"), "grey", 16, None, False),
    "float TIFF": (tiff(GREY / np.float32(255)), "grey", 32, None, False),
    "fax TIFF": (encode(GREY > 99, "TIFF", compression="group4"), "grey", 1, 2, False),
    "JPEG TIFF": (encode(RGB, "TIFF", compression="jpeg"), "color", 8, None, True),
    "PBM": (encode(GREY > 99, "PPM"), "grey", 1, 2, False),
    "plain PGM": (b"P2 1 1 255\n7\n", "grey", 8, 256, False),
    "deep PPM": (b"P6 1 1 65535\n" + bytes(6), "color", 16, None, False),
    "array": (GREY, "grey", 8, 256, False),
    "deep array": (deepen(RGB), "color", 16, None, False),
}


@pytest.mark.parametrize("name", SOURCES)
def test_the_kind_of_samples(name):
    source, *expected = SOURCES[name]
    storage = picture_of(source).storage
    assert [storage.model, storage.depth, storage.table and len(storage.table), storage.is_lossy] == expected
    assert not (storage.is_converted or storage.is_clipped or storage.is_hdr)


def test_one_lossy_frame_makes_a_webp_lossy():
    options = {"save_all": True, "append_images": [Image.fromarray(255 - RGB)]}
    exact, lossy = (encode(RGB, "WEBP", lossless=lossless, **options) for lossless in (True, False))
    body = exact[8:] + lossy[lossy.rindex(b"ANMF") :]
    assert not picture_of(exact).storage.is_lossy
    assert picture_of(b"RIFF" + struct.pack("<I", len(body)) + body).storage.is_lossy


def test_a_converted_table_says_so():
    storage = picture_of(with_chunks(encode(indexed()), (b"gAMA", struct.pack(">I", 100_000)))).storage
    assert (storage.is_converted, storage.table[4]) == (True, (229, 168, 0, 255))
