"""Numbers as text, and the columns of a sweep's table."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

MISSING = "-"
PREFIXES = ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"))


def compact(value: float, unit: str = "") -> str:
    """Return three significant digits with a metric prefix: 12.3k, or with a unit, 12.3 kB."""
    value = float(f"{value:.3g}") + 0.0  # adding turns -0 into 0
    size, prefix = next((pair for pair in PREFIXES if abs(value) >= pair[0]), (1, ""))
    return f"{value / size:g}{' ' * bool(unit)}{prefix}{unit}"


def size_text(size: float) -> str:
    return compact(size, "B")


def score_text(score: float) -> str:
    """Round down, so that a score never seems to reach a mark that it misses."""
    return f"{math.floor(score * 10) / 10:.1f}"


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def change_text(before: int, after: int) -> str:
    """Return how a size changes, such as 38% smaller."""
    share = abs(after - before) / before
    amount = (
        "under 1%" if share < 0.01 else "over 99%" if 0.99 < share < 1 and after < before else f"{share:,.0%}"
    )
    return "the same size" if after == before else f"{amount} {'smaller' if after < before else 'larger'}"


def colours(count: int) -> str:
    return f"{count:,} colour{'s' * (count != 1)}"


@dataclass(frozen=True)
class Column:
    field: str
    title: str
    meaning: str
    write: Callable[[Any], str]
    group: str  # of columns, of which a narrow page shows one
    is_sampled: bool = True  # in a row that is an estimate

    def text(self, row: object) -> str:
        value = getattr(row, self.field)
        mark = "~" * (self.is_sampled and getattr(row, "is_estimate", False))
        return MISSING if value is None else mark + self.write(value)


COLUMNS = (
    Column("bytes", "Size", "the encoded file", size_text, "file"),
    Column("ratio", "Ratio", "input file over output file", "{:.2f}".format, "file"),
    Column("raw_ratio", "Raw", "uncompressed pixels over output file", "{:.1f}".format, "file"),
    Column("ssimulacra2", "Score", "SSIMULACRA2, up to 100", score_text, "file"),
    Column("psnr", "PSNR", "in decibels; none when no pixel changed", "{:.1f}".format, "error"),
    Column("ssim", "SSIM", "structural similarity, up to 1", "{:.3f}".format, "error"),
    Column("delta_e", "dE00", "mean CIEDE2000; about 1 is just noticeable", "{:.2f}".format, "error"),
    Column("wcss", "WCSS", "squared distance to the palette, summed over all pixels", compact, "error"),
    Column("silhouette", "Silh.", "mean silhouette", "{:.3f}".format, "methods", False),
    Column("gap", "Gap", "the gap statistic", "{:.3f}".format, "methods", False),
    Column("calinski_harabasz", "C-H", "Calinski-Harabasz", compact, "methods", False),
)
