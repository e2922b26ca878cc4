import json
import os
import re
from itertools import product
from pathlib import Path

import pytest
import tinycss2
from coloraide import Color
from PIL import Image

from command_line import on_terminal
from quantize import Palette, extract_palette, make_theme, read_palette

PAIRS = [*product(["text", "muted-text", "accent"], ["background", "surface"]), ("on-accent", "accent")]


def test_every_text_pair_can_be_read_whatever_the_colours():
    for color in product((0, 128, 255), repeat=3):
        for scheme in make_theme([color]):
            assert min(Color(scheme[ink]).contrast(scheme[ground]) for ink, ground in PAIRS) >= 4.5, color


def test_the_page_takes_the_main_hue_and_the_accent_the_vivid_one():
    theme = make_theme(Palette(read_palette("#456a8c #222 #e8552b").colors, (0.7, 0.27, 0.03)))
    for scheme in theme:
        for role, source in (("surface", "#456a8c"), ("text", "#456a8c"), ("accent", "#e8552b")):
            assert Color(scheme[role]).get("oklch.h") == pytest.approx(Color(source).get("oklch.h"), abs=8)
    assert (
        Color(theme.light["background"]).luminance()
        > 0.85
        > 0.02
        > Color(theme.dark["background"]).luminance()
    )
    bird = Palette(read_palette("#c8982c #10a8e8").colors, (0.9, 0.1))
    assert make_theme(bird).dark["accent"] == "#10a8e8"
    assert all(red == green == blue for red, green, blue, _ in make_theme("#777").palette.colors)


def test_the_command_writes_both_schemes(command):
    Image.new("RGB", (4, 4), "teal").save("a.png")
    theme = make_theme(extract_palette("a.png"))
    for suffix in ("css", "json", "gpl"):
        assert command("palette", "a.png", "--theme", "-o", f"a.{suffix}").status == 0
    light, dark = tinycss2.parse_stylesheet(Path("a.css").read_text(), skip_whitespace=True)
    assert tinycss2.serialize(dark.prelude).strip() == "(prefers-color-scheme: dark)"
    assert [dict(re.findall(r"--([\w-]+): (#\w+)", rule.serialize())) for rule in (light, dark)] == list(
        theme
    )
    (row,) = command("palette", "a.png", "--theme", "--json").rows
    assert row["theme"] == json.loads(Path("a.json").read_text())["theme"] == theme._asdict()
    assert read_palette("a.json") == extract_palette("a.png")
    named = read_palette("a.gpl")
    assert named.hex[named.names.index("dark accent")] == theme.dark["accent"]
    lines = command("palette", "a.png", "--theme").lines
    assert lines[-1].split() == ["on-accent", theme.light["on-accent"], theme.dark["on-accent"]]


def test_a_terminal_shows_a_sample(tmp_path):
    Image.new("RGB", (4, 4), "teal").save(path := tmp_path / "a.png")
    environment = os.environ | {"NO_COLOR": "", "TERM": "xterm"}
    _, shown = on_terminal("palette", path, "--theme", streams=["stdout"], env=environment)
    for scheme in make_theme("teal"):
        ground, ink = (";".join(map(str, bytes.fromhex(scheme[role][1:]))) for role in ("surface", "text"))
        assert f"\x1b[48;2;{ground}m\x1b[38;2;{ink}m  text" in shown
