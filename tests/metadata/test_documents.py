"""Files that are also documents: what a replacement must carry, and what forbids one."""

import io
import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import quantize
from awkward import RGB, encode
from image_files import chunks_of, exif_of, gif_with, rewritten, with_chunks
from quantize.metadata.survey import Extras, survey
from quantize.read.decode import decode

SMALL = RGB[::8, ::8]
PNG, GIF, WEBP = (encode(SMALL, kind) for kind in ("PNG", "GIF", "WEBP"))
MOVING = {"save_all": True, "append_images": [Image.fromarray(255 - SMALL)], "duration": 50}
DRAW_IO = b"tEXt", b"mxfile\0" + b"%3Cmxfile%3E" * 100
EXCALIDRAW = b"tEXt", b"application/vnd.excalidraw+json\0" + bytes(range(32, 256)) * 4 + b"\xc3\xa9 "
COMFY_UI = b"tEXt", b'workflow\0{"nodes": [' + b'{"id": 1}, ' * 200 + b"]}\n"
TITLE = b"iTXt", "Title\0\0\0ja\0題\0山".encode()
PACKED = b"zTXt", b"Description\0\0" + zlib.compress(b"A parrot. " * 100)
TEXTS = [EXCALIDRAW, DRAW_IO, COMFY_UI, TITLE, PACKED]
AUTHOR = b"tEXt", b"Author\0Ann"
NOTE, APPLICATION = b"!\xfe\x08 a\0note\xff\0", b"!\xff\x0bSOMEAPP 1.0\x04data\0"


def whole(kind, payload):
    return struct.pack(">I", len(payload)) + kind + payload + struct.pack(">I", zlib.crc32(kind + payload))


def webp_with(*chunks, webp=WEBP):
    body = b"".join([webp[8:], *chunks])
    return b"RIFF" + struct.pack("<I", len(body)) + body


def replacement(data, format, policy):
    picture = decode(data, max_pixels=10**6, metadata=policy)
    metadata = replace(picture.metadata, blocks=survey(data, format).blocks)
    return rewritten(replace(picture, metadata=metadata), format)


def png_document(png):
    early = with_chunks(png, *TEXTS[:3], AUTHOR, (b"grAb", bytes(8)), (b"npTc", b"patch"), (b"sTER", b"\0"))
    return with_chunks(early, (b"saVe", b"game"), *TEXTS[3:], at=-1)


IN_PNG = [whole(*chunk) for chunk in (*TEXTS, (b"grAb", bytes(8)), (b"npTc", b"patch"), (b"saVe", b"game"))]
IN_WEBP = [b"priv\3\0\0\0odd\0", b"more\2\0\0\0ok"]
DOCUMENTS = {
    "PNG": ("png", png_document(PNG), IN_PNG),
    "APNG": ("png", png_document(encode(SMALL, **MOVING)), IN_PNG),
    "GIF": ("gif", gif_with(GIF, NOTE, b"!\xfe\x0bAuthor: Ann\0", APPLICATION), [NOTE, APPLICATION]),
    "moving GIF": ("gif", gif_with(encode(SMALL, "GIF", loop=0, **MOVING), APPLICATION), [APPLICATION]),
    "WebP": ("webp", webp_with(*IN_WEBP), IN_WEBP),
    "moving WebP": ("webp", webp_with(*IN_WEBP, webp=encode(SMALL, "WEBP", **MOVING)), IN_WEBP),
}


@pytest.mark.parametrize("policy", ["default", "all"])
@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_replacement_holds_each_block_once_and_is_stable(name, policy):
    format, data, blocks = DOCUMENTS[name]
    once = replacement(data, format, policy)
    assert [once.count(block) for block in blocks] == [1] * len(blocks)
    assert once.count(b"Ann") == data.count(b"Ann") and once.count(b"note") == data.count(b"note")
    assert survey(once, format) == survey(data, format)
    assert replacement(once, format, policy) == once
    before, after = (Image.open(io.BytesIO(file)).convert("RGB") for file in (data, once))
    assert np.array_equal(before, after)


def test_private_chunks_stay_on_their_side_of_the_pixels():
    kinds = [kind for kind, _ in chunks_of(replacement(png_document(PNG), "png", "default"))]
    assert kinds.index(b"grAb") < kinds.index(b"IDAT") < kinds.index(b"saVe")


@pytest.mark.parametrize("at", [1, -1])
def test_all_leaves_text_as_its_program_wrote_it(at):
    result = quantize.convert(with_chunks(encode(RGB), *TEXTS, AUTHOR, at=at), colors=4, metadata="all")
    assert not result.kept
    assert [chunk for chunk in chunks_of(result.data) if chunk[0].endswith(b"Xt")] == [*TEXTS, AUTHOR]


def test_a_long_comment_is_not_compressed():
    data = quantize.convert(encode(RGB, "JPEG", comment="word " * 99 + "end"), metadata="all").data
    assert (b"tEXt", b"Comment\0" + b"word " * 99 + b"end") in chunks_of(data)


def test_what_is_harmless_or_private_is_dropped():
    keywords = ["Software", "date:create", "exif:GPSLatitude", "Raw profile type iptc", "XML:com.adobe.xmp"]
    chunks = [(b"tEXt", f"{keyword}\0x".encode()) for keyword in keywords]
    chunks += [(b"tEXt", b"Comment\0Created with GIMP"), (b"tIME", bytes(7)), (b"iDOT", bytes(28)), AUTHOR]
    exif = exif_of({0x010F: "Make"})
    assert survey(with_chunks(encode(SMALL, dpi=(72, 72), exif=exif), *chunks), "png") == Extras()
    assert survey(encode(SMALL, "WEBP", exif=exif, xmp=b"<x/>"), "webp") == Extras()
    gamma, iptc = b"!\xff\x0bImageMagick\x07gamma=1\0", b"!\xff\x0bMGKIPTC0000\x08\x1c\x02\x50\0\3Ann\0"
    gif = gif_with(GIF, gamma, iptc, b"\0\0!\xfe\x11Created with GIMP\0")
    assert survey(gif, "gif") == Extras()
    assert decode(gif, max_pixels=10**6).metadata.author == "Ann"


@pytest.mark.parametrize(("format", "data"), [("png", PNG[:-12]), ("png", PNG[:-3]), ("gif", GIF[:-1])])
def test_a_missing_ending_is_no_obstacle(format, data):
    assert survey(data, format) == Extras()


def webp_with_a_chunk_in_a_frame():
    data = encode(SMALL, "WEBP", **MOVING)
    at = data.rindex(b"ANMF") + 4
    return webp_with(IN_WEBP[1], webp=data[:at] + struct.pack("<I", len(data) - at + 6) + data[at + 4 :])


@pytest.mark.parametrize(
    ("format", "data", "phrase"),
    [
        ("png", PNG + b"PAYLOAD", "7 bytes after the end of the image"),
        ("gif", GIF + b"PAYLOAD", "7 bytes after the end of the image"),
        ("webp", WEBP + b"PAYLOAD", "7 bytes after the end of the image"),
        ("png", PNG + b"\0", "1 byte after"),
        ("png", PNG[:-12] + b"PAYLOAD", "7 bytes after"),
        ("png", with_chunks(PNG, (b"mkTS", b"layers")), "mkTS, that is not safe to copy"),
        ("png", with_chunks(PNG, (b"Crit", b"")), "Crit, that is not safe to copy"),
        ("png", with_chunks(PNG, DRAW_IO).replace(b"mxfile\0", b"mxfilf\0"), "a damaged tEXt chunk"),
        ("png", with_chunks(PNG, (b"pHYs", struct.pack(">IIB", 1, 2, 0))), "not square"),
        ("png", with_chunks(encode(SMALL, exif=exif_of({274: 6})), (b"grAb", bytes(8))), "turned upright"),
        ("png", encode(SMALL, default_image=True, **MOVING), "a still image"),
        ("png", with_chunks(PNG, *[(b"prVt", b"")] * 1001, at=-1), "over 1000 blocks"),
        ("png", with_chunks(PNG, (b"prVt", bytes(9 << 20))), "8 MiB"),
        ("png", with_chunks(PNG, (b"tEXt", b"Copyright\0" + b"c" * 5000)), "a credit of over 4096"),
        ("gif", gif_with(GIF, b"!\x01\x0c" + bytes(12) + b"\2hi\0"), "plain text"),
        ("gif", gif_with(GIF, b"!\x42\1x\0"), "unknown kind 0x42"),
        ("gif", gif_with(GIF, b"junk", NOTE), "stray bytes"),
        ("gif", gif_with(GIF, APPLICATION, b",\0\0\0\0\1\0\1\0\0\2\2\x44\1\0"), "between its frames"),
        ("webp", webp_with_a_chunk_in_a_frame(), "inside a frame"),
        ("webp", encode(SMALL, "WEBP", exif=exif_of({0x010F: 'workflow:{"nodes": []}'})), "ComfyUI"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_carried_is_named(format, data, phrase):
    assert phrase in survey(data, format).obstacle
