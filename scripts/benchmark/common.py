"""What the benchmarks share: the corpus, the score, timing in turns, and tables."""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, product
from pathlib import Path
from statistics import median
from typing import NamedTuple

from PIL import Image
from ssimulacra2 import compute_ssimulacra2

QUANTIZE = [sys.executable, "-m", "quantize"]
PNGQUANT = os.environ.get("PNGQUANT", "pngquant")  # 3.0.3
TILE = (768, 512)

# A child of this large process would inherit its peak memory, so a small one stands between.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float


def corpus():
    folder = Path(os.environ.get("QUANTIZE_CORPUS", "")).resolve()
    if not (folder / "photos").is_dir():
        sys.exit("QUANTIZE_CORPUS must name the folder that docs/benchmarks.md describes")
    return folder


def corpus_files(kind):
    return sorted((corpus() / kind).glob("*.png"))


def tiled(width, height):
    """The photos, laid side by side as often as it takes."""
    mosaic = Image.new("RGB", (width, height))
    corners = product(range(0, height, TILE[1]), range(0, width, TILE[0]))
    for (top, left), photo in zip(corners, cycle(corpus_files("photos"))):
        with Image.open(photo) as tile:
            mosaic.paste(tile.rotate(90 * (tile.height > tile.width), expand=True), (left, top))
    return mosaic


def _on_pages(measure, original, copy):
    """Measure two PIL images as files; with alpha, on a dark and on a light page."""
    images = [image.convert("RGBA") for image in (original, copy)]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("original.ppm", "copy.ppm")]
        for grey in (26, 230) if images[0].getextrema()[3][0] < 255 else (0,):
            for image, path in zip(images, paths, strict=True):
                page = Image.new("RGBA", image.size, (grey, grey, grey, 255))
                Image.alpha_composite(page, image).convert("RGB").save(path)
            yield measure(*paths)


def score(original, copy):
    """SSIMULACRA2 by the PyPI package, on the worse page."""
    return min(_on_pages(compute_ssimulacra2, original, copy))


def butteraugli(original, copy):
    """The 3-norm, on the worse page."""

    def run(*paths):
        return float(
            subprocess.check_output(["butteraugli_main", *paths], stderr=subprocess.DEVNULL).split()[-1]
        )

    return max(_on_pages(run, original, copy))


def on_all_cores(function, *columns):
    with ProcessPoolExecutor() as pool:
        return list(pool.map(function, *columns))


def median_runs(commands, scratch, rounds):
    """Run whole commands in turns, each in an empty folder, and return the medians of each."""
    runs = [[] for _ in commands]
    for _, (command, taken) in product(range(rounds), zip(commands, runs, strict=True)):
        folder = scratch / "run"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        printed = subprocess.check_output([sys.executable, "-c", MEASURE, *map(str, command)], cwd=folder)
        taken.append([float(number) for number in printed.split()])
    return [Run(*map(median, zip(*taken, strict=True))) for taken in runs]


def print_table(head, rows):
    for row in [head, ["---"] * len(head), *rows]:
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)
