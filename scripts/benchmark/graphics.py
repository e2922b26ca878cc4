"""The odd-numbered graphics, which nothing was tuned on, against the files recorded for pngquant 3.0.3."""

import json
from statistics import geometric_mean, mean
from typing import NamedTuple

import numpy as np
from PIL import Image

import quantize
from common import butteraugli, corpus, on_all_cores, print_table
from quantize.metrics.scorer import Scorer

KINDS = ["screens", "charts", "sprites", "icons"]
SETTINGS = [
    {},
    {"quality": 80},
    {"quality": 90},
    {"quality": 85, "effort": "best"},
    {"quality": 90, "format": "webp"},
]


class Measured(NamedTuple):
    kind: str
    over_tuned: float
    over_default: float
    score: float
    shortfall: float  # under the lower of 90 and the score of pngquant's default
    distance: float
    tuned_distance: float
    default_distance: float


def measure(peer, keywords):
    path = corpus() / "graphics" / peer["file"]
    result = quantize.convert(path, jobs=1, metadata="none", **keywords)
    original, copy = (image.convert("RGBA") for image in (Image.open(path), result.image))
    # The PyPI package is wrong on small images. Ours follows the reference program, as these records do.
    score = Scorer([np.array(original)]).score([np.array(copy)])
    sizes, scores, distances = np.transpose(peer["tuned"])
    default_size, default_score, default_distance = peer["default"]
    return Measured(
        path.parent.name,
        len(result.data) / np.exp(np.interp(score, scores, np.log(sizes))),
        len(result.data) / default_size,
        score,
        min(90, default_score) - score,
        butteraugli(original, copy),
        np.interp(score, scores, distances),
        default_distance,
    )


def against_tuned(keywords, files):
    options = " ".join(f"--{name} {value}" for name, value in keywords.items())
    groups = [[file for file in files if file.kind == kind] for kind in KINDS] + [files]
    return [
        f"`{options}`" if options else "defaults",
        *(f"{geometric_mean(file.over_tuned for file in group):.2f}" for group in groups),
        f"{sum(file.over_tuned > 1 for file in files)} of {len(files)}",
        f"{max(file.over_tuned for file in files):.2f}",
        f"{mean(file.distance for file in files) / mean(file.tuned_distance for file in files):.2f}",
    ]


def against_default(kind, files):
    return [
        kind,
        f"{geometric_mean(file.over_default for file in files):.2f}",
        f"{mean(file.score for file in files):.1f}",
        f"{max(0, *(file.shortfall for file in files)):.1f}",
        f"{sum(file.distance > max(1, 1.1 * file.default_distance) for file in files)} of {len(files)}",
    ]


def main(scratch):
    recorded = json.loads((corpus() / "graphics/pngquant-3.0.3.json").read_text())
    odd = [peer for peer in recorded if int(peer["file"].removesuffix(".png")[-1]) % 2]
    runs = []
    for keywords in SETTINGS:
        peers = [peer for peer in odd if peer["tuned"][-1][1] >= keywords.get("quality", 0)]
        runs.append(on_all_cores(measure, peers, [keywords] * len(peers)))
    head = ["Options", *map(str.capitalize, KINDS), "All", "Files larger", "Worst", "Butteraugli / peer's"]
    print_table(head, map(against_tuned, SETTINGS, runs))
    rows = [against_default(kind, [file for file in runs[0] if file.kind == kind]) for kind in KINDS]
    head = ["Set", "Bytes / pngquant's", "Mean score", "Worst shortfall", "Worse by Butteraugli"]
    print_table(head, [*rows, against_default("all", runs[0])])
