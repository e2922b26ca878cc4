"""`KMeans.fit` on all pixels of a few photos, beside scikit-learn and faiss at their defaults."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

import faiss
import numpy as np
from PIL import Image
from sklearn import cluster, metrics

import quantize
from common import corpus_files, print_table

PHOTOS = 4  # scikit-learn takes about 12 s for each
KS = (16, 64, 256)
# Short fits are repeated for this long and their median taken.
LEAST_SECONDS = 0.6
SPINNING_SECONDS = 0.15  # the peers' idle threads spin on, which must not count against the next fit
BASELINE = "scikit-learn"


def fit_faiss(pixels: np.ndarray, k: int) -> np.ndarray:
    model = faiss.Kmeans(3, k)
    model.train(pixels)  # it fits on 256 pixels a centre and, unlike the others, labels none
    return model.centroids


FITS: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "quantize": lambda pixels, k: quantize.KMeans(k).fit(pixels).cluster_centers_,
    'quantize, `effort="best"`': lambda pixels, k: (
        quantize.KMeans(k, effort="best").fit(pixels).cluster_centers_
    ),
    BASELINE: lambda pixels, k: cluster.KMeans(k, random_state=0).fit(pixels).cluster_centers_,
    "faiss": fit_faiss,
}


class Fit(NamedTuple):
    wall: float  # seconds
    cpu: float
    wcss: float  # of its centres, over all rows


def measure(name: str, table: np.ndarray, k: int) -> Fit:
    time.sleep(SPINNING_SECONDS)
    walls: list[float] = []
    cpus: list[float] = []
    while sum(walls) < LEAST_SECONDS:
        wall, cpu = time.perf_counter(), time.process_time()
        centres = FITS[name](table, k)
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    distances = metrics.pairwise_distances_argmin_min(table.astype(float), centres.astype(float))[1]
    return Fit(median(walls), median(cpus), float(np.square(distances).sum()))


def main(scratch: Path) -> None:
    for kind in ("photos", "vivid"):
        photos = corpus_files(kind)
        compare(photos[:: len(photos) // PHOTOS])


def compare(photos: list[Path]) -> None:
    fits = defaultdict(list)
    for photo in photos:
        pixels = np.asarray(Image.open(photo).convert("RGB"), np.float32).reshape(-1, 3)
        for k in KS:
            for name in FITS:
                fits[name, k].append(fit := measure(name, pixels, k))
                fits[name, "all"].append(fit)

    print(f"Geometric means over {', '.join(photo.stem for photo in photos)}; RGB as float32.\n")
    rows = []
    for column in (*KS, "all"):
        for name in FITS:
            ours = np.array(fits[name, column])
            wall, cpu, wcss = (ours / np.array(fits[BASELINE, column])).T
            speeds = (f"{1 / geometric_mean(ratios):.1f}x" for ratios in (wall, cpu))
            errors = f"{geometric_mean(wcss):.3f}", f"{max(wcss):.3f}"
            rows.append([column, name, f"{1000 * geometric_mean(ours[:, 0]):.0f} ms", *speeds, *errors])
    head = ["k", "Library", "Time", f"Speed / {BASELINE}'s", "By CPU time", f"WCSS / {BASELINE}'s"]
    print_table([*head, "Worst WCSS"], rows)
