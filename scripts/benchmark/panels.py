"""Confined palettes against snapped ones, the halo of sprites, dashboards on inks, and pixel art."""

from __future__ import annotations

import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor
from scipy import ndimage

import quantize
from common import corpus_files, print_table
from quantize.color.histogram import count_colors
from quantize.color.match import nearest_entries
from quantize.metrics.squared_error import wcss
from quantize.model import Palette
from quantize.options.lattice import levels
from quantize.options.settings import Distance

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests"))
from dashboards import MEASURED, drawn_dashboard

COUNTS = (4, 8, 16, 32)
RANDOM = np.random.default_rng(7).integers(0, 256, (4096, 3)).tolist()
SETS = {
    "CSS's named colours": {"palette": list(ImageColor.colormap)},
    "450 random colours": {"palette": RANDOM[:450]},
    "4,096 random colours": {"palette": RANDOM},
    "`--bits 332`": {"bits": (3, 3, 2)},
    "`--bits 444`": {"bits": (4, 4, 4)},
}


def picking():
    photos = [np.array(Image.open(path).convert("RGBA")) for path in corpus_files("vivid")]
    histograms, rows = list(map(count_colors, photos)), []
    quick = {"dither": "none", "format": "bin"}
    free = {k: [quantize.convert(photo, colors=k, **quick).palette for photo in photos] for k in COUNTS}
    for name, keywords in SETS.items():
        members = quantize.read_palette(
            keywords.get("palette") or product(*map(levels, keywords["bits"]))
        ).array
        ratios = np.empty((len(COUNTS), len(photos)))
        for (row, k), (column, photo) in product(enumerate(COUNTS), enumerate(photos)):
            snapped = members[
                nearest_entries(free[k][column].array, members, Distance("oklab"), None).indices
            ]
            picked = quantize.convert(photo, colors=k, **quick, **keywords)
            ratios[row, column] = picked.wcss / wcss(histograms[column], Palette.from_array(snapped), "oklab")
        means = (f"{mean:.2f}" for mean in np.exp(np.log(ratios).mean(axis=1)))
        rows.append([name, *means, f"{(ratios < 1).sum()}, {(ratios > 1).sum()}", f"{ratios.max():.3f}"])
    print_table(["WCSS over snapping", *(f"k = {k}" for k in COUNTS), "Better, worse", "Worst"], rows)


def halo(result):
    """The mean error of a bilinear filter that ignores alpha, where it mixes clear and visible pixels."""
    pixels = np.array(result.image.convert("RGBA"), np.float32)
    layers = np.dstack([pixels, pixels[..., :3] * pixels[..., 3:] / 255, pixels[..., 3] == 0])
    large = np.dstack([ndimage.zoom(layer, 3, order=1) for layer in layers.transpose(2, 0, 1)])
    edge = large[(large[..., 7] > 0) & (large[..., 3] > 0)]
    return np.abs(edge[:, :3] * edge[:, 3:4] / 255 - edge[:, 4:7]).mean()


def bleeding():
    sprites = [Image.open(path).convert("RGBA") for path in corpus_files("graphics/sprites")]
    sprites, rows = [sprite for sprite in sprites if sprite.getextrema()[3][0] == 0], []
    for name, keywords in {"Defaults": {}, "`-k 16`": {"colors": 16}, "GIF": {"format": "gif"}}.items():
        pairs = [
            [quantize.convert(each, bleed=bleed, **keywords) for bleed in (False, True)] for each in sprites
        ]
        halos = np.mean([list(map(halo, pair)) for pair in pairs], axis=0)
        growth = np.mean([len(bled.data) / len(plain.data) for plain, bled in pairs])
        rows.append([name, *(f"{each:.1f}" for each in halos), f"{growth:.2f}"])
    print_table([f"{len(sprites)} sprites", "Halo", "With `--bleed`", "Bytes"], rows)


def by_pillow(image, palette):
    table = Image.new("P", (1, 1))
    table.putpalette(quantize.read_palette(palette).array[:, :3].tobytes())
    return image.quantize(palette=table)


def dashboards(scratch):
    def scans(image):
        image.convert("RGB").save(scratch / "code.png")
        return (
            b"HALL 4" in subprocess.run(["zbarimg", "-q", scratch / "code.png"], capture_output=True).stdout
        )

    boards = [drawn_dashboard(*each) for each in product(("#777", "#999", "#8b4513"), (2, 3, 4))]
    paper, rows = (np.array(boards[0]) == 252).all(axis=2), []
    for palette in ("bw", "grey4", "gameboy", "epaper7", MEASURED):
        ours = [quantize.convert(board, palette=palette).image for board in boards]
        sides = ours, [by_pillow(board, palette) for board in boards]
        dots = (paper.sum() - np.bincount(np.array(side[0])[paper]).max() for side in sides)
        codes = (sum(map(scans, side)) for side in sides)
        rows.append(["Measured inks" if palette == MEASURED else f"`{palette}`", *map(str, (*codes, *dots))])
    print_table(
        ["Palette", f"Codes of {len(boards)} that scan", "Pillow", "Dots on the paper", "Pillow"], rows
    )


def pixel_art():
    sprites, rows = [], []
    for path in corpus_files("graphics/sprites"):
        sprites.append(quantize.convert(path, resize="48x48", colors=32, dither="none").image.convert("RGBA"))
    for scale in (2, 6, 2.5):
        whole = same = exact = 0
        for small in sprites:
            size = [round(scale * side) for side in small.size]
            large = small.resize(size, Image.Resampling.NEAREST)
            ours, own = (quantize.convert(each, colors=8).image.convert("RGBA") for each in (large, small))
            cells = ours.resize(small.size, Image.Resampling.NEAREST)
            whole += cells.resize(size, Image.Resampling.NEAREST).tobytes() == ours.tobytes()
            same += cells.tobytes() == own.tobytes()
            exact += (
                quantize.convert(large, resize=small.size).image.convert("RGBA").tobytes() == small.tobytes()
            )
        rows.append([f"{scale} times", *map(str, (whole, same, exact))])
    print_table(
        [f"{len(sprites)} sprites", "No cell split at `-k 8`", "As at its own size", "Resized back exactly"],
        rows,
    )


def main(scratch: Path) -> None:
    picking()
    bleeding()
    dashboards(scratch)
    pixel_art()
