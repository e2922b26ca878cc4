"""A mirrored video loses its location, wherever that is, and plays as it did."""

import struct
import subprocess
import tracemalloc
from io import BytesIO
from pathlib import Path

import av
import numpy as np
import pytest

from awkward import RGB, encode
from films import Pipe, clock
from image_files import exif_of
from metadata.tags import CAMERA, SECRET
from quantize.metadata.containers import riff_chunk

PLACE = "+10.5000+020.2500/"
FILM = b"film"


@pytest.fixture
def mirrored(command):
    def run(data, *options):
        Path("clip").write_bytes(data)
        assert command("convert", "clip", "-o", "out", "--keep-format", "--update", *options).status == 0
        assert command("convert", "clip", "-o", "out", "--keep-format", "--check", *options).status == 0
        return Path("out/clip").read_bytes()

    return run


def recorded(format, flags=None, tag="location", kind=BytesIO):
    with av.open(file := kind(), "w", format, options={"movflags": flags} if flags else {}) as container:
        container.metadata.update({tag: PLACE, "title": "Holiday"})
        stream = container.add_stream("libvpx" if format == "webm" else "mpeg4", 10, width=32, height=16)
        for frame in [*(av.VideoFrame.from_ndarray(each) for each in clock(3)), None]:
            container.mux(stream.encode(frame))
    return file.getvalue()


def played(data):
    with av.open(BytesIO(data)) as container:
        frames = [(frame.time, frame.to_ndarray().tobytes()) for frame in container.decode()]
        return frames, dict(container.metadata)


@pytest.mark.parametrize("format", ["mp4", "mov"])
@pytest.mark.parametrize("flags", ["0", "use_metadata_tags", "frag_keyframe+empty_moov"])
def test_what_ffmpeg_writes_loses_only_its_location(mirrored, format, flags):
    frames, tags = played(data := recorded(format, flags))
    assert (len(frames), tags["location"][:5], tags["title"]) == (3, "+10.5", "Holiday")
    assert played(copy := mirrored(data)) == (frames, {k: v for k, v in tags.items() if "location" not in k})
    assert PLACE.encode() not in copy
    assert mirrored(data, "--metadata", "all") == data


@pytest.mark.parametrize("kind", [BytesIO, Pipe])
@pytest.mark.parametrize(
    ("format", "tag"), [("webm", "LOCATION"), ("matroska", "RECORDING_LOCATION"), ("avi", "IARL")]
)
def test_other_containers_lose_only_their_location(mirrored, format, tag, kind):
    frames, tags = played(data := recorded(format, tag=tag, kind=kind))
    assert tags.pop(tag) == PLACE
    assert played(copy := mirrored(data)) == (frames, tags)
    assert (PLACE.encode() in copy, len(copy), mirrored(copy)) == (False, len(data), copy)


def test_exiftool_finds_no_place_and_no_fault(mirrored, program):
    for format, tag in ("matroska", "LOCATION"), ("avi", "IARL"):
        Path(format).write_bytes(mirrored(recorded(format, tag=tag)))
    found = subprocess.run([program("exiftool"), "-a", "matroska", "avi"], capture_output=True).stdout
    assert (found.count(b"Holiday"), b"Location" in found, b"Warning" in found) == (2, False, False)


def element(kind, *parts):
    return bytes.fromhex(kind) + (0x4000 | sum(map(len, parts))).to_bytes(2) + b"".join(parts)


def simple_tag(name, value, *inner):
    return element("67c8", element("45a3", name), element("4487", value), *inner)


def matroska(*elements):
    return element("1a45dfa3") + bytes.fromhex("18538067 ff") + b"".join(elements)


def riff_list(name, *chunks, kind=b"LIST"):
    return riff_chunk(kind, name + b"".join(chunks))


def avi(*chunks):
    return riff_list(b"AVI ", *chunks, riff_list(b"movi", riff_chunk(b"00dc", b"KEPT")), kind=b"RIFF")


def box(kind, *parts):
    return struct.pack(">I4s", 8 + sum(map(len, parts)), kind) + b"".join(parts)


def table(kind, *numbers):
    return box(kind, struct.pack(f">4x{len(numbers)}I", *numbers))


def value(data):
    return box(b"data", bytes(8), data)


def clip(*index, after=b"", media=FILM):
    return box(b"ftyp", b"qt  ") + box(b"mdat", media) + box(b"moov", *index) + after


def track(format, description=b"", chunks=(b"stco", 2, 20, 36)):
    """Two samples of 6 bytes in a chunk at the start of the media, and one after 4 bytes more."""
    tables = (
        box(b"stsd", struct.pack(">4xI", 1), box(format, description)),
        table(b"stsc", 2, 1, 2, 1, 2, 1, 1),
        table(b"stsz", 6, 3) if chunks[0] == b"co64" else table(b"stsz", 0, 3, 6, 6, 6),
        table(*chunks),
    )
    return box(b"trak", box(b"mdia", box(b"minf", box(b"stbl", *tables))))


KEYS = box(b"mdta", b"com.apple.quicktime.location.ISO6709"), box(b"mdta", b"com.apple.quicktime.title")
APPLE = box(
    b"meta",
    box(b"hdlr", bytes(8), b"mdta"),
    box(b"keys", struct.pack(">4xI", 2), *KEYS),
    box(b"ilst", box(b"\0\0\0\1", value(SECRET)), box(b"\0\0\0\2", value(b"KEPT"))),
)
COVER = encode(RGB[:8, :8], "JPEG", exif=exif_of(CAMERA))
NESTED = simple_tag(b"TITLE", b"KEPT", simple_tag(b"GPS_POSITION", SECRET + b"."))
TAGS = element("1254c367", element("bf", b"SUM!"), element("7373", element("63c0"), NESTED))
ITEMS = (
    box(b"\xa9xyz", value(SECRET)),
    box(b"----", box(b"name", b"\0\0\0\0GPSCoordinates"), value(SECRET)),
    box(b"covr", value(COVER)),
    box(b"\xa9nam", value(b"KEPT")),
)
SPHERICAL = box(b"uuid", bytes.fromhex("ffcc8263f8554a938814587a02521fdd"), b"KEPT")
LOG = SECRET * 2 + b"KEPT" + SECRET
CLIPS = {
    "iPhone": clip(APPLE),
    "in a track": clip(box(b"trak", APPLE, box(b"udta", box(b"loci", SECRET)))),
    "Android": clip(box(b"udta", box(b"\xa9xyz", SECRET), box(b"chpl", b"KEPT"), bytes(4))),
    "iTunes' list": clip(box(b"udta", box(b"meta", bytes(4), box(b"ilst", *ITEMS), box(b"free", SECRET)))),
    "a camera's own": clip(box(b"udta", box(b"GPMF", SECRET), box(b"XMP_", SECRET), box(b"name", b"KEPT"))),
    "XMP": clip(box(b"trak", SPHERICAL), after=box(b"uuid", bytes(16), SECRET)),
    "XML": clip(box(b"mvhd", b"KEPT"), after=box(b"meta", bytes(4), box(b"xml ", SECRET))),
    "left by an editor": clip(box(b"mvhd", b"KEPT"), after=box(b"free", SECRET)),
    "cut short": clip(APPLE, after=box(b"mdat", bytes(99))[:50]),
    "GoPro's track": clip(track(b"gpmd"), media=LOG),
    "MKV, after a recorder's frames": matroska(bytes.fromhex("1f43b675 ff"), element("a3", b"KEPT"), TAGS),
    "MKV, left by an editor": matroska(element("ec", SECRET), element("1f43b675", b"KEPT")),
    "MKV's cover": matroska(
        element("1941a469", element("61a7", element("466e", b"KEPT"), element("465c", COVER)))
    ),
    "MKV, cut short": matroska(TAGS)[:-1],
    "AVI's XMP": avi(riff_chunk(b"_PMX", SECRET)),
    "AVI's EXIF": avi(riff_list(b"hdrl", riff_list(b"strl", riff_chunk(b"strd", b"AVIF" + SECRET)))),
    "AVI from Nikon": avi(riff_list(b"ncdt", riff_chunk(b"nctg", SECRET))),
    "AVI from a dashcam": avi() + riff_chunk(b"gps0", SECRET),
    "Apple's track": clip(track(b"mebx", KEYS[0], (b"co64", 2, 0, 20, 0, 36)), media=LOG),
}


@pytest.mark.parametrize("name", CLIPS)
def test_every_place_of_a_location_is_emptied(mirrored, name):
    copy = mirrored(data := CLIPS[name])
    assert (SECRET in data, SECRET in copy, b"KEPT" in copy, len(copy)) == (True, False, True, len(data))
    assert mirrored(copy) == copy


def test_a_checksum_goes_with_what_it_covered(mirrored):
    assert b"SUM!" not in mirrored(matroska(TAGS))
    assert b"SUM!" in mirrored(matroska(TAGS.replace(b"GPS", b"CUP")))


@pytest.mark.parametrize(
    "data",
    [
        clip(track(b"mebx", KEYS[1]), track(b"avc1"), media=LOG),
        clip(box(b"uuid", SECRET * 3)).replace(b"qt  ", b"crx "),
        b"The free software that we use",
    ],
    ids=["other tracks", "a raw photo", "text"],
)
def test_nothing_else_is_touched(mirrored, data):
    assert mirrored(data) == data


def test_a_log_that_cannot_be_reached_is_not_published(command):
    Path("clip").write_bytes(clip(track(b"gpmd"), after=box(b"moof") + box(b"mdat", SECRET)))
    done = command("convert", "clip", "-o", "out", "--keep-format")
    assert (done.status, "positions" in done.errors[0], Path("out/clip").exists()) == (1, True, False)


def test_a_large_clip_is_not_held_in_memory(command, mirrored):
    mirrored(CLIPS["iPhone"])  # which imports all that is needed
    media = np.random.default_rng(0).bytes(16 << 20)
    Path("clip").write_bytes(clip(APPLE, media=media))
    tracemalloc.start()
    command("convert", "clip", "-o", "out", "--keep-format", "--update")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    copy = Path("out/clip").read_bytes()
    assert (copy.startswith(media, 20), SECRET in copy, peak < 6 << 20) == (True, False, True)
