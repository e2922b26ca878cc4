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


def with_comment_in_a_tile():
    data = bytearray(encode(SMALL, "JPEG2000", no_jp2=True, tile_size=(16, 16), comment=SECRET))
    tile, comment = data.rindex(b"\xff\x90\0\x0a"), segment(0x64, b"\0\1" + SECRET)
    data[tile + 6 : tile + 10] = (int.from_bytes(data[tile + 6 : tile + 10]) + len(comment)).to_bytes(4)
    return bytes(data[: tile + 12] + comment + data[tile + 12 :])


def tga_with_notes():
    data = encode(SMALL, "TGA", id_section=SECRET)[:-26]
    extension = struct.pack("<H41s324s12x41s6x41s27xB", 495, AUTHOR.encode(), SECRET, SECRET, SECRET, 3)
    directory = struct.pack("<2H2I", 1, 7, len(data), len(SECRET))
    places = struct.pack("<2I", len(data) + len(SECRET + directory), len(data + SECRET))
    return data + SECRET + directory + extension + places + b"TRUEVISION-XFILE.\0"


def tiff_of_jpeg_files():
    strips = [encode(RGB[top : top + 16, :48], "JPEG", exif=EXIF, comment=SECRET) + SECRET for top in (0, 16)]
    layout = {"shape": (32, 48, 3), "dtype": "u1", "rowsperstrip": 16, "photometric": "ycbcr"}
    tifffile.imwrite(file := io.BytesIO(), iter(strips), compression="jpeg", metadata=None, **layout)
    return file.getvalue()


COMMENTED = {
    "JPEG 2000": lambda: encode(SMALL, "JPEG2000", comment=SECRET),
    "JPEG 2000 codestream": with_comment_in_a_tile,
    "PPM": lambda: b"P6\n#SECRET\n2 # SECRET\r1\n#SECRET\n255\n#ab\n#c",
    "PBM": lambda: b"P4 #SECRET\n9 1\n#a",
    "plain PGM": lambda: b"P2\n# SECRET\n2 1 9\n3 #SECRET\n4\n#SECRET",
    "TGA": tga_with_notes,
    "TIFF of JPEG files": tiff_of_jpeg_files,
}


@pytest.mark.parametrize("name", COMMENTED)
def test_comments_and_what_lies_among_the_pixels_go_too(name):
    data = COMMENTED[name]()
    assert SECRET in data and SECRET not in (copy := scrubbed(data))
    assert np.array_equal(read(copy).pixels, read(data).pixels)
    assert scrubbed(copy) == copy


def test_every_image_of_a_pnm_loses_its_comments_but_not_its_credits():
    film = b"P5 #SECRET\n#(c) Ann\n1 1 999\n#a" * 2
    assert scrubbed(film) == film.replace(SECRET, b"")
    assert scrubbed(film, "none") == b"P5 #\n#\n1 1 999\n#a" * 2


@pytest.mark.parametrize("policy", ["default", "none"])
@pytest.mark.parametrize(("declared", "is_scaled"), [((24, 8), True), ((48, 32), False), ((960, 640), False)])
def test_a_jpeg_keeps_the_tags_by_which_browsers_scale_it(policy, declared, is_scaled):
    size, resolution = dict(zip((0xA002, 0xA003), declared, strict=True)), {282: 144, 283: 288, 296: 2}
    data = encode(
        SMALL, "JPEG", dpi=(72, 72), exif=exif_of({**resolution, 0x8769: {**size, 0xA431: "SECRET"}})
    )
    tags = Image.open(io.BytesIO(copy := scrubbed(data, policy))).getexif()
    assert tags.get_ifd(0x8769) == (size if is_scaled else {})
    assert (resolution.items() <= dict(tags).items()) == is_scaled
    assert SECRET not in copy and scrubbed(copy, policy) == copy


@pytest.mark.parametrize("name", ["JPEG EXIF", "AVIF XMP", "TIFF XMP"])
def test_a_file_that_is_cut_short_is_refused(name):
    data = FILES[name]()
    with pytest.raises(InputError, match="truncated"):
        scrubbed(data[: len(data) // 2])
