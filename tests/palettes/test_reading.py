import json
import struct
from pathlib import Path

import numpy as np
import png
import pytest
import swatch
from coloraide import Color
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

import quantize
from quantize import ArgumentError, Palette, read_palette
from quantize.palette.files.save import encode_palette
from quantize.read.decode import decode

HEXES = ["#ff8800", "#112233", "#aabbcc"]
CLEAN = {
    "hex": "ff8800\n112233\naabbcc\n",
    "gpl": "GIMP Palette\nName: Three\nColumns: 3\n#\n255 136 0 Orange\n17 34 51 12 o'clock\n170 187 204\n",
    "pal": "JASC-PAL\n0100\n3\n255 136 0\n17 34 51\n170 187 204\n",
    "json": '{"version": 1,\n"colors": ["#ff8800", "#112233", "#aabbcc"]}\n',
}
HABITS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "padding": lambda text: text.replace("\n", " \t\n  "),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "no last newline": str.rstrip,
    "upper case": str.upper,
    "lower case": str.lower,
    "hash comments": lambda text: "# 3 colours\n" + text.replace("\n", "\n#Palette Name: a1\n#comment\n"),
    "other comments": lambda text: text.replace("\n", "\n; 000000\n// 0 0 0\n"),
    "comments after": lambda text: text.replace("\n", " ; was 123456\n"),
}


@pytest.fixture
def read(tmp_path):
    def read(suffix, data):
        path = tmp_path / f"colours.{suffix}"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return read_palette(path).hex

    return read


@pytest.mark.parametrize(
    ("suffix", "habit"),
    [
        (suffix, habit)
        for suffix in CLEAN
        for habit in HABITS
        if suffix != "json" or not ("comment" in habit or habit == "upper case")
    ],
)
def test_files_as_people_save_them(read, suffix, habit):
    text = HABITS[habit](CLEAN[suffix])
    assert read(suffix, text) == read(suffix.upper(), text) == read("txt", text) == HEXES


@pytest.mark.parametrize(
    "text",
    [
        "#F80\n#123\n#AbC",
        "f80\n123\nabc",
        "0xFF8800\n0x112233\n0xAABBCC",
        "#ff8800, #123, #aabbcc,",
        "ff8800;112233;aabbcc",
        '"#ff8800",\n"#112233",\n"#aabbcc"',
        "#ff8800 orange\n112233\tdeep blue 2\n#aabbcc fade",
        "#ff8800 # was #ff8801\n#112233 // 2nd\n#aabbcc,Orange",
        "; café\nff8800\n112233\naabbcc".encode("cp1252"),
        ";paint.net Palette File\nFFff8800\nFF112233\nFFaabbcc",
    ],
)
def test_hex_lists(read, text):
    assert read("hex", text) == HEXES


THREADS = [("310", "Soot", "000000"), ("3865", "Brick red", "C72B3B"), ("B5200", "Poppy", "E31D42")]


def catalogue(row, threads=THREADS):
    return "".join(row.format(*thread, *bytes.fromhex(thread[2])) + "\n" for thread in threads)


@pytest.mark.parametrize(
    ("row", "name"),
    [
        *(
            (row, "{0}")
            for row in ("{0}\t#{2}", "{0} {2}", "{0};{2}", "{0}: 0x{2}", '"{0}","#{2}"', "#{2} {0}")
        ),
        *(
            (row, "{0} {1}")
            for row in ("{0};{1};{2}", "{0},{1},#{2}", "{0}\t#{2}\t{1}", "| {0} | {1} | {2} |")
        ),
        ("DMC {0} #{2}", "DMC {0}"),
        ("{1}\t#{2}", "{1}"),
        ("10{3:04} #{2}", "10{3:04}"),
        ("#{2} 10{3:04}", "10{3:04}"),
    ],
)
def test_a_catalogues_number_is_kept_in_the_name(tmp_path, row, name):
    (path := tmp_path / "threads.txt").write_text(catalogue(row))
    palette = read_palette(path)
    assert palette.hex == ["#000000", "#c72b3b", "#e31d42"]
    assert list(palette.names) == catalogue(name).splitlines()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *(
            (catalogue(row, THREADS[:2]), "number or a colour")
            for row in ("{0}", "{0} {1}", "#{0} #{2}", "#{0} {2}")
        ),
        (catalogue("10{3:04} {2}"), "number or a colour"),
        ("321 Decade C72B3B", "number or a colour"),
        ("#N/A\t#000000\n321\t#C72B3B", "line 1: '#N/A'"),
        ("#DIV/0!\t#000000\n321\t#C72B3B", "line 1: '#DIV/0!'"),
        ("3865 255 255 255", "decimals"),
        ("Made 202401\nff8800\n112233", "line 1: .* heading"),
        ("310 0\n321 C72B3B\n666 E31D42", "line 1: .* same place"),
    ],
)
def test_a_catalogue_that_could_be_misread_is_refused(read, text, cause):
    with pytest.raises(ArgumentError, match=cause):
        read("txt", text)


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize(
    "header", ["; Hexadecimal format: aarrggbb", ";paint.net Palettendatei", "; AARRGGBB"]
)
def test_paint_net_has_alpha_first(read, header, habit):
    text = HABITS[habit](f"{header}\nFF000000\nFFFFFFFF\n800026FF\n")
    assert read("txt", text) == ["#000000", "#ffffff", "#0026ff80"]


@pytest.mark.parametrize(
    ("text", "colors"),
    [
        ("; Meine Farben\nFF000000\nFF0026FF", ["#000000", "#0026ff"]),
        ("; Hexadecimal format: aarrggbb\n0\n8112233", ["#00000000", "#11223308"]),
        ("; AARRGGBB\n#80112233, 0x40112233", ["#11223380", "#11223340"]),
        ("// RRGGBBAA\nFF000080", ["#ff000080"]),
        ("#ff000080\n#ff0026ff", ["#ff000080", "#ff0026"]),
        (
            "ff00ff00\n01020380\n040506\n",
            ["#ff00ff00", "#01020380", "#040506"],
        ),  # opaque ones have six digits
        ("FFFFFFFF\n00000000", ["#ffffff", "#00000000"]),
    ],
)
def test_the_place_of_alpha_where_the_file_settles_it(read, text, colors):
    assert read("hex", text) == colors


@pytest.mark.parametrize(
    "text",
    [
        "FF000000\nFF0026FF",
        "80112233",
        "0xFF112233",
        "; mine\n80112233",
        "112233\nFF0026FF",
        "; mine\nFF0000FF",
    ],
)
def test_the_place_of_alpha_is_not_guessed(read, text):
    with pytest.raises(ArgumentError, match=r"line \d: .* could be AARRGGBB or RRGGBBAA"):
        read("txt", text)


def test_a_wholly_translucent_hex_file_loads_back(read):
    colors = ["#ff000080", "#11223340"]
    assert read("hex", encode_palette(read_palette(colors), "hex", "a")) == colors
    with pytest.raises(ArgumentError, match="write it as #rrggbbaa"):
        read_palette("0xFF112233,#fff")


def test_alpha_in_gimp_and_jasc_dialects(read):
    assert read("gpl", "GIMP Palette\nChannels: RGBA\n1 2 3 0 Clear\n1 2 3 255 Ink") == [
        "#01020300",
        "#010203",
    ]
    assert read("gpl", "GIMP Palette\n1 2 3 0") == ["#010203"]  # there the fourth word is a name
    assert read("pal", "JASC-PAL\n0100\n1\n1 2 3 128") == ["#01020380"]


@pytest.mark.parametrize(
    ("suffix", "data", "message"),
    [
        ("hex", "ff8800\r\n\r\n11223\r\n", "line 3: '11223' is not a hex colour"),
        ("hex", "#ff8800\n#11223g\n", "line 2: '#11223g'"),
        ("hex", "#ff8800\n#gghhii\n", "line 2: '#gghhii'"),
        ("hex", "#ff8800\n#fffff white\n", "line 2: "),
        ("hex", "#ff8800\n#add more later\n", "line 2: .* before a comment"),
        ("hex", "ff8800 11223 aabbcc\n", "line 1: "),
        ("hex", "ff8800,11223g\n", "line 1: "),
        ("hex", "Orange\nff8800\n", "line 1: 'Orange'"),
        ("hex", "255 136 100\n", "line 1: .* ambiguous"),
        ("hex", "ff8800\n".encode("utf-16"), "save it again as UTF-8"),
        ("hex", "; Hexadecimal format: aarrggbb\nFFFFFF", "line 2: .* clear to Pinta"),
        ("hex", "; nothing\n", "no colours"),
        ("hex", "ff8800\n" * 4097, "4097 colours are more than the 4096"),
        ("hex", b"\n" * 2_000_000, "too large"),
        ("gpl", "255 0 0\n", "line 1: expected 'GIMP Palette'"),
        ("gpl", "GIMP Palette\n#\n255 0 Red\n", "line 3: expected 3 whole numbers"),
        ("gpl", "GIMP Palette\n255 0 256\n", "line 2: .* 0 to 255"),
        ("gpl", "GIMP Palette\n1 0 0.5\n", "line 2: "),
        ("pal", "JASC-PAL\n0100\n3\n0 0 0\n", "line 3: 3 colours are promised, 1 follow"),
        ("pal", "JASC-PAL\n0100\n0 0 0\n", "line 3: expected the number of colours"),
        ("pal", b"RIFF\x10\0\0\0PAL data", "JASC"),
        ("json", '{"colors":\n["#fff",,]}', "line 2: not valid JSON"),
        ("json", '{"colors": ["#fff"]}\n{"colors": ["#000"]}', "line 2: a second palette"),
        ("json", '{"colors": ["#fff", {"hex": "#ff"}]}', "colour 2: '#ff'"),
        ("json", '{"colors": [{"hex": "#fff", "rgb": [0, 0, 0]}]}', 'colour 1: "hex" and "rgb" disagree'),
        ("json", '{"version": 2, "colors": ["#fff"]}', "later release"),
        ("json", "[" * 100_000, "not valid JSON"),
        ("ase", b"\x80\0\0\0\xe0\xa5", "Aseprite"),
        ("ase", b"ASEF\0\1\0\0\xff\xff\xff\xff", "cut short"),
        ("aco", struct.pack(">7H", 1, 1, 3, 0, 0, 0, 0), "colour book"),
        ("act", bytes(700), "768 or 772 bytes"),
        ("css", ":root {}", "written but not read"),
        ("png", b"not a picture", ""),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_broken_file_is_named_with_its_fault(read, suffix, data, message):
    with pytest.raises(ArgumentError, match=rf"colours\.{suffix}': .*{message}"):
        read(suffix, data)


@pytest.mark.parametrize("suffix", ["hex", "gpl", "pal", "json", "ase", "aco", "act", "txt", "csv", "png"])
@given(data=st.data())
def test_any_bytes_give_a_palette_or_our_error(tmp_path_factory, suffix, data):
    whole = encode_palette(read_palette(HEXES), suffix.replace("txt", "hex"), "three")
    start = data.draw(st.integers(0, len(whole)))
    end = data.draw(st.sampled_from([start, start + 1, start + 4, len(whole)]))
    patch = data.draw(st.binary(max_size=40) | st.text('#;,"[]{}-.0123456789ef \n').map(str.encode))
    path = tmp_path_factory.getbasetemp() / f"damaged.{suffix}"
    path.write_bytes(whole[:start] + patch + whole[end:])
    try:
        palette = read_palette(path)
    except ArgumentError as error:
        assert str(error).isprintable()
    else:
        assert 1 <= len(palette) <= 256 and Palette.from_array(palette.array).colors == palette.colors


def test_version_1_of_our_json_still_opens():
    colors = ((26, 43, 60, 255), (255, 136, 0, 255), (255, 255, 255, 128))
    assert read_palette(Path(__file__).with_name("palette-v1.json")) == Palette(colors, (0.625, 0.25, 0.125))


@pytest.mark.parametrize(
    "document",
    [
        HEXES,
        [[255, 136, 0], [17, 34, 51], [170, 187, 204]],
        {"name": "three", "author": "", "colors": ["ff8800", "112233", "aabbcc"]},
        {"input": "a.png", "colors": 3, "palette": HEXES},
        {"colors": [{"rgb": [255, 136, 0]}, {"hex": "#123", "note": "later field"}, "#abc"]},
    ],
)
def test_other_json_shapes(read, document):
    assert read("json", json.dumps(document)) == HEXES


def test_json_with_comments(read):
    text = '// "mine\n{"url": "https://a", "colors": ["#f80", // warm\n"#123", "#abc"]}'
    assert read("json", text) == HEXES


def test_swatch_exchange_from_another_writer(tmp_path):
    def entry(mode, *values):
        return {"name": "Grün", "type": "Global", "data": {"mode": mode, "values": list(values)}}

    lightness, a, b = Color("#3a7bd5").convert("lab").coords()
    inner = [entry("Gray", 0.2), entry("CMYK", 0, 1, 1, 0), entry("LAB", lightness / 100, a, b)]
    group = {"name": "Group", "type": "Color Group", "swatches": inner}
    swatch.write([entry("RGB", 1, 0.5333, 0), group], tmp_path / "other.ase")
    assert read_palette(tmp_path / "other.ase").hex == ["#ff8800", "#333333", "#ff0000", "#3a7bd5"]


def test_color_swatch_spaces_in_a_file_with_only_version_2(read):
    lab = [round(100 * value) & 0xFFFF for value in Color("#2e8b9f").convert("lab").coords()]
    entries = [
        (0, 65535, 0x8888, 0, 0),
        (1, 21845, 65535, 65535, 0),
        (2, 0, 65535, 65535, 65535),
        (7, *lab, 0),
        (8, 8000, 0, 0, 0),
    ]
    name = struct.pack(">I", 2) + "A\0".encode("utf-16-be")
    data = struct.pack(">HH", 2, 5) + b"".join(struct.pack(">5H", *entry) + name for entry in entries)
    assert read("aco", data) == ["#ff8800", "#00ff00", "#00ffff", "#2e8b9f", "#333333"]


def test_color_table_with_and_without_its_count(read):
    table = b"{[\0" + bytes(range(255)) * 3
    assert len(read("act", table)) == 256
    assert read("act", table + struct.pack(">HH", 2, 1)) == ["#7b5b00", "#00010200"]


@pytest.mark.parametrize("suffix", ["png", "gif", "bmp"])
def test_an_indexed_image_gives_its_whole_table(tmp_path, suffix):
    image = Image.new("P", (2, 2), 2)
    image.putpalette(bytes.fromhex("ff8800 112233 aabbcc ff8800"))
    image.save(tmp_path / f"a.{suffix}", optimize=False)
    assert read_palette(tmp_path / f"a.{suffix}").hex == read_palette(image).hex == [*HEXES, "#ff8800"]


def test_a_gifs_grey_ramp_is_a_table_too(tmp_path):
    Image.new("L", (2, 2), 9).save(tmp_path / "a.gif", optimize=False)
    assert read_palette(tmp_path / "a.gif") == read_palette("grey256")


def test_every_indexed_file_of_pngsuite_gives_a_table_that_leaves_it_unchanged(corpus):
    paths = sorted((corpus / "pngsuite").glob("[!x]???3p*.png"))
    assert paths
    for path in paths:
        table = png.Reader(bytes=path.read_bytes()).read()[3]["palette"]
        result = quantize.convert(path, palette=path)
        assert (result.colors, result.psnr) == (len(table), None), path.name


def test_a_table_keeps_its_alpha_and_its_key_colour(tmp_path):
    with open(tmp_path / "a.png", "wb") as file:
        png.Writer(1, 1, palette=[(255, 0, 255, 0), (1, 2, 3, 128), (4, 5, 6)]).write(file, [[2]])
    assert read_palette(tmp_path / "a.png").hex == ["#ff00ff00", "#01020380", "#040506"]


def test_a_table_is_colour_managed_as_its_pixels_are(tmp_path):
    image = Image.new("P", (1, 1), 1)
    image.putpalette([10, 10, 10, 100, 100, 100])
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100_000))
    image.save(tmp_path / "linear.png", pnginfo=chunks)
    shown = tuple(decode(tmp_path / "linear.png", max_pixels=1).pixels.first[0, 0])
    assert shown[0] > 150 and read_palette(tmp_path / "linear.png").colors[1:] == (shown,)


def test_another_image_gives_its_colours_in_order_of_appearance(tmp_path):
    pixels = np.full((300, 300, 3), (255, 136, 0), np.uint8)
    pixels[0, 5], pixels[-1, -1] = (17, 34, 51), (170, 187, 204)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    assert read_palette(tmp_path / "a.png").hex == HEXES


def test_an_animation_gives_the_colours_of_every_frame(tmp_path):
    first, *rest = (Image.new("RGB", (4, 4), text) for text in HEXES)
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest)
    assert read_palette(tmp_path / "a.gif").hex == HEXES


def test_a_photo_is_refused_with_the_command_to_run(samples):
    with pytest.raises(ArgumentError, match=r"more than 4096 colours.*quantize palette"):
        read_palette(samples / "rocket.jpg")
    with pytest.raises(ArgumentError, match="pixels"):
        read_palette(samples / "rocket.jpg", max_pixels=100)


def test_names():
    assert read_palette("bw").hex == read_palette("Black and White").hex == ["#000000", "#ffffff"]
    assert (
        read_palette("gray-4").hex
        == read_palette("grey4").hex
        == ["#000000", "#555555", "#aaaaaa", "#ffffff"]
    )
    assert [color[0] for color in read_palette("grey256").colors] == list(range(256))
    assert read_palette("Game Boy").hex == ["#0f380f", "#306230", "#8bac0f", "#9bbc0f"]
    web = read_palette("web-safe").array
    assert len(np.unique(web, axis=0)) == 216 and not (web % 51).any()


def test_e_paper_inks_sit_at_the_codes_that_the_panels_take():
    black, white, red, green, blue, yellow = [
        "#000000",
        "#ffffff",
        "#ff0000",
        "#00ff00",
        "#0000ff",
        "#ffff00",
    ]
    assert read_palette("epaper7").hex == [black, white, green, blue, red, yellow, "#ff8000"]
    assert read_palette("epaper6").hex == [black, white, yellow, red, black, blue, green]
    assert read_palette("epaper6-packed").hex == [black, white, yellow, red, blue, green]


def test_lists():
    colors = [(255, 136, 0), "#123", [170, 187, 204, 255]]
    for spec in ("#f80,#112233, aabbcc", colors, read_palette(colors), read_palette(colors).array):
        assert read_palette(spec).hex == HEXES
    assert len(read_palette(",".join(f"#0000{blue:02x}" for blue in range(256)))) == 256


def test_a_name_wins_over_a_file_unless_it_is_written_as_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bw").write_text(CLEAN["hex"])
    assert len(read_palette("bw")) == 2
    assert read_palette("./bw").hex == read_palette(Path("bw")).hex == HEXES


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gamboy", "no file, colour or palette name .*gameboy"),
        ("grey1", "grey2 to grey256"),
        ("missing.gpl", "missing.gpl': No such file"),
        (".", "directory"),
        ("a\0.gpl", "null"),
        ("#fff,#ff", "'#ff' is not a colour"),
        ([], "no colours"),
        (16, "a file, a name or a list"),
    ],
)
def test_what_is_no_palette(spec, message):
    with pytest.raises(quantize.QuantizeError, match=message):
        read_palette(spec)
