"""What is carried to an output, and what is left in a kept copy."""

import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import quantize
from awkward import CASES, RGB, RGBA, encode
from icc import P3, rgb_profile
from image_files import chunks_of, exif_of, gif_with, read, with_chunks
from metadata.tags import (
    ARTIST,
    CAMERA,
    COPYRIGHT,
    GPS,
    MAKE,
    ORIENTATION,
    SECRET,
    exif_tags,
    iptc,
    photoshop_resource,
)
from quantize.metadata.blocks import gif_extensions, png_chunks
from quantize.metadata.scrub import scrub
from quantize.model import Metadata

AUTHOR, RIGHTS = "Zoë 山田", "© 2024 A & B"
TAGS = exif_tags(AUTHOR.encode(), RIGHTS.encode())
PHOTOSHOP = photoshop_resource(iptc(AUTHOR, RIGHTS))
EXIF = exif_of(TAGS)
XMP = f"""<?xpacket begin="\ufeff"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:tiff="http://ns.adobe.com/tiff/1.0/"
 tiff:Model="SECRET" tiff:Orientation="6">
<dc:creator><rdf:Seq><rdf:li>{AUTHOR}</rdf:li></rdf:Seq></dc:creator>
<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">© 2024 A &amp; B</rdf:li><rdf:li xml:lang="de">Nein</rdf:li>
</rdf:Alt></dc:rights></rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>""".encode()
XMP_CHUNK = b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + XMP
FORMATS, POLICIES = ("png", "gif", "webp"), ("default", "all", "none")


def raw_profile(name, block):
    text = f"\n{name}\n{len(block):8}\n{block.hex()}\n"
    return b"zTXt", f"Raw profile type {name}\0\0".encode() + zlib.compress(text.encode())


def unwritten(tags):
    """Given bytes, Pillow's AVIF writer would read them and write them back as ASCII."""
    block = Image.Exif()
    block.update(tags)
    return block


def jpeg_with_iptc():
    segment = b"Photoshop 3.0\0" + PHOTOSHOP
    return encode(RGB, "JPEG", extra=b"\xff\xed" + struct.pack(">H", len(segment) + 2) + segment)


def comment(text):
    return b"!\xfe" + bytes([len(text.encode())]) + text.encode() + b"\0"


def webp_with_private_chunks():
    data = encode(RGBA, "WEBP", save_all=True, append_images=[Image.fromarray(RGB)], duration=50, xmp=XMP)
    private, frame = b"priv\6\0\0\0" + SECRET, data.index(b"ANMF")
    (size,) = struct.unpack_from("<I", data, frame + 4)
    end = frame + 8 + size
    body = (
        data[8 : frame + 4]
        + struct.pack("<I", size + 14)
        + data[frame + 8 : end]
        + private
        + data[end:]
        + private
    )
    return b"RIFF" + struct.pack("<I", len(body)) + body + SECRET


PNG, GIF = encode(RGB), encode(RGB, "GIF")
KEEPABLE = {
    "PNG EXIF": encode(RGB, exif=EXIF, icc_profile=rgb_profile(P3)),
    "PNG EXIF last": with_chunks(PNG, (b"eXIf", EXIF[6:]), at=-1),
    "PNG raw EXIF": with_chunks(PNG, raw_profile("exif", EXIF)),
    "PNG raw XMP": with_chunks(PNG, raw_profile("xmp", XMP)),
    "PNG raw IPTC": with_chunks(PNG, raw_profile("8bim", PHOTOSHOP)),
    "PNG XMP": with_chunks(PNG, XMP_CHUNK, at=-1),
    "PNG text": with_chunks(
        encode(RGB, dpi=(144, 144)),
        (b"iTXt", b"Author\0\0\0ja\0\0" + AUTHOR.encode()),
        (b"tEXt", b"Copyright\0" + RIGHTS.encode("latin-1")),
        (b"tEXt", b"exif:GPSLatitude\0" + SECRET),
        (b"prVt", SECRET),
    )
    + SECRET,
    "GIF comments": gif_with(GIF, *map(comment, [f"Author: {AUTHOR}", RIGHTS, "SECRET place"])) + SECRET,
    "GIF XMP": gif_with(
        GIF, b"!\xff\x0bXMP DataXMP" + XMP + bytes([1, *range(255, -1, -1), 0]), b"!\xff\6SECRET\0"
    ),
    "WebP EXIF": encode(RGBA, "WEBP", exif=EXIF, icc_profile=rgb_profile(P3)),
    "WebP lossy": encode(RGBA, "WEBP", lossless=False, xmp=XMP),
    "WebP animated": webp_with_private_chunks(),
}
SOURCES = {
    **KEEPABLE,
    "JPEG EXIF": encode(RGB, "JPEG", exif=EXIF, comment=SECRET),
    "JPEG XMP": encode(RGB, "JPEG", xmp=XMP),
    "JPEG IPTC": jpeg_with_iptc(),
    "TIFF": encode(RGB, "TIFF", tiffinfo=TAGS),
    "AVIF": encode(RGB, "AVIF", exif=unwritten(TAGS), speed=10),
}
UNTURNED = ("PNG EXIF last", "PNG raw EXIF")  # browsers look for no orientation there


def leaks(data):
    return SECRET in data or b"Raw profile" in data or b"xmpmeta" in data


@pytest.mark.parametrize("name", SOURCES)
def test_credits_are_found_wherever_they_are_kept(name):
    found = read(SOURCES[name]).metadata
    assert found == Metadata(found.dpi, AUTHOR, RIGHTS)
    if "EXIF" in name or name in ("TIFF", "AVIF"):
        assert found.dpi == ((300, 150) if name in UNTURNED else (150, 300))  # turned with the picture
    assert read(SOURCES[name], metadata="none").metadata == Metadata()


def test_a_credit_with_a_wrong_length_takes_no_camera_data_along():
    block = exif_of({ARTIST: "Ann Lee", **CAMERA})
    entry = struct.pack(">HHI", ARTIST, 2, 8)
    assert entry in block
    assert read(encode(RGB, exif=block.replace(entry, entry[:-1] + b"\xff"))).metadata.author == "Ann Lee"


def test_no_resolution_is_made_up():
    for kind in ("JPEG", "TIFF", "PNG"):
        data = encode(RGB, kind, exif=exif_of({MAKE: "x"}))
        assert read(data).metadata.dpi is read(Image.open(io.BytesIO(data))).metadata.dpi is None


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", SOURCES)
def test_outputs_keep_credits_and_leak_nothing(name, format):
    data = quantize.convert(SOURCES[name], format=format, effort="fast").data
    assert not leaks(data)
    before, after = read(SOURCES[name]).metadata, read(data).metadata
    assert (after.author, after.copyright) == (AUTHOR, RIGHTS)
    assert after.dpi == (pytest.approx(before.dpi, abs=0.02) if before.dpi and format != "gif" else None)


def test_other_readers_find_the_credits():
    source = encode(RGB, "JPEG", dpi=(300, 300), exif=exif_of({ARTIST: "Ann", COPYRIGHT: "CC0"}))
    png, gif, webp = (quantize.convert(source, format=format).image for format in FORMATS)
    assert (png.text, round(png.info["dpi"][0])) == ({"Author": "Ann", "Copyright": "CC0"}, 300)
    assert gif.info["comment"] == b"Author: Ann\nCopyright: CC0"
    assert dict(webp.getexif()) == {ARTIST: "Ann", COPYRIGHT: "CC0", 0x011A: 300, 0x011B: 300}


@pytest.mark.parametrize("format", ["png", "webp"])
@pytest.mark.parametrize("name", ["JPEG EXIF", "TIFF"])
def test_all_carries_the_camera_data_but_not_the_turn(name, format):
    image = quantize.convert(SOURCES[name], format=format, metadata="all").image
    tags = image.getexif()
    assert (image.size, tags[MAKE], tags.get_ifd(GPS)) == ((96, 128), CAMERA[MAKE], CAMERA[GPS])
    assert ORIENTATION not in tags


@pytest.mark.parametrize("format", FORMATS)
def test_all_carries_xmp_but_not_its_turn(format):
    data = quantize.convert(SOURCES["JPEG XMP"], format=format, metadata="all").data
    assert XMP.replace(b'Orientation="6"', b'Orientation="1"') in data


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", ["PNG text", "JPEG EXIF", "JPEG XMP", "GIF comments"])
def test_our_own_output_is_a_fixed_point(name, format, policy):
    def convert(source):
        # From a PIL image there is no original to give way to, so this encodes again.
        return quantize.convert(
            Image.open(io.BytesIO(source)), format=format, metadata=policy, effort="fast"
        ).data

    once = convert(SOURCES[name])
    assert scrub(once, format, policy) == once
    assert convert(once) == once


@given(st.text(max_size=400), st.floats(2, 100_000))
def test_any_credit_is_stable_after_one_reading(text, dpi):
    def through_png(metadata):
        return read(with_chunks(PNG, *png_chunks(metadata))).metadata

    def through_gif(metadata):
        return read(gif_with(GIF, gif_extensions(metadata))).metadata

    for through in (through_png, through_gif):
        once = through(Metadata((dpi, dpi), f"a{text}z"))
        assert once.author == f"a{text}z".replace("\0", " ")
        assert through(once) == once


@pytest.mark.parametrize("policy", ["default", "none"])
@pytest.mark.parametrize("name", KEEPABLE)
def test_a_scrubbed_copy_looks_the_same_and_leaks_nothing(name, policy):
    data, before = KEEPABLE[name], read(KEEPABLE[name], metadata=policy)
    copy = scrub(data, before.source_format, policy)
    after = read(copy, metadata="all")
    assert not leaks(copy)
    assert len(copy) < len(data)
    assert scrub(copy, before.source_format, policy) == copy
    assert np.array_equal(after.pixels, before.pixels)
    assert after.durations == before.durations
    assert (after.metadata.author, after.metadata.copyright) == (
        before.metadata.author,
        before.metadata.copyright,
    )
    assert after.metadata.dpi == pytest.approx(before.metadata.dpi, abs=0.02)
    is_turned = "EXIF" in name and name not in UNTURNED
    assert Image.open(io.BytesIO(copy)).getexif().get(ORIENTATION) == (6 if is_turned else None)


def test_scrubbing_never_adds_a_byte():
    tight = [
        {ARTIST: "abc"},
        {ORIENTATION: 3, ARTIST: "a", COPYRIGHT: "é".encode()},
        {0x011A: 72, 0x011B: 72},
    ]
    tight += [{ARTIST: "é".encode("latin-1") * 30}, {ORIENTATION: 3, 0x011A: 72, 0x011B: 72}]
    long_notice = XMP.replace(b"2024", b"all rights reserved " * 500)
    files = [encode(RGB, kind, exif=exif_of(tags)) for tags in tight for kind in ("PNG", "WEBP")]
    files += [with_chunks(PNG, (b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(long_notice)))]
    files += [PNG[:-12], GIF[:-1], *(case.data for case in CASES if case.frames is not None)]
    for data in files:
        before = read(data)
        if before.source_format in FORMATS:
            copy = scrub(data, before.source_format, "default")
            after = read(copy)
            assert len(copy) <= len(data)
            assert scrub(copy, before.source_format, "default") == copy
            assert np.array_equal(after.pixels, before.pixels)
            assert (after.plays, after.metadata.copyright) == (before.plays, before.metadata.copyright)


def test_a_kept_original_is_scrubbed():
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    result = quantize.convert(encode(noise, "WEBP", lossless=False, quality=5, exif=EXIF))
    assert result.kept
    assert not leaks(result.data)
    assert read(result.data).metadata == Metadata((150, 300), AUTHOR, RIGHTS)


def test_scrubbing_leaves_the_pixel_data_as_it_is():
    data = KEEPABLE["PNG text"][: -len(SECRET)]
    kinds = [kind for kind, _ in chunks_of(scrub(data, "png", "default"))]
    assert kinds == [b"IHDR", b"iTXt", b"tEXt", b"pHYs", b"IDAT", b"IEND"]
    assert scrub(data, "png", "none") == PNG
