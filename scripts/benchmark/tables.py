"""`KMeans.fit` on tables of 150 to 20,000 rows and 2 to 1,000 columns, beside scikit-learn."""

from __future__ import annotations

from itertools import product
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from common import print_table
from kmeans import BASELINE, measure

# Rows, columns, and the values of k.
SHAPES = (
    *((rows, columns, (3, 8, 50)) for rows in (150, 1000, 4000) for columns in (2, 4, 10, 50)),
    *((20_000, columns, (8, 50)) for columns in (2, 5, 10, 32, 100, 384, 1000)),
)
TOPICS, HIDDEN_COLUMNS = 200, 24


def blobs(random: np.random.Generator, rows: int, columns: int, k: int) -> np.ndarray:
    """As many round clusters as are sought, which scikit-learn finds in a few passes."""
    return random.uniform(-10, 10, (k, columns))[random.integers(k, size=rows)] + noise(
        random, rows, columns, k
    )


def embeddings(random: np.random.Generator, rows: int, columns: int, k: int) -> np.ndarray:
    """Many overlapping topics in a few hidden dimensions, as unit vectors of float32."""
    topics = random.normal(size=(TOPICS, HIDDEN_COLUMNS))[random.integers(TOPICS, size=rows)]
    table = (topics + noise(random, rows, HIDDEN_COLUMNS, k)) @ random.normal(size=(HIDDEN_COLUMNS, columns))
    table += 3 * noise(random, rows, columns, k)
    return (table / np.linalg.norm(table, axis=1, keepdims=True)).astype(np.float32)


def noise(random: np.random.Generator, rows: int, columns: int, k: int) -> np.ndarray:
    """No clusters at all, so that every pass gains a little."""
    return random.normal(size=(rows, columns))


def main(scratch: Path) -> None:
    lines = []
    for rows, columns, ks in SHAPES:
        speeds, errors = [], []
        for make, k in product((blobs, embeddings, noise), ks):
            table = make(np.random.default_rng(columns), rows, columns, k)
            ours, theirs = (measure(name, table, k) for name in ("quantize", BASELINE))
            speeds.append(theirs.seconds / ours.seconds)
            errors.append(ours.wcss / theirs.wcss)
        speed = f"{geometric_mean(speeds):.1f}x ({min(speeds):.1f}x)"
        lines.append([f"{rows:,}", columns, speed, f"{geometric_mean(errors):.4f} ({max(errors):.4f})"])
    print(f"Over {BASELINE}'s figures: the geometric mean of each shape's fits, and the worst.\n")
    print_table(["Rows", "Columns", "Speed", "WCSS"], lines)
