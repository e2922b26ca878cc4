import csv
import io
import json
import struct
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import png
import pytest
import swatch
import tinycss2
from PIL import GimpPaletteFile, Image

from quantize import ArgumentError, OutputError, Palette, read_palette, write_palette
from quantize.palette.files.save import encode_palette

THREE = Palette(((255, 136, 0, 255), (17, 34, 51, 255), (1, 2, 3, 255)), (0.625, 0.25, 0.125))
EVERY_LEVEL = Palette(tuple((level, 255 - level, level * 7 % 256, 255) for level in range(256)))
TRANSLUCENT = Palette(((255, 0, 255, 0), (1, 2, 3, 128), (4, 5, 6, 255)))
NAMES = [
    '</style><b>"x"&',
    "a*/ } body{color:red",
    "=SUM(1,2)",
    "x\n0 0 0\x1b[2J",
    "\udcff\uffff",
    "1 写真😀",
    "",
]


@pytest.mark.parametrize("format", ["json", "hex", "gpl", "ase", "aco", "act", "pal", "png"])
def test_what_is_written_loads_back(tmp_path, format):
    repeats = read_palette("epaper6")
    for palette in (THREE, EVERY_LEVEL, repeats, read_palette("white"), read_palette("grey9")):
        write_palette(palette, tmp_path / f"a.{format}")
        assert read_palette(tmp_path / f"a.{format}").colors == palette.colors
    for name in NAMES:
        write_palette(THREE, tmp_path / f"a.{format}", name=name)
        assert read_palette(tmp_path / f"a.{format}").colors == THREE.colors


@pytest.mark.parametrize("format", ["json", "hex", "png"])
def test_alpha_loads_back(tmp_path, format):
    write_palette(TRANSLUCENT, tmp_path / f"a.{format}")
    assert read_palette(tmp_path / f"a.{format}") == TRANSLUCENT


@pytest.mark.parametrize("format", ["gpl", "ase", "aco", "act", "pal"])
def test_alpha_is_never_dropped_in_silence(format):
    with pytest.raises(ArgumentError, match="transparency"):
        encode_palette(TRANSLUCENT, format, "a")


def test_json_is_written_as_version_1_was():
    stored = Path(__file__).with_name("palette-v1.json")
    assert json.loads(encode_palette(read_palette(stored), "json", "harbour")) == json.loads(
        stored.read_text("utf-8")
    )


@pytest.mark.parametrize("name", NAMES, ids=ascii)
def test_css_is_one_rule_of_custom_properties(name):
    text = encode_palette(THREE, "css", name).decode()
    (rule,) = tinycss2.parse_stylesheet(text, skip_whitespace=True)
    declarations = tinycss2.parse_declaration_list(rule.content, skip_comments=True, skip_whitespace=True)
    assert tinycss2.serialize(rule.prelude).strip() == ":root" and "<" not in text
    assert [tinycss2.serialize(each.value).strip() for each in declarations] == THREE.hex
    assert len({each.name for each in declarations if each.name.startswith("--")}) == 3


def test_css_properties_are_named_after_the_palette():
    assert b"  --my-cafe-2: #112233; /* 25.0% */\n" in encode_palette(THREE, "css", "My Cafe!")


@pytest.mark.parametrize("name", NAMES, ids=ascii)
def test_gpl_by_pillow(name):
    data = encode_palette(THREE, "gpl", name)
    table, _ = GimpPaletteFile.GimpPaletteFile(io.BytesIO(data)).getpalette()
    assert table == THREE.array[:, :3].tobytes()
    assert data.startswith(b"GIMP Palette\nName: ") and b"\x1b" not in data


def test_ase_by_swatch_whether_it_rounds_or_truncates(tmp_path):
    write_palette(EVERY_LEVEL, tmp_path / "Grün.ase")
    (group,) = swatch.parse(tmp_path / "Grün.ase")
    assert group["name"] == "Grün" and [each["name"] for each in group["swatches"]] == EVERY_LEVEL.hex
    assert {(each["type"], each["data"]["mode"]) for each in group["swatches"]} == {("Process", "RGB")}
    levels = 255 * np.array([each["data"]["values"] for each in group["swatches"]])
    assert (np.floor(levels) == EVERY_LEVEL.array[:, :3]).all() and (levels % 1 < 1e-3).all()


def test_aco_has_both_sections():
    entry = "0000 ffff 8888 0000 0000"
    name = "00000008" + "#ff8800\0".encode("utf-16-be").hex()
    expected = bytes.fromhex(f"0001 0001 {entry} 0002 0001 {entry} {name}")
    assert encode_palette(read_palette("#ff8800"), "aco", "a") == expected


def test_act_has_its_count_and_clear_index():
    assert (
        encode_palette(THREE, "act", "a")
        == bytes.fromhex("ff8800112233010203") + bytes(759) + b"\0\3\xff\xff"
    )
    assert struct.unpack(">768xHH", encode_palette(read_palette("red,transparent"), "act", "a")) == (2, 1)


def test_jasc_and_hex():
    assert encode_palette(THREE, "pal", "a") == b"JASC-PAL\r\n0100\r\n3\r\n255 136 0\r\n17 34 51\r\n1 2 3\r\n"
    assert encode_palette(THREE, "hex", "a") == b"ff8800\n112233\n010203\n"


def test_csv_holds_only_colours_and_numbers():
    text = encode_palette(THREE, "csv", "=SUM(1,2)").decode()
    rows = list(csv.DictReader(io.StringIO(text)))
    assert "SUM" not in text and [row["hex"] for row in rows] == THREE.hex
    assert [(int(row["green"]), float(row["share"])) for row in rows] == [
        (136, 0.625),
        (34, 0.25),
        (2, 0.125),
    ]


@pytest.mark.parametrize("name", NAMES, ids=ascii)
def test_svg_is_swatches_and_text(name):
    root = ElementTree.fromstring(encode_palette(THREE, "svg", name))
    assert {child.tag.split("}")[1] for child in root.iter()} == {"svg", "title", "rect", "text"}
    assert [rect.get("fill") for rect in root.findall("{*}rect")] == THREE.hex
    assert [text.text for text in root.findall("{*}text")][:2] == ["62.5%", "#ff8800"]
    if name and name.isprintable():
        assert root.find("{*}title").text == name


def test_png_sheet_by_pypng():
    data = encode_palette(THREE, "png", "a")
    width, height, rows, info = png.Reader(bytes=data).read()
    indices = np.array([list(row) for row in rows])
    assert info["palette"] == [color[:3] for color in THREE.colors] and width == 3 * height
    assert indices[0, ::height].tolist() == [0, 1, 2]
    assert set(np.unique(indices[:, :height])) == {0, 2}  # labelled in the palette's darkest colour
    assert read_palette(Image.open(io.BytesIO(data)).convert("RGB")).colors == THREE.colors


def test_wrong_destinations(tmp_path):
    with pytest.raises(ArgumentError, match=r"json, css.*not 'docx'"):
        write_palette(THREE, tmp_path / "a.docx")
    (tmp_path / "file").touch()
    with pytest.raises(OutputError):
        write_palette(THREE, tmp_path / "file" / "a.gpl")
