"""`KMeans.fit` on tables of 2 to 1,000 columns, beside scikit-learn at its defaults."""

from __future__ import annotations

from itertools import product
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from common import print_table
from kmeans import BASELINE, measure

ROWS = 20_000
COLUMNS = (2, 5, 10, 32, 100, 384, 1000)
KS = (8, 50)
TOPICS, HIDDEN_COLUMNS = 200, 24


def blobs(random: np.random.Generator, columns: int, k: int) -> np.ndarray:
    """As many round clusters as are sought, which scikit-learn finds in a few passes."""
    return random.uniform(-10, 10, (k, columns))[random.integers(k, size=ROWS)] + noise(random, columns, k)


def embeddings(random: np.random.Generator, columns: int, k: int) -> np.ndarray:
    """Many overlapping topics in a few hidden dimensions, as unit vectors of float32."""
    topics = random.normal(size=(TOPICS, HIDDEN_COLUMNS))[random.integers(TOPICS, size=ROWS)]
    rows = (topics + noise(random, HIDDEN_COLUMNS, k)) @ random.normal(size=(HIDDEN_COLUMNS, columns))
    rows += 3 * noise(random, columns, k)
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def noise(random: np.random.Generator, columns: int, k: int) -> np.ndarray:
    """No clusters at all, so that every pass gains a little."""
    return random.normal(size=(ROWS, columns))


def main(scratch: Path) -> None:
    rows = []
    for columns in COLUMNS:
        cpu, wall, errors = [], [], []
        for make, k in product((blobs, embeddings, noise), KS):
            table = make(np.random.default_rng(columns), columns, k)
            ours, theirs = (measure(name, table, k) for name in ("quantize", BASELINE))
            cpu.append(theirs.cpu / ours.cpu)
            wall.append(theirs.wall / ours.wall)
            errors.append(ours.wcss / theirs.wcss)
        speeds = (f"{geometric_mean(ratios):.1f}x ({min(ratios):.1f}x)" for ratios in (wall, cpu))
        rows.append([columns, *speeds, f"{geometric_mean(errors):.4f} ({max(errors):.4f})"])
    print(f"{ROWS:,} rows, over {BASELINE}'s figures: the geometric mean of six fits, and the worst.\n")
    print_table(["Columns", "Speed", "Speed by CPU time", "WCSS"], rows)
