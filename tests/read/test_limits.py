"""Damaged files, files past a limit, and what decoding may import and allocate."""

import pickle
import struct
import subprocess
import sys
import tracemalloc
import warnings
import zlib

import numpy as np
import pytest
from PIL import Image

from awkward import GREY, RGB, RGBA, encode, encode_png, rgba
from image_files import chunks_of, from_chunks, heic, png_header, png_rows, read, still, with_chunks
from quantize import InputError
from quantize.read.decode import probe

SMALL = RGB[::4, ::4]


def animated(kind):
    return encode(SMALL, kind, save_all=True, append_images=[Image.fromarray(255 - SMALL)], duration=50)


FILES = {
    **{
        kind: encode(SMALL, kind)
        for kind in ("PNG", "JPEG", "GIF", "WEBP", "TIFF", "BMP", "AVIF", "JPEG2000")
    },
    **{kind: encode(SMALL, kind) for kind in ("PPM", "TGA", "QOI", "PCX", "DDS")},
    **{f"animated {kind}": animated(kind) for kind in ("PNG", "GIF", "WEBP")},
    "interlaced": encode_png(SMALL, interlace=True),
    "progressive": encode(SMALL, "JPEG", progressive=True),
    "lossy WEBP": encode(SMALL, "WEBP", lossless=False),
    "LZW TIFF": encode(SMALL, "TIFF", compression="tiff_lzw"),
    "float TIFF": encode(SMALL[..., 0] / np.float32(255), "TIFF"),
    "HEIC": heic(SMALL),
}


@pytest.mark.parametrize("name", FILES)
def test_a_truncated_file_is_refused_quietly(name, capfd):
    data, cause = FILES[name], "damaged|truncated" if name in ("JPEG2000", "QOI") else "truncated"
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for share in (0.02, 0.1, 0.3, 0.45, 0.7, 0.9):
            with pytest.raises(InputError, match=cause if share > 0.6 else None):
                read(data[: int(len(data) * share)])
    assert not caught
    assert capfd.readouterr() == ("", "")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_gives_a_picture_or_an_input_error(name):
    random = np.random.default_rng(0)
    for _ in range(25):
        data = np.frombuffer(FILES[name], np.uint8).copy()
        data[random.integers(len(data), size=3)] = random.integers(256, size=3)
        try:
            picture = read(data.tobytes(), max_pixels=100_000, metadata="all")
        except InputError as error:
            assert len(str(error).splitlines()) == 1
        else:
            assert 0 < picture.pixels.size <= 4 * 100_000


@pytest.mark.parametrize("interlaced", [False, True])
def test_png_data_that_ends_between_rows_is_refused(interlaced):
    header, (_, packed), end = chunks_of(encode_png(RGB, interlace=interlaced))
    short = zlib.compress(zlib.decompress(packed)[: -(1 + RGB[0].size)])
    with pytest.raises(InputError, match="truncated"):
        read(from_chunks([header, (b"IDAT", short), end]))


def test_a_refusal_can_cross_to_another_process():
    with pytest.raises(InputError) as caught:
        read(FILES["PNG"][:100])
    assert str(pickle.loads(pickle.dumps(caught.value))) == "the file is truncated"


def test_no_row_of_pixels_is_mistaken_for_a_missing_one():
    for level in range(1, 256):
        assert (still(encode(np.full((2, 2, 4), level, np.uint8))) == level).all()


def test_a_wrong_pixel_checksum_is_refused():
    data = bytearray(encode(RGB))
    data[-13] ^= 1
    with pytest.raises(InputError, match="damaged"):
        read(data)


@pytest.mark.parametrize(
    "data",
    [
        with_chunks(encode(RGB), (b"tEXt", b"Comment\0hello")).replace(b"hello", b"jello"),
        with_chunks(encode(RGB), (b"zTXt", b"Comment\0\0" + zlib.compress(bytes(20 << 20)))),
        with_chunks(encode(RGB), (b"tEXt", b"gamma\x001"), (b"tEXt", b"interlace\x001")),
        with_chunks(encode(RGB), (b"eXIf", b"II*\0\xff\xff\xff\x7f"), (b"pHYs", b"\0")),
        from_chunks([png_header(128, 96, color_type=2), (b"IDAT", png_rows(np.tile(RGB, (9, 1, 1))))]),
        encode(RGB) + b"trailing bytes",
        encode(RGB)[:-12],
        encode(RGB, "GIF")[:-1],
    ],
    ids=["checksum", "long text", "keywords", "junk tags", "extra rows", "trailer", "no IEND", "no GIF end"],
)
def test_faults_that_viewers_forgive(data):
    assert np.array_equal(still(data), rgba(RGB))


@pytest.mark.filterwarnings("error")
def test_damaged_exif_in_a_jpeg_raises_no_warning():
    assert still(encode(RGB, "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0\x09\0junk")).shape == RGBA.shape


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (encode(RGB, "EPS"), "PostScript"),
        (b"%PDF-1.4\n", "PDF"),
        (b'<?xml version="1.0"?>\n<svg/>', "SVG"),
        (encode(RGB, "ICO"), "ICO"),
        (b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
        (encode(RGB).replace(b"\r\n", b"\n"), "as text"),
        (b"BMW drivers' handbook, third edition", "not an image"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_named(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


def test_without_its_extra_heic_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(InputError, match=r"heif extra"):
        read(FILES["HEIC"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FILES)
def test_our_limit_bounds_a_frame_and_is_the_only_one(name, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    pixels, frames = 32 * 24, 2 if "animated" in name else 1
    assert read(FILES[name], max_pixels=pixels).pixels.size == 4 * pixels * frames
    with pytest.raises(InputError, match="max-pixels"):
        read(FILES[name], max_pixels=pixels - 1)
    assert Image.MAX_IMAGE_PIXELS == 10


def peak_bytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def gif_frame(side):
    return b"," + struct.pack("<4HB", 0, 0, side, side, 0) + b"\x02\x02\x44\x01\0"


@pytest.mark.parametrize(
    "source",
    [
        from_chunks([png_header(4000, 4000), (b"acTL", struct.pack(">II", 5000, 0)), (b"IDAT", b"")]),
        b"GIF89a" + struct.pack("<2H3x", 4000, 4000) + gif_frame(1) * 251 + b";",
        b"GIF89a" + struct.pack("<2H3x", 1, 1) + gif_frame(1) + gif_frame(60000) + b";",
        FILES["JPEG"].replace(b"\x08\0\x18\0\x20", b"\x08\xff\x00\xff\x00"),
        FILES["animated WEBP"][:24] + (16000).to_bytes(3, "little") * 2 + FILES["animated WEBP"][30:],
        b"P6 60000 60000 255\n",
        np.broadcast_to(np.uint8(0), (60000, 60000)),
    ],
    ids=["APNG", "GIF frames", "GIF patch", "JPEG", "WebP", "PPM", "array"],
)
def test_a_huge_image_is_refused_before_it_is_allocated(source):
    def refuse():
        with pytest.raises(InputError, match=r"too (large|long)"):
            read(source)

    probe(source)
    assert peak_bytes(refuse) < 1 << 20


def run_python(code, path):
    prelude = "import sys; from quantize.read.decode import decode\n"
    return subprocess.check_output([sys.executable, "-c", prelude + code, path], text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("kind", "options", "held"),  # by the library: libdeflate has the rows, and Pillow the picture
    [("PNG", {"compress_level": 0}, 0.75), ("JPEG", {}, 1), ("TIFF", {}, 0)],
)
def test_a_large_file_is_copied_at_most_once(kind, options, held, tmp_path):
    large = np.tile(RGB, (30, 20, 1))
    (tmp_path / "large").write_bytes(encode(large, kind, **options))
    code = """
import quantize.read.tiff  # some releases of its libraries take 60 MB, whatever the file
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
before, pixels = peak(), decode(sys.argv[1], max_pixels=10**8).pixels.first
print((peak() - before) / pixels.nbytes, pixels[-96:, -128:].mean())
"""
    copies, mean = map(float, run_python(code, tmp_path / "large").split())
    assert copies < 1.4 + held
    assert mean == pytest.approx(rgba(RGB).mean(), abs=0.1)


def test_a_png_imports_no_plugin_and_no_colour_engine(tmp_path):
    (tmp_path / "a.png").write_bytes(with_chunks(encode(GREY), (b"sRGB", b"\0")))
    modules = run_python(
        "decode(sys.argv[1], max_pixels=10**8); print(*sys.modules)", tmp_path / "a.png"
    ).split()
    assert "quantize.read.png" in modules
    assert not [name for name in modules if name.endswith(("ImagePlugin", "ImageCms", "ImageFile", "etree"))]
