"""Parts of a format that Pillow passes over."""

import io
import struct

import numpy as np
import pytest
from PIL import Image

from awkward import ALPHA, RGB, RGBA, encode, rgba, turned, visible_error
from icc import P3, p3_to_srgb8, rgb_profile, to_linear
from image_files import exif_of, largest_error, read, still, with_chunks
from quantize import InputError
from read_back import without_hidden

PROFILE, FROM_P3 = rgb_profile(P3), rgba(p3_to_srgb8(to_linear(RGB / 255)))
ARGB = (0xFF0000, 0xFF00, 0xFF, 0xFF000000)


def bmp(rows, masks=ARGB, compression=3, space=b"BGRs", profile=b"", is_top_down=False):
    """A version 5 BMP of one number a pixel."""
    height, width = rows.shape[:2]
    body = b"".join(row.tobytes() + bytes(-row.nbytes % 4) for row in rows[:: 1 if is_top_down else -1])
    size = width, -height if is_top_down else height
    info = struct.pack("<IiiHHI20x4I52s", 124, *size, 1, 8 * rows[0, 0].nbytes, compression, *masks, space)
    info += struct.pack("<4I", 0, 124 + len(body), len(profile), 0)
    return b"BM" + struct.pack("<I4xI", 138 + len(body + profile), 138) + info + body + profile


def bgra(pixels):
    return np.ascontiguousarray(pixels[..., [2, 1, 0, 3]])


@pytest.mark.parametrize("is_top_down", [False, True])
@pytest.mark.parametrize("compression", [0, 3])
def test_alpha_in_a_bmp(compression, is_top_down):
    options = {"compression": compression, "is_top_down": is_top_down}
    assert np.array_equal(still(bmp(bgra(RGBA), **options)), without_hidden(RGBA))
    assert np.array_equal(still(bmp(bgra(rgba(RGB, 0)), **options)), rgba(RGB))
    data = bmp(np.array([[0xFC00, 0x03E0, 0x801F], [0] * 3], "<u2"), (0x7C00, 0x3E0, 0x1F, 0x8000), **options)
    assert still(data).tolist() == [[[255, 0, 0, 255], [0] * 4, [0, 0, 255, 255]], [[0] * 4] * 3]


def test_a_bmps_colour_space():
    pixels = bgra(rgba(RGB))
    assert largest_error(still(bmp(pixels, space=b"DEBM", profile=PROFILE)), FROM_P3) <= 1
    assert "another file" in read(bmp(pixels, space=b"KNIL", profile=b"a.icc\0")).notes[0]
    corners = [
        round(v * 2**30) for x, y in ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06)) for v in (x, y, 1 - x - y)
    ]
    calibrated = bmp(pixels, space=struct.pack("<4x12i", *corners, *[2 << 16] * 3))
    assert largest_error(still(calibrated), rgba(p3_to_srgb8((RGB / 255) ** 2))) <= 1


def test_a_profile_in_jpeg_2000():
    data = bytearray(encode(RGBA, "JPEG2000"))
    header, color = data.index(b"jp2h") - 4, data.index(b"colr") - 4
    data[color : color + 15] = struct.pack(">I4s3s", 11 + len(PROFILE), b"colr", b"\2") + PROFILE
    struct.pack_into(">I", data, header, int.from_bytes(data[header : header + 4]) + len(PROFILE) - 4)
    assert largest_error(still(data), without_hidden(rgba(FROM_P3, ALPHA))) <= 1


def cropped_avif(orientation, *fractions):
    """A profile of 28 bytes makes a property as long as a crop, which then takes its place."""
    data = turned(RGB, orientation, "AVIF", quality=100, subsampling="4:4:4", speed=10, icc_profile=b"#" * 28)
    data = bytearray(data.replace(b"colrprof" + b"#" * 28, b"clap" + struct.pack(">8i", *fractions)))
    first = data.index(b"ipma") + 15
    for at in range(first, first + data[first - 1]):
        data[at] |= 0x80  # essential, as a crop must be
    return data


def test_an_avif_is_cropped_and_then_turned():
    assert visible_error(still(cropped_avif(1, 64, 1, 64, 2, -16, 1, 8, 1)), rgba(RGB[40:72, 16:80])) < 1.5
    assert visible_error(still(cropped_avif(6, 32, 1, 128, 1, -32, 1, 0, 1)), rgba(RGB[:32])) < 1.5
    with pytest.raises(InputError, match="crop"):
        read(cropped_avif(1, 64, 1, 32, 1, 100, 1, 0, 1))


@pytest.mark.filterwarnings("error")
def test_damaged_exif_in_an_avif_raises_no_warning():
    data = encode(RGB, "AVIF", speed=10, exif=exif_of({0x010F: "Camera"}))
    assert still(data.replace(b"MM\0*\0\0\0\x08\0\1", b"MM\0*\0\0\0\x08\0\x09")).shape == RGBA.shape


def test_an_orientation_after_the_pixels_is_ignored(tmp_path):
    (path := tmp_path / "late.png").write_bytes(
        with_chunks(encode(RGB), (b"eXIf", exif_of({0x0112: 6})[6:]), at=-1)
    )
    with Image.open(path) as loaded:
        loaded.load()
        for source in (path, Image.open(io.BytesIO(path.read_bytes())), loaded):
            assert np.array_equal(still(source), rgba(RGB))


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "AVIF"])
def test_hasty_frames_last_as_long_as_in_browsers(kind):
    rest = [Image.fromarray(255 - RGB), Image.fromarray(RGB // 2)]
    data = encode(RGB, kind, save_all=True, append_images=rest, duration=[10, 20, 10], speed=10)
    assert read(data).durations == (100, 20, 100)
