import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quantize.color.text import parse_color, parse_colors
from quantize.errors import ArgumentError


@pytest.mark.parametrize(
    ("value", "color"),
    [
        ("#1a2b3c", (26, 43, 60, 255)),
        (" 1A2B3C\t", (26, 43, 60, 255)),
        ("0x1A2B3C", (26, 43, 60, 255)),
        ("#f80", (255, 136, 0, 255)),
        ("f808", (255, 136, 0, 136)),
        ("#1a2b3c80", (26, 43, 60, 128)),
        ("RGB(26, 43, 60)", (26, 43, 60, 255)),
        ("rgb(26 43 60)", (26, 43, 60, 255)),
        ("RebeccaPurple", (102, 51, 153, 255)),
        ("transparent", (0, 0, 0, 0)),
        ([1, 2, 3], (1, 2, 3, 255)),
        (np.array([1, 2, 3, 4], np.uint8), (1, 2, 3, 4)),
    ],
)
def test_spellings(value, color):
    assert parse_color(value) == color
    assert {type(channel) for channel in parse_color(value)} == {int}


@pytest.mark.parametrize(
    "value",
    [
        *("", "#12345", "#12345g", "blurple", "rgb(256, 0, 0)", "rgba(0, 0, 0, 1)"),
        *((1, 2), (1, 2, 256), (-1, 0, 0), (1.0, 0.5, 0.0), (True, False, True), {1, 2, 3}, 0xFF0000, None),
        np.array(7),
    ],
)
def test_other_values_are_refused(value):
    with pytest.raises(ArgumentError, match="is not a colour"):
        parse_color(value)


def test_a_list_takes_commas_spaces_and_functions():
    assert parse_colors("#000, rgb(1, 2, 3) white,") == ((0, 0, 0, 255), (1, 2, 3, 255), (255, 255, 255, 255))


def test_a_decimal_triple_is_not_taken_for_three_short_hex_colours():
    with pytest.raises(ArgumentError, match="ambiguous"):
        parse_colors("255,128,100")


@given(st.text() | st.text("#0fF,;() rgb"))
def test_any_text_gives_colours_or_a_short_printable_error(text):
    try:
        assert all(len(color) == 4 for color in parse_colors(text))
    except ArgumentError as error:
        assert str(error).isprintable() and len(str(error)) < 140


def test_numpy_stays_unloaded():
    code = "import sys, quantize.color.text as c; c.parse_color('navy'); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
