"""Checking the arrays that callers hand to the engine."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from quantize.arrays import Floats
from quantize.errors import ArgumentError
from quantize.options.values import check_number

# Weighted sums of squares of numbers up to this size stay far from overflow.
LARGEST_VALUE = 1e80


class NotNumbersError(ArgumentError, TypeError):
    """scikit-learn expects a TypeError here. It also looks for its own words in some of these messages."""


def as_table(data: ArrayLike, name: str = "X", compact: bool = False) -> Floats:
    """Return `data` as contiguous, finite (rows, columns). It may share memory with `data`.

    A `compact` table is of float32 where that loses nothing, and is not fit for arithmetic.
    """
    table = _as_floats(data, name, compact)
    if table.ndim != 2:
        columns = table.shape[-1] if table.ndim > 2 else 1
        raise ArgumentError(
            f"{name} must have the shape (rows, columns), not {table.shape}. "
            f"Reshape your data with reshape(-1, {columns})"
        )
    return table


def as_weights(sample_weight: ArrayLike | None, rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(rows)
    weights = _as_floats(sample_weight, "sample_weight")
    if np.isscalar(sample_weight):
        weights = np.full(rows, weights[0])
    if weights.shape != (rows,):
        raise ArgumentError(f"sample_weight must have the shape ({rows},), not {weights.shape}")
    if weights.min() < 0 or not weights.any():
        raise ArgumentError("sample_weight must not be negative, nor all zero")
    return weights


def as_counts(weights: Floats) -> Floats:
    """Return weights that can stand for numbers of rows: shares are scaled up to average 1."""
    counts: Floats = weights * max(1.0, np.count_nonzero(weights) / weights.sum())
    return counts


def sorted_ks(ks: Iterable[int], most: float = float("inf")) -> list[int]:
    """Return the distinct values of k to try, in order."""
    if not isinstance(ks, Iterable):
        raise ArgumentError(f"the values of k must be a list or a range, not {ks!r}")
    distinct = set()
    for k in ks:
        check_number("each k", k, 1, most, whole=True)
        distinct.add(int(k))
    if not distinct:
        raise ArgumentError("give at least one value of k")
    return sorted(distinct)


def _as_floats(data: ArrayLike, name: str, compact: bool = False) -> Floats:
    if np.ma.is_masked(data):
        raise ArgumentError(f"{name} has masked values; drop or fill them first")
    if hasattr(data, "toarray"):
        raise ArgumentError(f"{name} is sparse; pass {name}.toarray()")
    try:
        given = np.asarray(data)
        if given.dtype.kind == "c":
            raise TypeError("Complex data not supported")
        if given.dtype.kind not in "biufO":
            raise TypeError(f"its type is {given.dtype.name}")
        is_short = compact and np.can_cast(given.dtype, np.float32)
        floats: Floats = np.ascontiguousarray(given, np.float32 if is_short else np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise NotNumbersError(f"{name} must be an array of real numbers: {error}") from error
    if floats.size == 0:
        lacking = "feature" if len(floats) else "sample"
        raise ArgumentError(
            f"{name} is empty: 0 {lacking}(s) (shape={floats.shape}) while a minimum of 1 is required."
        )
    if given.dtype.kind in "fO" and not max(-float(floats.min()), float(floats.max())) <= LARGEST_VALUE:
        row = np.argwhere(~(np.abs(floats, dtype=np.float64) <= LARGEST_VALUE))[0, 0]
        raise ArgumentError(f"{name} holds NaN, infinity or a number beyond {LARGEST_VALUE:g} in row {row}")
    return floats
