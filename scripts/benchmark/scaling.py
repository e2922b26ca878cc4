"""Time per file and peak memory of `quantize convert`, as a batch of small files grows."""

from pathlib import Path

import numpy as np
from PIL import Image

from common import QUANTIZE, median_runs, print_table

COUNTS = (1_000, 10_000)
FILES_A_FOLDER = 100
SIDE = 64


def write_images(folder: Path, count: int) -> None:
    """Write noisy gradients, all different, each with far more than 256 colours."""
    rng = np.random.default_rng(0)
    ramp = np.linspace(0, 1, SIDE)
    for number in range(count):
        across, down = rng.uniform(30, 110, (2, 3))
        pixels = ramp[:, None] * across + ramp[:, None, None] * down + rng.uniform(0, 20, (SIDE, SIDE, 3))
        path = folder / str(number // FILES_A_FOLDER) / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.astype(np.uint8)).save(path, compress_level=1)


def main(scratch: Path) -> None:
    rows = []
    for count in COUNTS:
        write_images(scratch / str(count), count)
        (run,) = median_runs([[*QUANTIZE, "convert", scratch / str(count), "-o", "out"]], scratch, 1)
        rows.append([f"{count:,}", f"{1000 * run.seconds / count:.1f} ms", f"{run.megabytes:.0f} MB"])
    print_table([f"Files of {SIDE} x {SIDE}", "Time a file", "Peak memory of the largest process"], rows)
