"""Copies of the formats that are not written: the same picture, without what is private."""

import io
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

from awkward import RGB, encode
from icc import P3, cmyk_profile, rgb_profile
from image_files import exif_of, heic, read, tiff
from metadata.tags import ORIENTATION, SECRET, exif_tags, iptc, photoshop_resource
from quantize.errors import InputError
from quantize.metadata.scrub import scrub
from quantize.model import Metadata
from quantize.read.identify import identify

AUTHOR, RIGHTS = "Ann Lee", "(c) 2024 A & B"
PROFILE = rgb_profile(P3)
TAGS, IPTC = exif_tags(AUTHOR, RIGHTS), iptc(AUTHOR, RIGHTS)
EXIF = exif_of(TAGS)
XMP = f"""<?xpacket begin=""?><x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" dc:coverage="SECRET">
<dc:creator><rdf:Seq><rdf:li>{AUTHOR}</rdf:li></rdf:Seq></dc:creator>
<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">(c) 2024 A &amp; B</rdf:li></rdf:Alt></dc:rights>
</rdf:Description></rdf:RDF></x:xmpmeta>""".encode()
SMALL = Image.fromarray(RGB[:32, :48])


def segment(marker, payload):
    return struct.pack(">2BH", 0xFF, marker, len(payload) + 2) + payload


def box(kind, payload):
    return struct.pack(">I4s", len(payload) + 8, kind) + payload


def progressive_with_a_late_comment():
    data = encode(SMALL, "JPEG", progressive=True, exif=EXIF, restart_marker_blocks=2)
    last_scan = data.rindex(b"\xff\xda")
    return data[:last_scan] + segment(0xFE, SECRET) + data[last_scan:] + SECRET


def with_thumbnail():
    jfif = segment(0xE0, b"JFIF\0\1\1\1\0\x48\0\x48\2\1" + SECRET)
    return b"\xff\xd8" + jfif + encode(SMALL, "JPEG", xmp=XMP)[20:]


PHOTOSHOP = segment(0xED, b"Photoshop 3.0\0" + photoshop_resource(IPTC))
FILES = {
    "JPEG EXIF": lambda: encode(SMALL, "JPEG", exif=EXIF, icc_profile=PROFILE, comment=SECRET),
    "JPEG XMP": with_thumbnail,
    "JPEG IPTC": lambda: encode(SMALL, "JPEG", dpi=(144, 144), extra=PHOTOSHOP + segment(0xEB, SECRET)),
    "JPEG progressive": progressive_with_a_late_comment,
    "JPEG RGB": lambda: encode(SMALL, "JPEG", keep_rgb=True, exif=EXIF),
    "JPEG CMYK": lambda: encode(SMALL.convert("CMYK"), "JPEG", exif=EXIF, icc_profile=cmyk_profile()),
    "JPEG with a second picture": lambda: encode(
        SMALL, "MPO", save_all=True, append_images=[SMALL], exif=EXIF
    ),
    "AVIF EXIF": lambda: (
        encode(SMALL, "AVIF", exif=EXIF, icc_profile=PROFILE, speed=10) + box(b"uuid", SECRET * 3)
    ),
    "AVIF XMP": lambda: encode(SMALL, "AVIF", xmp=XMP, speed=10),
    "AVIF animated": lambda: encode(
        SMALL,
        "AVIF",
        save_all=True,
        append_images=[SMALL.rotate(180)],
        exif=exif_of({**TAGS, ORIENTATION: 1}),
        xmp=XMP,
        speed=10,
    ),
    "HEIC": lambda: heic(SMALL, exif=EXIF, xmp=XMP, icc_profile=PROFILE),
    "TIFF EXIF": lambda: encode(RGB, "TIFF", tiffinfo=TAGS, icc_profile=PROFILE) + SECRET,
    "TIFF XMP": lambda: tiff(RGB, tile=(32, 32), compression="zlib", extratags=[(700, 1, len(XMP), XMP)]),
    "BigTIFF IPTC": lambda: tiff(RGB, bigtiff=True, byteorder=">", extratags=[(33723, 7, len(IPTC), IPTC)]),
}


def scrubbed(data, policy="default"):
    return scrub(data, identify(io.BytesIO(data)), policy)


@pytest.mark.parametrize("name", FILES)
def test_a_copy_looks_the_same_and_holds_what_the_policy_carries(name):
    data = FILES[name]()
    before = read(data, keeps_gamut=lambda format: True)
    assert SECRET in data
    assert (before.metadata.author, before.metadata.copyright) == (AUTHOR, RIGHTS)
    assert scrubbed(data, "all") == data
    for policy, carried in (("default", before.metadata), ("none", Metadata())):
        copy = scrubbed(data, policy)
        after = read(copy, keeps_gamut=lambda format: True)
        assert SECRET not in copy
        assert np.array_equal(after.pixels, before.pixels)
        assert (after.gamut, after.metadata) == (before.gamut, carried)
        assert scrubbed(copy, policy) == copy


def test_every_page_of_a_tiff_stays_and_is_scrubbed():
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        for page, settings in ((RGB, {"subifds": 1}), (RGB[::2, ::2], {}), (RGB[::-1], {})):
            writer.write(page, description="SECRET", metadata=None, **settings)
    with tifffile.TiffFile(io.BytesIO(copy := scrubbed(file.getvalue()))) as after:
        first, second = after.pages
        assert np.array_equal(first.pages[0].asarray(), RGB[::2, ::2])
        assert np.array_equal([first.asarray(), second.asarray()], [RGB, RGB[::-1]])
    assert SECRET not in copy


def test_jpeg_2000_loses_its_boxes_of_metadata():
    data = encode(SMALL, "JPEG2000") + box(b"xml ", XMP)
    assert SECRET not in (copy := scrubbed(data))
    assert np.array_equal(read(copy).pixels, read(data).pixels)


@pytest.mark.parametrize("name", ["JPEG EXIF", "AVIF XMP", "TIFF XMP"])
def test_a_file_that_is_cut_short_is_refused(name):
    data = FILES[name]()
    with pytest.raises(InputError, match="truncated"):
        scrubbed(data[: len(data) // 2])
