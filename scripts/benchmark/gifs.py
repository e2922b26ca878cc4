"""Real animated GIFs, beside gifsicle. GIFSICLE names its binary."""

import json
import os
import subprocess
from io import BytesIO
from statistics import geometric_mean

import numpy as np
from PIL import Image, ImageSequence

from clips import bytes_at
from common import QUANTIZE, corpus, print_table
from quantize.metrics.scorer import Scorer

GIFSICLE = os.environ.get("GIFSICLE", "gifsicle")  # 1.96
PARTS = 6


def on_screen(data):
    """What shows at the middles of equal parts of the running time."""
    image = Image.open(BytesIO(data))
    ends = np.cumsum([frame.info["duration"] for frame in ImageSequence.Iterator(image)])
    for number in np.searchsorted(ends, (np.arange(PARTS) + 0.5) * ends[-1] / PARTS, side="right"):
        image.seek(number)
        yield np.array(image.convert("RGBA"))


def timed(*command):
    """Return a command's output and its processor time."""
    before = os.times()
    data = subprocess.check_output(command)
    return data, sum(os.times()[2:4]) - sum(before[2:4])


def main(scratch):
    rows, figures = [], []
    for record in json.loads((corpus() / "gifs" / "gifsicle-1.96.json").read_text()):
        path, curve = corpus() / "gifs" / record["file"], record["curve"]
        ours = [*QUANTIZE, "convert", path, "-j", "1", "-q", "-o", "-"]
        (data, seconds), (exact, _) = timed(*ours), timed(*ours, "--lossy", "0")
        peer_seconds = timed(GIFSICLE, "-w", "-O3", path)[1]
        score = Scorer(list(on_screen(path.read_bytes()))).score(on_screen(data))
        ratios = [len(data) / curve[-1][0], len(data) / bytes_at(curve, score), len(exact) / curve[-1][0]]
        figures.append([*ratios, score, seconds, peer_seconds])
        sizes = f"{path.stat().st_size / 1000:.0f} to {len(data) / 1000:.0f} kB"
        rows.append([path.stem, sizes, *cells(figures[-1:])])
    for name, part in {"Tuned on": figures[::2], "The others": figures[1::2], "All": figures}.items():
        rows.append([name, "", *cells(part)])
    head = ["Over `-O3`", "Over its frontier", "`--lossy 0` over `-O3`", "Least score", "Speed over `-O3`"]
    print_table(["GIF", "Size", *head], rows)


def cells(figures):
    *ratios, scores, seconds, peer_seconds = zip(*figures, strict=True)
    means = [f"{geometric_mean(each):.2f}" for each in ratios]
    return [*means, f"{min(scores):.1f}", f"{sum(peer_seconds) / sum(seconds):.2f}x"]
