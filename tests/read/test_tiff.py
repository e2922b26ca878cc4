import io
import struct
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from awkward import ALPHA, GREY, RGB, RGBA, deepen, encode, rgba, turned, visible_error
from image_files import largest_error, read, still, tiff
from quantize import InputError
from read_back import without_hidden

SHOWN = without_hidden(RGBA)


def in_type(pixels, dtype):
    white = 1 if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max
    return (pixels.astype(float) * white / 255).astype(dtype)


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "f2", "f4", "f8"])
@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"byteorder": ">", "compression": "zlib", "rowsperstrip": 7},
        {"byteorder": ">", "bigtiff": True},
        {"tile": (48, 48), "compression": "lzma"},
        {"planarconfig": "separate", "rowsperstrip": 7},
    ],
    ids=str,
)
def test_every_depth_and_layout(dtype, layout):
    stored = in_type(RGBA, dtype)
    if "planarconfig" in layout:
        stored = np.moveaxis(stored, 2, 0)
    if "compression" in layout and dtype[0] == "u":
        layout = {**layout, "predictor": True}
    assert np.array_equal(
        still(tiff(stored, photometric="rgb", extrasamples=["unassalpha"], **layout)), SHOWN
    )


@pytest.mark.parametrize("compression", ["lzw", "zlib"])
def test_floats_under_the_float_predictor(compression):
    data = tiff(in_type(RGB, "f4"), photometric="rgb", compression=compression, predictor=3)
    assert np.array_equal(still(data), rgba(RGB))


@pytest.mark.parametrize("compression", ["lzw", "packbits", "zstd"])
def test_16_bits_under_each_compression(compression):
    data = tiff(in_type(RGB, "u2"), photometric="rgb", compression=compression, predictor=2)
    assert np.array_equal(still(data), rgba(RGB))


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        *product(["1"], ["raw", "group3", "group4", "tiff_ccitt", "packbits"]),
        *product(["L", "LA", "P", "PA", "RGB", "RGBA", "CMYK", "YCbCr"], ["raw", "tiff_lzw"]),
        *product(["L", "RGB", "CMYK", "YCbCr"], ["jpeg"]),
    ],
)
@pytest.mark.parametrize("orientation", [1, 2, 3, 6, 7, 8])
def test_what_libtiff_writes_is_read(mode, compression, orientation, capfd):
    image = Image.fromarray(RGBA if "A" in mode else RGB).convert(mode)
    data = encode(image, "TIFF", compression=compression, tiffinfo={0x0112: orientation})
    image.getexif()[0x0112] = orientation
    expected = without_hidden(np.asarray(ImageOps.exif_transpose(image).convert("RGBA")))
    assert visible_error(still(data), expected) <= 2 * (compression == "jpeg" or mode == "YCbCr")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("color", [RGB, GREY[..., None]], ids=["rgb", "grey"])
def test_premultiplied_alpha_is_undone(dtype, color):
    stored = in_type(np.dstack([color * (ALPHA[..., None] / 255), ALPHA]), dtype)
    data = tiff(stored, photometric="rgb" if color is RGB else "minisblack", extrasamples=["assocalpha"])
    assert largest_error(still(data), without_hidden(rgba(color, ALPHA))) <= (4 if dtype == "u1" else 0)


def test_an_extra_channel_that_is_no_alpha_is_left_out():
    assert np.array_equal(still(tiff(RGBA, photometric="rgb", extrasamples=["unspecified"])), rgba(RGB))


def test_cmyk_with_alpha():
    inks = np.dstack([255 - RGB, np.zeros_like(GREY), ALPHA])
    data = tiff(inks, photometric="separated", planarconfig="contig", extrasamples=["unassalpha"])
    assert np.array_equal(still(data), SHOWN)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_white_is_zero(dtype):
    assert np.array_equal(still(tiff(in_type(255 - GREY, dtype), photometric="miniswhite")), rgba(GREY))


@pytest.mark.parametrize(
    ("stored", "note"),
    [
        (GREY.astype("f4") / 255, None),
        (GREY.astype("f4"), "0 to 255"),
        (GREY.astype("i4"), "0 to 255"),
        (GREY.astype("i4") * 257, "0 to 65535"),
        (GREY.astype("f4") * 2 - 100, "-100 to 410"),
        (np.where(GREY == 255, 40, GREY / 255).astype("f4"), "clipped"),
    ],
)
def test_samples_with_no_stated_range(stored, note):
    stored, expected = stored.copy(), GREY.copy()
    stored[0, 0], expected[0, 0] = -100 if stored.min() < 0 else 0, 0
    for source in (encode(stored, "TIFF", compression="tiff_lzw"), Image.fromarray(stored)):
        picture = read(source)
        assert np.array_equal(picture.pixels[0], rgba(expected))
        assert note in picture.notes[0] if note else not picture.notes


def test_nan_is_black_and_infinity_white():
    pixels = still(tiff(np.array([[np.nan, np.inf, -np.inf, 0.2]], "f4")))
    assert pixels[0, :, 0].tolist() == [0, 255, 0, 51]


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "packbits", "jpeg"])
@pytest.mark.parametrize("orientation", [1, 4, 5, 8])
def test_orientation_is_applied_once(compression, orientation):
    pixels = still(turned(RGB, orientation, "TIFF", compression=compression))
    assert visible_error(pixels, rgba(RGB)) <= (compression == "jpeg")


def test_pages_are_counted_and_previews_are_not():
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        for pixels, kind in ((RGB, 0), (RGB[::4, ::4], 1), (GREY, 0), (GREY / 255, 0)):
            writer.write(pixels, subfiletype=kind)
    picture = read(file.getvalue())
    assert np.array_equal(picture.pixels, rgba(RGB)[None])
    assert picture.notes == ("first of 3 pages",)


def test_the_preview_in_a_raw_file_is_not_taken_for_the_photo():
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(RGB[::4, ::4], subfiletype=1, subifds=1)
        writer.write(GREY)
    with pytest.raises(InputError, match="preview"):
        read(file.getvalue())


def with_tags(data, **values):
    file = io.BytesIO(data)
    with tifffile.TiffFile(file) as opened:
        for name, value in values.items():
            opened.pages[0].tags[name].overwrite(value)
    return file.getvalue()


@pytest.mark.parametrize("compression", [None, "lzw"])
def test_16_bits_with_the_bits_of_each_byte_reversed(compression):
    data = bytearray(tiff(deepen(GREY), compression=compression, extratags=[(265, "H", 1, 2)]))
    page = tifffile.TiffFile(io.BytesIO(data)).pages[0]
    struct.pack_into("<H", data, page.tags[265].offset, 266)  # FillOrder, which tifffile will not write
    start = page.dataoffsets[0]
    data[start:] = np.packbits(
        np.unpackbits(np.frombuffer(data[start:], np.uint8)), bitorder="little"
    ).tobytes()
    assert np.array_equal(still(data), rgba(GREY))


@pytest.mark.parametrize(("tag", "wrapping"), [(33723, b""), (34377, b"8BIM\4\4\0\0\0\0\0\x10")])
def test_the_iptc_credit_is_read(tag, wrapping):
    records = wrapping + b"\x1c\2\x50\0\3Ann\x1c\2\x74\0\3CC0"
    metadata = read(tiff(RGB, extratags=[(tag, "B", len(records), records)])).metadata
    assert (metadata.author, metadata.copyright) == ("Ann", "CC0")


def test_the_cameras_tags_are_carried():
    exif = Image.Exif()
    exif.update({0x010F: "Maker", 0x8769: {0x829A: 0.5, 0xA434: "A long lens"}, 0x8825: {1: "N"}})
    carried = Image.Exif()
    carried.load(read(encode(RGB, "TIFF", exif=exif.tobytes()), metadata="all").metadata.exif)
    assert carried.get_ifd(0x8769) == {0x829A: 0.5, 0xA434: "A long lens"}
    assert (carried[0x010F], carried.get_ifd(0x8825)) == ("Maker", {1: "N"})


def run_capped(folder, files):
    """Decode in a process of 1 GB and 20 seconds, which has no handler of warnings or logs."""
    for number, data in enumerate(files):
        (folder / f"{number:03}").write_bytes(data)
    code = """
import pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from quantize.read.decode import InputError, decode
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    try:
        decode(path, max_pixels=250_000_000 if path.name == "000" else 100_000, metadata="all")
    except InputError as error:
        print(error)
"""
    return subprocess.run([sys.executable, "-c", code, folder], capture_output=True, text=True, check=True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs its limits on a process")
def test_huge_tiles_are_refused_at_once(tmp_path):
    small = tiff(deepen(RGB[:16, :16]), tile=(16, 16), compression="zlib")
    coded = tiff(RGB, compression="jpeg").replace(b"\x08\0\x60\0\x80", b"\x08\xf0\0\xf0\0")
    run = run_capped(tmp_path, [with_tags(small, TileWidth=15008, TileLength=15008), coded])
    assert [line[:9] for line in run.stdout.splitlines()] == ["too large"] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs its limits on a process")
def test_damaged_files_print_nothing(tmp_path):
    kinds = [
        ("1", "group4"),
        ("RGB", "tiff_lzw"),
        ("RGB", "jpeg"),
        ("YCbCr", "tiff_lzw"),
        ("L", "tiff_deflate"),
    ]
    random, files = np.random.default_rng(0), []
    for mode, compression in kinds * 40:
        data = encode(Image.fromarray(RGB[::4, ::4]).convert(mode), "TIFF", compression=compression)
        data = np.frombuffer(data, np.uint8).copy()
        data[random.integers(len(data), size=4)] = random.integers(256, size=4)
        files.append(data.tobytes())
    run = run_capped(tmp_path, files)
    assert "damaged" in run.stdout
    assert run.stderr == ""
