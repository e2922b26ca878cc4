"""pngquant's quality scale as scores: fitted on the even-numbered files, and checked on the odd ones."""

import os
import subprocess
import sys
from io import BytesIO
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
from PIL import Image

from common import PNGQUANT, corpus, corpus_files, on_all_cores, print_table
from quantize.color.histogram import count_frames
from quantize.metrics.scorer import Scorer

OURS = Path(sys.executable).with_name("quantize-pngquant")
QUALITIES = (0, 10, 30, 50, 60, 70, 80, 90, 95)
RANGES = ("40-60", "65-80", "85-95")
KINDS = {False: "Photos", True: "Graphics"}


def pixels(file):
    return np.array(Image.open(file).convert("RGBA"))


def is_flat(path):
    return count_frames([pixels(path)], 1).is_flat


def quantized(program, path, quality):
    """Return the file, or None if it is under the minimum."""
    command = [program, "--strip", "--quality", quality, "--output", "-", path]
    run = subprocess.run(command, capture_output=True, env={**os.environ, "RAYON_NUM_THREADS": "1"})
    if run.returncode == 99:
        return None
    run.check_returncode()
    return run.stdout


def grades(path):
    """The grade at each quality that holds pngquant back. One that it cannot reach says nothing."""
    scorer, best = Scorer([pixels(path)]), quantized(PNGQUANT, path, "0-100")
    files = {quality: quantized(PNGQUANT, path, f"0-{quality}") for quality in QUALITIES}
    return {key: scorer.scores([pixels(BytesIO(file))]).grade for key, file in files.items() if file != best}


def compare(path, quality):
    """The bytes and the score of each program's file, ours first."""
    scorer = Scorer([pixels(path)])
    files = [quantized(program, path, quality) for program in (OURS, PNGQUANT)]
    return [file and (len(file), scorer.score([pixels(BytesIO(file))])) for file in files]


def half(remainder):
    paths = [*sorted(corpus().glob("graphics/*/*.png")), *corpus_files("photos"), *corpus_files("vivid")]
    return [path for number, path in enumerate(paths) if _number(path, number) % 2 == remainder]


def _number(path, otherwise):
    return int(path.stem[-1]) if path.stem[-1].isdigit() else otherwise


def fit():
    rows = []
    for kind, name in KINDS.items():
        files = on_all_cores(grades, [path for path in half(0) if is_flat(path) == kind])
        columns = ([file[quality] for file in files if quality in file] for quality in QUALITIES)
        rows.append([name, *(f"{median(found):.0f} ({len(found)})" if found else "" for found in columns)])
    print_table(["Median score (files) at quality", *QUALITIES], rows)


def check():
    rows = []
    for kind, name in KINDS.items():
        paths = [path for path in half(1) if is_flat(path) == kind]
        for quality in RANGES:
            pairs = on_all_cores(compare, paths, [quality] * len(paths))
            both = [(ours, theirs) for ours, theirs in pairs if ours and theirs]
            share = geometric_mean(ours[0] / theirs[0] for ours, theirs in both)
            gains = np.percentile([ours[1] - theirs[1] for ours, theirs in both], [50, 10, 90])
            refused = (sum(pair[side] is None for pair in pairs) for side in (0, 1))
            spread = "{:+.1f} ({:+.1f} to {:+.1f})".format(*gains)
            rows.append([f"{name} ({len(paths)})", quality, f"{share:.2f}", spread, *refused])
    head = ["Set", "`--quality`", "Bytes / pngquant's", "Score against pngquant's"]
    print_table([*head, "Refused by us", "By pngquant"], rows)


def main(scratch):
    fit()
    check()
