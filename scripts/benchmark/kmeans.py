"""`KMeans.fit` on all pixels of a few photos, beside scikit-learn and faiss at their defaults.

Each library gets one thread, and speeds are by that thread's processor time. The process's time would
include BLAS threads that still spin from earlier work.
"""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

import faiss
import numpy as np
from PIL import Image
from sklearn import cluster, metrics
from threadpoolctl import threadpool_limits

import quantize
from common import corpus_files, print_table

PHOTOS = 4  # scikit-learn takes about 12 s for each
KS = (16, 64, 256)
# Short fits are repeated for this long, or this often, and their median taken.
LEAST_SECONDS, MOST_REPEATS = 0.6, 25
BASELINE = "scikit-learn"


def fit_faiss(pixels: np.ndarray, k: int) -> np.ndarray:
    model = faiss.Kmeans(3, k)
    model.train(pixels)  # it fits on 256 pixels a centre and, unlike the others, labels none
    return model.centroids


FITS: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "quantize": lambda pixels, k: quantize.KMeans(k, n_jobs=1).fit(pixels).cluster_centers_,
    'quantize, `effort="best"`': lambda pixels, k: (
        quantize.KMeans(k, effort="best", n_jobs=1).fit(pixels).cluster_centers_
    ),
    BASELINE: lambda pixels, k: cluster.KMeans(k, random_state=0).fit(pixels).cluster_centers_,
    "faiss": fit_faiss,
}


class Fit(NamedTuple):
    seconds: float
    wcss: float  # of its centres, over all rows


def measure(name: str, table: np.ndarray, k: int) -> Fit:
    times: list[float] = []
    with threadpool_limits(1):
        while sum(times) < LEAST_SECONDS and len(times) < MOST_REPEATS:
            start = time.thread_time()
            centres = FITS[name](table, k)
            times.append(time.thread_time() - start)
    distances = metrics.pairwise_distances_argmin_min(table.astype(float), centres.astype(float))[1]
    return Fit(median(times), float(np.square(distances).sum()))


def main(scratch: Path) -> None:
    rows = [row for kind in ("photos", "vivid") for row in compare(kind)]
    speeds = (f"k = {k}" for k in KS)
    print_table(["Set", f"Speed over {BASELINE}'s", *speeds, "All", "WCSS (worst)"], rows)


def compare(kind: str) -> Iterator[list[str]]:
    photos, fits = corpus_files(kind), defaultdict(list)
    for photo in photos[:: len(photos) // PHOTOS]:
        pixels = np.asarray(Image.open(photo).convert("RGB"), np.float32).reshape(-1, 3)
        for name in FITS:
            fits[name].append([measure(name, pixels, k) for k in KS])
    baseline = np.array(fits.pop(BASELINE))
    for name, own in fits.items():
        times, wcss = (np.array(own) / baseline).T  # each by k, then by photo
        speeds = (f"{1 / geometric_mean(ratios):.0f}x" for ratios in (*times, times.ravel()))
        yield [kind, name, *speeds, f"{geometric_mean(wcss.ravel()):.3f} ({wcss.max():.3f})"]
