"""Every kind of source: files in each format, open files, pipes, arrays and PIL images."""

import io
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays, scalar_dtypes
from PIL import Image

import quantize
from awkward import ALPHA, CASES, GREY, RGB, RGBA, encode, rgba, turned, visible_error
from image_files import read, still
from quantize import ArgumentError, InputError
from read_back import without_hidden

PNG = encode(RGB[::4, ::4])
LAYOUTS = [
    (GREY, rgba(GREY)),
    (GREY[..., None], rgba(GREY)),
    (np.dstack([GREY, ALPHA]), rgba(GREY, ALPHA)),
    (RGB, rgba(RGB)),
    (RGBA, RGBA),
]


@pytest.mark.parametrize(
    ("kind", "format", "has_alpha"),
    [
        ("BMP", "bmp", False),
        ("PPM", "pnm", False),
        ("PCX", "pcx", False),
        ("TGA", "tga", True),
        ("QOI", "qoi", True),
        ("DDS", "dds", True),
        ("JPEG2000", "jpeg2000", True),
    ],
)
def test_other_formats(kind, format, has_alpha):
    for stored, shown in LAYOUTS[3 : 4 + has_alpha] + LAYOUTS[: kind != "QOI"]:
        picture = read(encode(stored, kind))
        assert picture.source_format == format
        assert np.array_equal(picture.pixels[0], without_hidden(shown))


def test_a_dark_16_bit_pgm_stays_dark():
    assert still(b"P5 2 1 65535\n\x00\x00\x00\xff")[0, :, 0].tolist() == [0, 1]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes here")
def test_a_pipe_is_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[encode(RGB)], daemon=True).start()
    assert np.array_equal(still(tmp_path / "pipe"), rgba(RGB))


def test_a_path_that_cannot_be_read_gives_the_cause_without_the_name(tmp_path):
    with pytest.raises(InputError, match=r"^no such file or directory$"):
        read(tmp_path / "absent.png")
    with pytest.raises(InputError, match=r"^(is a directory|permission denied)$"):
        read(tmp_path)


@pytest.mark.parametrize("source", [None, 3, [[1, 2]]])
def test_other_objects_are_refused(source):
    with pytest.raises(ArgumentError, match="path, bytes"):
        read(source)


def test_threads_give_the_same_pixels():
    files = [case.data for case in CASES if case.frames is not None] * 2
    with ThreadPoolExecutor(4) as pool:
        for data, picture in zip(files, pool.map(read, files), strict=True):
            assert np.array_equal(picture.pixels, read(data).pixels)


@pytest.mark.parametrize(
    ("at_least", "scale"), [(1, 8), (192, 8), (193, 4), (3072, 2), (3073, 1), (10**9, 1)]
)
def test_a_jpeg_shrinks_only_as_far_as_allowed(at_least, scale):
    picture = read(turned(RGB, 6, "JPEG"), at_least=at_least)
    assert visible_error(picture.pixels[0], rgba(RGB[::scale, ::scale])) < 1.5


@pytest.mark.parametrize(("stored", "shown"), LAYOUTS, ids=range(5))
@pytest.mark.parametrize("dtype", ["u1", "<u2", ">u2", "f2", "f4", ">f8", np.longdouble])
def test_arrays_of_any_layout_and_type(stored, shown, dtype):
    white = 1 if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max
    array = (stored.astype(float) * white / 255).astype(dtype)
    views = array, np.asfortranarray(array), array[::-1, ::-1].copy()[::-1, ::-1], array.repeat(2, 1)[:, ::2]
    for view in views:
        view.flags.writeable = False
        pixels = still(view)
        assert np.array_equal(pixels, without_hidden(shown))
        assert not np.shares_memory(pixels, view)


def test_bool_is_black_and_white():
    assert np.array_equal(still(GREY > 99), rgba((GREY > 99) * 255))


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros(5, "u1"), "shape"),
        (np.zeros((0, 5), "u1"), "shape"),
        (np.zeros((3, 8, 8), "u1"), "shape"),
        (np.zeros((2, 2, 2, 2, 3), "u1"), "shape"),
        (np.zeros((2, 2), "i8"), "int64"),
        (np.zeros((2, 2), object), "object"),
        (np.full((2, 2), 255.0), "0 to 1"),
        (np.array([[0.5, np.nan]]), "NaN"),
    ],
)
def test_unusable_arrays_say_why(array, cause):
    with pytest.raises(ArgumentError, match=cause):
        read(array)


@given(arrays(scalar_dtypes(), array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5)))
def test_any_array_gives_a_picture_or_an_argument_error(array):
    try:
        picture = read(array)
    except ArgumentError:
        return
    assert picture.pixels.shape == (1, *array.shape[:2], 4)


@pytest.mark.parametrize(
    "mode", ["1", "L", "LA", "P", "PA", "RGB", "RGBX", "RGBA", "RGBa", "CMYK", "YCbCr", "HSV"]
)
def test_pil_modes(mode):
    tall = Image.fromarray(np.tile(RGBA, (7, 1, 1)))  # more than one strip
    image = (tall if "A" in mode.upper() or mode == "P" else tall.convert("RGB")).convert(mode)
    before = image.tobytes(), dict(image.info)
    assert np.array_equal(still(image), without_hidden(np.asarray(image.convert("RGBA"))))
    assert (image.tobytes(), image.info) == before


@pytest.mark.parametrize("kind", ["PNG", "GIF", "WEBP", "TIFF", "AVIF"])
def test_what_was_drawn_on_an_opened_image_counts(kind):
    image = Image.open(io.BytesIO(encode(RGB, kind)))
    image.putpixel((0, 0), (1, 2, 3))
    assert still(image)[0, 0].tolist() == [1, 2, 3, 255]


def test_an_empty_or_closed_image_is_refused():
    closed = Image.open(io.BytesIO(encode(RGB)))
    closed.close()
    for image, cause in ((Image.new("RGB", (0, 4)), "no pixels"), (closed, "cannot be read")):
        with pytest.raises(InputError, match=cause):
            read(image)


def test_an_open_file_is_read_whole_and_left_as_it_was():
    file = io.BytesIO()
    file.write(PNG)
    assert quantize.convert(file).data == quantize.convert(PNG).data
    assert quantize.extract_palette([file, file]) == [quantize.extract_palette(PNG)] * 2
    assert quantize.sweep(file, [20]).rows == quantize.sweep(PNG, [20]).rows
    assert file.tell() == len(PNG)


def test_a_pipe_is_a_source():
    reading, writing = os.pipe()
    small = encode(Image.new("RGB", (3, 2)))
    with open(writing, "wb") as file:
        file.write(small)
    with open(reading, "rb") as file:
        assert quantize.convert(file).width == 3


def test_text_and_closed_files_are_named():
    with pytest.raises(ArgumentError, match="open as text"):
        quantize.convert(io.StringIO())
    (closed := io.BytesIO(PNG)).close()
    with pytest.raises(InputError, match="closed"):
        quantize.convert(closed)
