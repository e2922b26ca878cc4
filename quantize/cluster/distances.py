"""The six distances. Four of them compare directions: each row becomes a unit vector first."""

from __future__ import annotations

from typing import Literal

import numpy as np

from quantize.arrays import Floats

Distance = Literal["euclidean", "manhattan", "cosine", "eisen", "pearson", "spearman"]

DIRECTIONAL: tuple[Distance, ...] = ("cosine", "eisen", "pearson", "spearman")
BLOCK_CELLS = 1 << 16  # distances worked on at once, so that they stay in the cache


def embed(rows: Floats, metric: Distance) -> Floats:
    """Return rows as `metric` sees them. One with no direction (zero, or constant) becomes zero."""
    if metric not in DIRECTIONAL:
        return rows
    if metric == "spearman":
        rows = _ranks(rows)
    if metric in ("pearson", "spearman"):
        rows = rows - rows[:, :1]  # exactly zero for a constant row, which taking the mean is not
        rows -= rows.mean(axis=1, keepdims=True)
    rows = _divide(rows, np.abs(rows).max(axis=1))  # tiny rows would vanish when squared
    return _divide(rows, np.sqrt(np.square(rows).sum(axis=1)))


def pairwise(rows: Floats, others: Floats, metric: Distance) -> Floats:
    """Return the (rows, others) distances between embedded rows."""
    sums = np.zeros((len(rows), len(others)))
    columns = np.ascontiguousarray(others.T)
    step = max(1, BLOCK_CELLS // len(others))
    for first in range(0, len(rows), step):
        block = slice(first, first + step)
        for ours, theirs in zip(rows[block].T[..., None], columns, strict=True):
            if metric in DIRECTIONAL:
                sums[block] += ours * theirs
            else:
                sums[block] += np.abs(ours - theirs) if metric == "manhattan" else np.square(ours - theirs)
    if metric in DIRECTIONAL:
        return from_cosines(sums, metric)
    return sums if metric == "manhattan" else np.sqrt(sums, out=sums)


def from_cosines(cosines: Floats, metric: Distance) -> Floats:
    return np.maximum(1 - (np.abs(cosines) if metric == "eisen" else cosines), 0)


def _divide(rows: Floats, lengths: Floats) -> Floats:
    return rows / np.where(lengths > 0, lengths, 1)[:, None]


def _ranks(rows: Floats) -> Floats:
    """Rank each row's values from 0; ties share the mean of their places."""
    order = np.argsort(rows, axis=1)
    ordered = np.take_along_axis(rows, order, axis=1)
    opens_run = np.ones(rows.shape, bool)
    opens_run[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    starts = np.flatnonzero(opens_run)
    lengths = np.diff(starts, append=rows.size)
    places = np.repeat(starts % rows.shape[1] + (lengths - 1) / 2, lengths)
    ranks = np.empty(rows.shape)
    np.put_along_axis(ranks, order, places.reshape(rows.shape), axis=1)
    return ranks
