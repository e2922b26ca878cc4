"""`quantize palette` beside its peers, at six colours: how well those describe a photo, and how fast."""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
from colorthief import ColorThief
from PIL import Image
from skimage.color import deltaE_ciede2000, rgb2lab

import quantize
from common import corpus_files, median_runs, print_table, tiled

TWINS, UNNAMED = 8, 20  # in CIEDE2000
PIXEL_STEP = 37  # one pixel in so many is judged
EXTRACTORS = {
    "quantize": lambda path: quantize.extract_palette(path).array[:, :3],
    "colorthief": lambda path: np.array(ColorThief(path).get_palette(6), np.uint8),
    "Plain k-means": lambda path: quantize.extract_palette(path, plain=True).array[:, :3],
}

# Each peer runs at its defaults. Pylette has a thread pool; colorthief is given a process for each core.
COLORTHIEF = """
import sys
from colorthief import ColorThief
def palette(path): return ColorThief(path).get_palette(6)
if len(sys.argv) == 2: print(palette(sys.argv[1]))
else:
    import multiprocessing
    with multiprocessing.get_context("fork").Pool() as pool: print(pool.map(palette, sys.argv[1:], 1))
"""
PYLETTE = """
import sys, pylette
for result in pylette.batch_extract_colors(sys.argv[1:], palette_size=6): print(result.palette.colors)
"""
COMMANDS = {
    "quantize": ["-m", "quantize", "palette"],
    "colorthief": ["-c", COLORTHIEF],
    "Pylette": ["-c", PYLETTE],
}


def judge(path, extract):
    """The least difference between two colours, and the percentage of pixels far from them all."""
    colors = rgb2lab(extract(path))
    pixels = rgb2lab(np.array(Image.open(path).convert("RGB")).reshape(-1, 3)[::PIXEL_STEP])
    least = np.sort(deltaE_ciede2000(colors[:, None], colors[None]))[:, 1].min()
    return least, 100 * (deltaE_ciede2000(pixels[:, None], colors[None]).min(axis=1) > UNNAMED).mean()


def describe() -> None:
    paths, rows = corpus_files("photos") + corpus_files("vivid"), []
    judged = {
        name: np.array([judge(path, extract) for path in paths]).T for name, extract in EXTRACTORS.items()
    }
    for name, (least, unnamed) in judged.items():
        excess = (unnamed - judged["Plain k-means"][1]).max()
        rows.append([name, (least < TWINS).sum(), f"{unnamed.mean():.1f}%", f"{excess:.1f} points"])
    print_table([f"{len(paths)} photos", "With twins", "Unnamed, mean", "Most above k-means"], rows)


def main(scratch: Path) -> None:
    describe()
    photos, large = corpus_files("photos"), scratch / "large.jpg"
    tiled(6000, 4000).save(large, quality=90)
    rows = []
    for work, paths in {"One 24 MP JPEG": [large], "One photo": photos[:1], "The 24 photos": photos}.items():
        runs = median_runs([[sys.executable, *command, *paths] for command in COMMANDS.values()], scratch, 3)
        rows.append([work, *(f"{run.seconds:.2f} s" for run in runs)])
    print_table(["Six colours from", *COMMANDS], rows)
