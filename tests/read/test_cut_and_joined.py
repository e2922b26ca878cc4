"""Files that lack a part, and streams that hold more than one image."""

import io

import numpy as np
import pytest
from PIL import Image, ImageFile

from awkward import GREY, RGB, encode
from image_files import exif_of, gif, read, still
from quantize import InputError
from quantize.read.concatenated import split_images

NOISE = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
END, EXIF = b"\xff\xd9", exif_of({0x010F: "Camera"})
JPEG = encode(RGB, "JPEG")
PHONE = encode(RGB, "MPO", save_all=True, append_images=[Image.fromarray(GREY)], exif=EXIF)


@pytest.mark.parametrize("ending", [b"", END])
def test_a_jpeg_cut_before_its_scan_is_refused(ending):
    with pytest.raises(InputError, match="truncated"):
        read(JPEG[: JPEG.index(b"\xff\xda")] + ending)


@pytest.mark.parametrize("options", [{}, {"optimize": True, "subsampling": 2}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("pixels", [NOISE, GREY, np.zeros((400, 400, 3), np.uint8)], ids=range(3))
def test_a_jpeg_cut_inside_its_scan_and_closed_is_refused(pixels, options):
    data = encode(pixels, "JPEG", **options)
    start = data.index(b"\xff\xda") + 14
    for share in (0, 0.1, 0.5, 0.9):
        with pytest.raises(InputError, match="truncated"):
            read(data[: start + int(share * (len(data) - start))] + END)


def test_cut_pixels_are_refused_although_the_program_lets_pillow_make_them_up(monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    taller = bytearray(encode(NOISE[..., 0], "GIF", interlace=False))
    size = taller.index(b",\0\0\0\0@\0@\0") + 5
    taller[8] = taller[size + 2] = 128
    for data in (encode(NOISE, "JPEG")[:-500] + END, bytes(taller)):
        with pytest.raises(InputError, match="truncated"):
            read(data)


def test_a_progressive_jpeg_that_lacks_scans_is_refused():
    data = encode(NOISE, "JPEG", progressive=True)
    for length in range(300, data.rindex(b"\xff\xda"), 199):
        with pytest.raises(InputError, match="truncated"):
            read(data[:length] + END)


@pytest.mark.parametrize(
    "ending", [b"", b"\xff\xff" + END, bytes(9) + END, END + b"\0\0\0\x18ftypmp42" + JPEG]
)
def test_a_whole_scan_is_read_however_the_file_ends(ending):
    assert np.array_equal(still(JPEG[:-2] + ending), still(JPEG))


def test_a_gif_cut_between_blocks_is_refused():
    data = gif(*[([number, 0], 0, {"duration": 50}) for number in range(3)])
    for length in range(25, len(data)):
        with pytest.raises(InputError, match="truncated"):
            read(data[:length])


FILES = {
    **{kind: encode(RGB, kind) for kind in ("PNG", "JPEG", "PPM", "GIF", "BMP", "WEBP", "QOI")},
    **{kind: encode(RGB, kind) for kind in ("TIFF", "TGA", "PCX", "JPEG2000")},
    "bare JPEG 2000": encode(RGB, "JPEG2000", no_jp2=True),
    "TIFF with its directory last": encode(RGB, "TIFF", compression="tiff_lzw"),
    "packed TGA": encode(np.tile(NOISE // 64 * 64, (8, 1, 1)), "TGA", rle=True),
    "TGA without a footer": encode(GREY, "TGA")[:-26],
    "long PCX": encode(np.tile(NOISE | 128, (8, 1, 1)), "PCX"),
    "PCX with a table": encode(GREY, "PCX"),
    "PGM": b"P5\n# P5 is grey\n2 1\n65535\nP5 \n",
    "PBM": encode(GREY[:, :99] > 99, "PPM"),
    "plain": b"P2 2 1 255\n# P2 too\n1 2\n",
    "photo": encode(RGB, "JPEG", exif=EXIF),
    "phone": PHONE,
}


@pytest.mark.parametrize("name", FILES)
def test_several_images_in_one_stream_are_split_and_refused(name):
    data = FILES[name]
    spans = split_images(io.BytesIO(data * 3), read(data).source_format)
    assert [(data * 3)[span] for span in spans] == [data] * 3
    with pytest.raises(InputError, match=r"several .* images"):
        read(data * 2)


def test_photos_of_different_sizes_are_several_images():
    with pytest.raises(InputError, match="several"):
        read(FILES["photo"] + encode(RGB[:40], "JPEG", exif=EXIF))


@pytest.mark.parametrize(
    "data",
    [
        PHONE,
        FILES["photo"] + encode(RGB[::4, ::4], "JPEG"),
        encode(RGB, "JPEG", xmp=b"<Container:Directory/>") + JPEG,
        FILES["PNG"] + b"PAYLOAD" + FILES["PNG"],
        FILES["PPM"] + b"\n",
    ],
    ids=["multi-picture", "preview", "depth map", "payload", "newline"],
)
def test_what_is_attached_to_an_image_is_no_second_one(data):
    assert read(data).pixels.shape == (1, *GREY.shape, 4)
