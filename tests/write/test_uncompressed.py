"""BMP, bare indices and C headers."""

import struct
import subprocess
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import quantize
from folders import contents, photo
from quantize.cli.main import run

NOISE = np.random.default_rng(0).integers(0, 256, (7, 13, 3), np.uint8)
NAMES = ["panel", "2 cats & a dog", "size", "int", "猫", "犬", "Crème", "--", "a_b.v2", "stdint"]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("palette", "depth", "bmp_depth"), [("bw", 1, 1), ("gameboy", 2, 4), ("epaper7", 4, 4), ("grey17", 8, 8)]
)
@pytest.mark.parametrize("pixels", [NOISE, NOISE * 0], ids=["noise", "black"])
def test_the_palette_gives_the_indices_and_the_depth(pixels, palette, depth, bmp_depth):
    png, bmp, bare = (
        quantize.convert(pixels, palette=palette, format=each) for each in ("png", "bmp", "bin")
    )
    bits = np.unpackbits(np.array(png.image)[..., None], axis=2)[..., -depth:].reshape(len(pixels), -1)
    assert bare.data == np.packbits(bits, axis=1).tobytes()
    assert np.array_equal(bmp.image.convert("RGB"), png.image.convert("RGB"))
    assert struct.unpack_from("<I22xH", bmp.data, 2) == (len(bmp.data), bmp_depth)
    # As GxEPD2 reads it: a full table ends where the pixels start.
    start, entries = struct.unpack_from("<I32xI", bmp.data, 10)
    assert (start, entries) == (54 + (4 << bmp_depth), 1 << bmp_depth)
    table = np.frombuffer(bmp.data[54:start], np.uint8).reshape(-1, 4)[:, 2::-1]
    assert np.array_equal(table[np.array(png.image)], png.image.convert("RGB"))
    bmp.save("a.bmp")
    assert quantize.read_palette("a.bmp") == quantize.read_palette(palette)


def test_only_padding_is_dropped_from_a_bmps_table():
    data = quantize.convert(NOISE, palette="red,lime,blue", format="bmp").data
    for changed in (data[:118] + b"\xf0" + data[119:], data[:114] + b"\7" + data[115:]):  # used; a colour
        Path("a.bmp").write_bytes(changed)
        assert len(quantize.read_palette("a.bmp")) == 16


@pytest.mark.parametrize(("compiler", "language"), [("gcc", "c99"), ("g++", "c++17")])
def test_headers_compile_together_whatever_their_names(program, compiler, language):
    source = photo("in.png", size=(13, 7))
    for name in [*(f"./{name}.h" for name in NAMES), "panel.bin"]:
        assert run(["convert", str(source), "--palette", "epaper7", "-o", name, "-q"]) == 0
    Path("main.c").write_text(
        "#include <limits.h>\n#include <stdio.h>\n"
        + "".join(f'#include "{name}.h"\n' for name in [*NAMES, "panel"])
        + """int main(void) {
            printf("%d %d %d %d %d %d\\n", PANEL_WIDTH, PANEL_HEIGHT, PANEL_BITS_PER_PIXEL, PANEL_COLORS,
                   panel_palette[6][1], IMAGE_SIZE_WIDTH + U732B_WIDTH + U72AC_WIDTH + CREME_WIDTH);
            return !fwrite(panel_data, PANEL_BYTES_PER_ROW, PANEL_HEIGHT, stdout);
        }\n""",
        "utf-8",
    )
    flags = [f"-std={language}", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    subprocess.run([program(compiler), *flags, "main.c", "-o", "main"], check=True)
    assert subprocess.check_output(["./main"]) == b"13 7 4 7 128 52\n" + Path("panel.bin").read_bytes()


def test_there_is_no_lossy_step():
    source = photo("a.png")
    wanted = quantize.convert(source, colors=16, lossy=0).image.convert("RGB")
    for keywords in ({}, {"lossy": 90}):
        result = quantize.convert(source, colors=16, format="bmp", **keywords)
        assert np.array_equal(result.image.convert("RGB"), wanted)
        assert bool(result.notes) == bool(keywords)


def test_a_smaller_original_is_not_kept():
    Image.fromarray(NOISE).save(file := BytesIO(), "bmp")
    result = quantize.convert(file.getvalue(), format="bmp")
    assert (result.kept, result.image.mode, result.ratio < 1) == (None, "P", True)
    assert quantize.convert(file.getvalue()).format == "png"


def test_an_indexed_source_keeps_its_indices_unless_fewer_bits_are_asked_for():
    image = Image.frombytes("P", (4, 1), bytes([9, 200, 9, 9]))
    image.putpalette(np.random.default_rng(0).bytes(768))
    image.save("a.png")
    assert quantize.convert("a.png", format="bin").data == bytes([9, 200, 9, 9])
    assert len(quantize.convert("a.png", format="bin", colors=2).data) == 1


@pytest.mark.parametrize("format", ["bmp", "bin", "h"])
def test_what_they_cannot_hold_is_refused(format):
    clear = np.dstack([NOISE, NOISE[..., 0]])
    for source, keywords, message in [
        (np.stack([NOISE, NOISE[::-1]]), {}, "holds one picture, and this has 2 frames"),
        (clear, {"palette": "bw"}, "no transparency; give --background"),
        (clear, {"lock": ["transparent"], "bleed": True}, "no alpha for --bleed"),
    ]:
        with pytest.raises(quantize.OutputError, match=message):
            quantize.convert(source, format=format, **keywords)
    assert quantize.convert(clear, format=format, palette="bw", background="white").colors == 2


def test_a_header_names_its_clear_index_and_is_no_image():
    result = quantize.convert(NOISE, format="h", colors=4, lock=["transparent"])
    assert b"#define IMAGE_TRANSPARENT_INDEX 0\n" in result.data
    assert "<img" not in result._repr_html_()
    with pytest.raises(quantize.ArgumentError, match="no image"):
        _ = result.image


def test_a_search_takes_no_output_for_an_image():
    photo("in/a.bmp")
    for format in ("bin", "h", "bmp"):
        assert run(["convert", "in", "--format", format, "-k", "2", "-q"]) == 0
    assert run(["convert", "in", "-o", "out", "-k", "2", "-q"]) == 0
    assert list(contents("out")) == ["a.png"]


def with_alpha(data):
    """A version 4 header, whose masks include alpha's."""
    pixels = np.dstack([np.array(Image.open(BytesIO(data))), np.tile(np.uint8([0, 255]), (48, 32))]).tobytes()
    masks = 0xFF, 0xFF00, 0xFF0000, 0xFF000000
    info = struct.pack("<I2i2H2I16x4I4s48x", 108, 64, 48, 1, 32, 3, len(pixels), *masks, b"BGRs")
    return struct.pack("<2sI4xI", b"BM", 122 + len(pixels), 122) + info + pixels


def with_undeclared_alpha(data):
    """As FFmpeg and Pillow write it."""
    Image.open(BytesIO(with_alpha(data))).save(file := BytesIO(), "bmp")
    return file.getvalue()


def with_gap(data):
    return data[:10] + struct.pack("<I", 58) + data[14:54] + b"save" + data[54:]


@pytest.mark.parametrize(
    ("change", "arguments", "reason"),
    [
        (with_alpha, [], "it holds transparency"),
        (with_undeclared_alpha, [], "read as transparency"),
        (with_undeclared_alpha, ["--metadata", "none"], "read as transparency"),
        (with_gap, [], "an application's data"),
        (lambda data: data[:6] + b"spot" + data[10:], [], "an application's data"),
        (lambda data: data + b"level 1", [], "7 bytes after the end"),
        (bytes, ["--palette", "red,blue"], "no palette reaches a score of 70"),
    ],
)
def test_in_place_keeps_a_bmp_that_would_lose_more(capsys, change, arguments, reason):
    path = photo("a.bmp")
    path.write_bytes(before := change(path.read_bytes()))
    assert run(["convert", "a.bmp", "--in-place", *arguments]) == 0
    assert reason in capsys.readouterr().out
    assert path.read_bytes() == before


def test_in_place_shrinks_a_bmp_once_and_keeps_stored_values():
    photo("a.bmp", dpi=(300, 150))
    labels = Image.fromarray(NOISE[..., 0] % 3).convert("P")
    labels.putpalette([9, 9, 9, 255, 0, 0, 9, 9, 9])
    labels.resize((130, 70)).save("labels.bmp")
    Image.fromarray(NOISE[..., 0] % 3).resize((130, 70), 0).save("grey.bmp")
    before = contents()
    assert run(["convert", ".", "--in-place", "-q"]) == 0
    after = contents()
    assert all(len(after[name]) < 0.6 * len(before[name]) for name in ("a.bmp", "labels.bmp"))
    assert Image.open("a.bmp").info["dpi"] == pytest.approx((300, 150), abs=0.1)
    for name in ("labels.bmp", "grey.bmp"):
        assert np.array_equal(Image.open(name), Image.open(BytesIO(before[name])))
    assert run(["convert", ".", "--in-place", "-q"]) == 0
    assert contents() == after
