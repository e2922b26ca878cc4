"""What an output says about its size, colour and turn is true of it."""

import io
import struct
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import quantize
from awkward import RGB, encode
from icc import P3, rgb_profile
from image_files import chunks_of, exif_of, rewritten, with_chunks
from quantize.metadata.refresh import refreshed
from quantize.model import Gamut, Metadata
from quantize.read.decode import decode

ORIENTATION, MAKE, CAMERA, SERIAL = 0x0112, 0x010F, 0x8769, 0xA431
WIDE = Gamut((), (), rgb_profile(P3), (12, 13))
SMALL = RGB[::8, ::8]  # 16 wide and 12 high
STALE = {0xA001: 2, 0xA002: 100_000, 0xA003: 3000, 0xA500: 2.2, SERIAL: "123"}
EXIF = exif_of({ORIENTATION: 6, 0x0100: 4000, 0x0101: 3000, MAKE: "Maker", CAMERA: STALE})
XMP = b"""<x xmlns:e="http://ns.adobe.com/exif/1.0/" xmlns:tiff="http://ns.adobe.com/tiff/1.0/"
 xmlns:xap="http://ns.adobe.com/xap/1.0/" xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/"
 e:PixelXDimension="4000" tiff:ImageLength = '3000' photoshop:ICCProfile="Ann's screen" tiff:Make="Maker">
<e:PixelYDimension>3000</e:PixelYDimension><e:ColorSpace>2</e:ColorSpace>
<xap:Thumbnails>\n<image>/9j/</image></xap:Thumbnails></x>"""


def picture_of(data, **changes):
    return replace(decode(data, max_pixels=10**6, metadata="all"), **changes)


@pytest.mark.parametrize(("gamut", "space"), [(None, 1), (WIDE, 0xFFFF)])
@pytest.mark.parametrize("format", ["png", "webp"])
def test_exif_and_xmp_describe_the_output(format, gamut, space):
    data = rewritten(picture_of(encode(SMALL, "JPEG", exif=EXIF, xmp=XMP), gamut=gamut), format)
    image = Image.open(io.BytesIO(data))
    tags = image.getexif()
    assert (image.size, tags[0x0100], tags[0x0101], tags[MAKE]) == ((12, 16), 12, 16, "Maker")
    assert tags.get_ifd(CAMERA) == {0xA001: space, 0xA002: 12, 0xA003: 16, SERIAL: "123"}
    root = ElementTree.fromstring(image.info["xmp"])
    assert list(root.attrib.values()) == ["12", "16", "Maker"]
    assert [child.text for child in root] == ["16", str(space)]


def test_a_gifs_xmp_describes_it_too():
    data = quantize.convert(encode(SMALL, "JPEG", xmp=XMP), format="gif", metadata="all").data
    assert b'PixelXDimension="16"' in data and b"Thumbnails" not in data


def test_a_side_too_long_for_16_bits_is_written_whole():
    tags = Image.Exif()
    tags.load(refreshed(picture_of(encode(SMALL, exif=EXIF), width=70_000)).exif)
    assert tags[0x0100] == tags.get_ifd(CAMERA)[0xA002] == 70_000


def test_imagemagicks_copies_of_stale_tags_are_left_out():
    keywords = [b"exif:PixelXDimension", b"exif:Orientation", b"exif:thumbnail:Compression", b"exif:Make"]
    source = with_chunks(encode(RGB), *((b"tEXt", keyword + b"\x006") for keyword in keywords))
    assert quantize.convert(source, colors=4, metadata="all").image.text == {"exif:Make": "6"}


def with_thumbnail(thumbnail, tags, tail):
    first = struct.pack("<HHHI4sHHIII", 2, MAKE, 2, 4, b"Abc", ORIENTATION, 3, 1, 6, 38)
    second = struct.pack("<HHHIIHHIII", 2, tags[0], 4, 1, 68, tags[1], 4, 1, len(thumbnail), 0)
    return b"Exif\0\0II*\0\x08\0\0\0" + first + second + thumbnail + tail


@pytest.mark.parametrize("tail", [b"", b"more data"])
@pytest.mark.parametrize("tags", [(0x0201, 0x0202), (0x0111, 0x0117)])
@pytest.mark.parametrize("format", ["png", "webp"])
def test_the_thumbnail_is_gone(format, tags, tail):
    source = encode(SMALL, "JPEG", exif=with_thumbnail(b"\xff\xd8UNCROPPED", tags, tail))
    assert Image.open(io.BytesIO(source)).getexif().get_ifd(-1)
    result = quantize.convert(source, format=format, metadata="all")
    assert b"UNCROPPED" not in result.data and tail in result.data
    assert (result.image.getexif()[MAKE], result.image.getexif().get_ifd(-1)) == ("Abc", {})


@given(st.sampled_from([EXIF, with_thumbnail(b"\xff\xd8jpeg", (0x0201, 0x0202), b"")]), st.data())
def test_damaged_exif_never_raises_or_grows(block, data):
    block = bytearray(block[6:])
    for _ in range(3):
        block[data.draw(st.integers(4, len(block) - 1))] = data.draw(st.integers(0, 255))
    block = bytes(block[: data.draw(st.integers(8, len(block)))])
    assert len(refreshed(picture_of(SMALL, metadata=Metadata(exif=block))).exif) <= len(block)


@pytest.mark.parametrize("code_points", [(12, 13), None])
def test_a_png_has_its_gamut_before_its_palette(code_points):
    picture = picture_of(SMALL // 64 * 64, gamut=WIDE._replace(code_points=code_points))
    data = rewritten(picture, "png")
    kinds = [kind for kind, _ in chunks_of(data)]
    assert kinds == [b"IHDR", *[b"cICP"] * bool(code_points), b"iCCP", b"PLTE", b"IDAT", b"IEND"]
    assert dict(chunks_of(data)).get(b"cICP") == (code_points and bytes([12, 13, 0, 1]))
    assert Image.open(io.BytesIO(data)).info["icc_profile"] == WIDE.profile


@pytest.mark.parametrize("frames", [[], [Image.fromarray(255 - SMALL)]])
def test_a_webp_has_its_profile_right_after_its_header(frames):
    data = rewritten(picture_of(encode(SMALL, save_all=True, append_images=frames), gamut=WIDE), "webp")
    assert (data[12:16], data[30:34]) == (b"VP8X", b"ICCP")
    assert Image.open(io.BytesIO(data)).info["icc_profile"] == WIDE.profile


NOISE = np.random.default_rng(0).integers(0, 2, (40, 60), np.uint8) * 255
TIGHT = quantize.convert(NOISE).data
TURN = b"eXIf", exif_of({ORIENTATION: 6})[6:]
XMP_TURN = b"iTXt", b'XML:com.adobe.xmp\0\0\0\0\0<x tiff:Orientation="6"/>'


@pytest.mark.parametrize("policy", ["default", "all", "none"])
@pytest.mark.parametrize("colors", [256, 1])
def test_a_turn_after_the_pixels_is_never_moved_before_them(policy, colors):
    result = quantize.convert(with_chunks(TIGHT, TURN, at=-1), metadata=policy, colors=colors)
    assert "exif" not in Image.open(io.BytesIO(result.data)).info
    assert result.image.size == (result.width, result.height) == (60, 40)


@pytest.mark.parametrize(
    ("data", "size"),
    [
        (with_chunks(TIGHT, TURN, at=-1), (60, 40)),
        (with_chunks(TIGHT, XMP_TURN), (60, 40)),
        (with_chunks(TIGHT, TURN), (40, 60)),
        (with_chunks(with_chunks(TIGHT, TURN), (b"eXIf", exif_of({ORIENTATION: 1})[6:]), at=-1), (40, 60)),
    ],
    ids=["late", "XMP", "early", "both"],
)
def test_the_image_of_a_kept_file_is_turned_as_browsers_turn_it(data, size):
    result = quantize.convert(data)
    assert replace(result, data=data, kept="a reason").image.size == (result.width, result.height) == size
