"""A colour may be called what the catalogue calls it."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from quantize import ArgumentError, Palette
from quantize.pipeline.keywords import make_options

COLORS = BLACK, RED, SNOW, ROSE = (0, 0, 0, 255), (199, 43, 59, 255), (250, 250, 255, 255), (9, 9, 9, 255)
THREADS = Palette(COLORS, names=("310 Soot", "321 Red", "B5200 Snow White", "3705 Soot"))


@pytest.mark.parametrize(
    ("lock", "colors"),
    [
        (["310", "b5200"], (BLACK, SNOW)),
        ("310,321, 3705", (BLACK, RED, ROSE)),
        ("Snow White; 310 Soot", (SNOW, BLACK)),
        ("321 rgb(0, 0, 0),transparent", (RED, BLACK, (0, 0, 0, 0))),
        (["red", "#000", "090909"], (RED, BLACK, ROSE)),
    ],
    ids=str,
)
def test_numbers_and_names(lock, colors):
    assert make_options(palette=THREADS, lock=lock).lock == colors


def test_a_background_too():
    assert make_options(palette=THREADS, background="321").background == RED


@pytest.mark.parametrize(("lock", "cause"), [("311", "no number 311"), ("soot", "names both")])
def test_what_is_not_one_colour_of_it_is_refused(lock, cause):
    with pytest.raises(ArgumentError, match=cause):
        make_options(palette=THREADS, colors=2, lock=lock)


def test_the_command_locks_a_thread(command):
    Path("threads.txt").write_text("310\t#000000\n321\t#C72B3B\n666\t#E31D42\n")
    Image.fromarray(np.full((4, 4, 3), RED[:3], np.uint8)).save("a.png")
    done = command("convert", "a.png", "--palette", "threads.txt", "-k", 2, "--lock", 310, "--json")
    assert done.rows[0]["palette"] == ["#000000", "#c72b3b"]
