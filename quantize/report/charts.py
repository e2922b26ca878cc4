"""The charts that only the page has."""

from __future__ import annotations

import math
from itertools import pairwise

from quantize.cluster.selection import Choice
from quantize.display.charts import Chart, Dot, k_axis, linear_axis
from quantize.display.figures import size_text
from quantize.report.sweeping import LOOKS_RIGHT, Sweep

FEWEST_DOTS = 4  # that still make a curve
ERRORS_SHOWN = 5  # the gap rule's chart reaches so many errors each way, so that its band is always plain


def gap_rule_chart(choice: Choice) -> Chart | None:
    """Plot what the next k adds to the gap, beside its error. On the gap's own scale that is a hairline."""
    gaps = [math.inf if gap is None else gap for gap in choice.scores]  # None is a perfect fit
    steps = [
        (k, after - gap, error)
        for (k, gap, _), (_, after, error) in pairwise(zip(choice.ks, gaps, choice.errors or (), strict=True))
        if gap < math.inf and error
    ]
    if len(steps) < 2:
        return None
    reach = ERRORS_SHOWN * max(error for _, _, error in steps)
    dots = [Dot(k, k, min(max(gain, -reach), reach), error, abs(gain) > reach) for k, gain, error in steps]
    dots.append(Dot(choice.ks[-1], choice.ks[-1], 0, steps[-1][2]))  # no k follows, so nothing is gained
    y = linear_axis("Gap gained by the next k", [-reach, reach])
    return Chart(k_axis(choice.ks), y, dots, choice.k, f"k = {choice.k}")


def size_chart(sweep: Sweep) -> Chart:
    """Plot quality against bytes. Scores far below 0 would squash the ones that matter, so they go."""
    # Once k covers every colour, all larger ones give the same file.
    last = next((row.k for row in sweep if row.delta_e == 0), sweep[-1].k)
    rows = [row for row in sweep if row.k <= last or row is sweep.recommended]
    scores = {row.k: row.ssimulacra2 for row in rows if row.ssimulacra2 is not None}
    if scores:
        dots = [Dot(row.k, row.bytes, scores[row.k]) for row in rows]
        worthy = [dot for dot in dots if dot.y >= 0]
        dots = worthy if len(worthy) >= FEWEST_DOTS else dots
        y = linear_axis("SSIMULACRA2", [*(dot.y for dot in dots), LOOKS_RIGHT, 100])
    else:
        dots = [Dot(row.k, row.bytes, row.delta_e) for row in rows]
        y = linear_axis("Mean CIEDE2000", [dot.y for dot in dots])
    best, k = sweep.smallest, sweep.recommended.k
    searched = Dot(0, len(best.data), best.ssimulacra2) if best and scores and not sweep.smallest_k else None
    x = linear_axis("File size", [dot.x for dot in (*dots, searched) if dot], size_text, most_ticks=4)
    mark = f"--quality {LOOKS_RIGHT}" if searched else f"k = {k}"
    return Chart(x, y, dots, 0 if searched else k, mark, LOOKS_RIGHT if scores else None, apart=searched)
