"""Metadata cannot make a small file cost much memory or time, or give a large output."""

import sys
import zlib

import pytest

import quantize
from awkward import RGB, encode
from command_line import finish, start
from image_files import read, with_chunks

PNG = encode(RGB)
OPENING = b'<x xmlns:dc="http://purl.org/dc/elements/1.1/">'
ENTITIES = b'<!DOCTYPE x [<!ENTITY a "%s"><!ENTITY b "%s">]>' % (b"A" * 7000, b"&a;" * 1000)
NESTED = OPENING + b"<dc:creator>A" * 8000 + b"</dc:creator>" * 8000 + b"</x>"
CREDIT = 4096  # the longest, which a GIF cannot compress
# Beyond what the imports took: 150 MB of address space, and 10 seconds of processor time.
CAPS = """
os.environ["MALLOC_ARENA_MAX"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
import resource, time, quantize.batch.converting
held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (held + (150 << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 10,) * 2)
"""


def with_xmp(packet, packs=False):
    body = b"\1\0\0\0" + zlib.compress(packet) if packs else bytes(4) + packet
    return with_chunks(PNG, (b"iTXt", b"XML:com.adobe.xmp\0" + body))


def packed(keyword, size):
    return b"zTXt", keyword + b"\0\0" + zlib.compress(b"A" * size)


COSTLY = {
    "nested and packed": (lambda: with_xmp(NESTED, True), "out of all proportion"),
    "nested": (lambda: with_xmp(NESTED), "nested over 64 deep"),
    "entities": (lambda: with_xmp(ENTITIES + OPENING + b"<dc:creator>&b;</dc:creator></x>", True), "DOCTYPE"),
    "long XMP": (lambda: with_xmp(OPENING + b"<a/>" * 600_000 + b"</x>"), "XMP of over 2 MiB"),
    "long namespace": (lambda: with_xmp(b'<x xmlns="%s">%s</x>' % (b"n" * 10**6, b"<a/>" * 10**5)), None),
    "unclosed": (lambda: with_xmp(b"<x>" + b"<tiff:ImageWidth></tiff:ImageWidt>" * 50_000), None),
    "long credit": (lambda: with_chunks(PNG, packed(b"Author", 100_000)), "a credit of over 4096"),
    "packed text": (lambda: with_chunks(PNG, *[packed(b"Title", 7 << 20)] * 100), "out of all proportion"),
    "long text": (lambda: with_chunks(PNG, (b"tEXt", b"Title\0" + b"A" * (9 << 20))), "over 8 MiB of text"),
    "many texts": (lambda: with_chunks(PNG, *[(b"tEXt", b"a\0b")] * 50_000), "over 1000 texts"),
    "many comments": (lambda: encode(RGB, "GIF")[:-1] + b"!\xfe\1a\0" * 50_000 + b";", "over 1000 texts"),
    "long EXIF": (lambda: with_chunks(PNG, (b"eXIf", b"II*\0\x08" + bytes(3 << 20))), "EXIF of over 2 MiB"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("format", ["png", "gif"])
def test_costly_metadata_is_left_out_with_a_note(tmp_path, format):
    for name, (make, _) in COSTLY.items():
        (tmp_path / f"{name}.png").write_bytes(make())
    options = ("--format", format, "--metadata", "all", "-k", 16, "--jobs", 1, "--json")
    run = finish(start("convert", tmp_path, *options, first=CAPS))
    plain = quantize.convert(PNG, format=format, colors=16).data
    assert (run.status, len(run.rows)) == (0, len(COSTLY))
    for row, name in zip(run.rows, sorted(COSTLY, key=lambda name: f"{name}.png"), strict=True):
        phrase = COSTLY[name][1]
        assert row["output_bytes"] <= row["input_bytes"] + len(plain) + CREDIT, name
        notes = [note for note in row.get("notes", []) if "seems to be" not in note]  # a ramp of colours
        assert [phrase in note for note in notes] == [True] * bool(phrase), name


def test_a_long_credit_is_cut_and_others_are_still_read():
    data = with_chunks(PNG, packed(b"Title", 7 << 20), packed(b"Author", 5000), packed(b"Copyright", 300))
    assert (read(data).metadata.author, read(data).metadata.copyright) == ("A" * 4096, "A" * 300)


def test_no_note_is_given_about_what_was_not_wanted():
    assert quantize.convert(with_xmp(NESTED), metadata="none").notes == ()


def test_entities_are_not_expanded_in_another_encoding():
    packet = (ENTITIES + OPENING + b"<dc:creator>&a;</dc:creator></x>").decode().encode("utf-16-le")
    assert read(encode(RGB, "WEBP", xmp=packet + b">")).metadata.author is None
