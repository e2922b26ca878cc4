"""Four ways to choose the number of clusters."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, cast, get_args

import numpy as np
from numpy.typing import ArrayLike

from quantize.arrays import Floats
from quantize.cluster.distances import Distance, embed
from quantize.cluster.lloyd import Clustering
from quantize.cluster.points import Points, collapse
from quantize.cluster.sampling import draw_evenly
from quantize.cluster.scaling import Scaling, fit_scaler
from quantize.cluster.scores import scatter, silhouettes, variance_ratio
from quantize.cluster.search import Plan, Seed, as_seed, distinct_points, search
from quantize.cluster.tables import as_counts, as_table, as_weights, sorted_ks
from quantize.errors import ArgumentError
from quantize.options.values import Effort, Select, check_choice, check_number
from quantize.support.caching import cached_property

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from quantize.display.charts import Chart

GapRule = Literal["first", "largest"]
Doubt = Literal["one cluster", "end of range", "too few values"]

SCORED_ROWS = 2000  # silhouette costs rows squared, and gap a fit for each reference set and k
REFERENCES = 20
LOG_DIGITS = 9  # logarithms are rounded, because their last bit differs between processors

METHOD_NAMES: dict[Select, str] = {
    "elbow": "elbow",
    "silhouette": "silhouette",
    "gap": "gap",
    "calinski-harabasz": "Calinski-Harabasz",
}
SCORE_NAMES = {"silhouette": "Mean silhouette", "gap": "Gap", "calinski-harabasz": "Variance ratio"}
DOUBTS: dict[Doubt, str] = {
    "one cluster": "stopped at 1, seeing no separate groups",
    "end of range": "ran to the end of the range without finding a best k",
    "too few values": "had too few values of k to compare",
}


@dataclass(frozen=True)
class Choice:
    """The k that a method chose, and the curve that it read it from."""

    method: Select
    k: int
    ks: tuple[int, ...]
    scores: tuple[float | None, ...]  # None where undefined; for the elbow, the WCSS
    wcss: tuple[float, ...]
    errors: tuple[float | None, ...] | None = None  # the gap statistic's s_k
    doubt: Doubt | None = None  # why `k` should not be taken at its word
    wcss_name: str = "WCSS"  # what to call `wcss` where that would name another figure

    def chart(self) -> Chart:
        from quantize.display.charts import curve_chart

        label = SCORE_NAMES.get(self.method, self.wcss_name)
        # A perfect fit scores without bound by the two methods that divide by the WCSS.
        curve = zip(self.ks, self.scores, self.wcss, strict=True)
        endless = [k for k, score, wcss in curve if score is None and not wcss and k > self.ks[0]]
        is_elbow = self.method == "elbow"
        chart = curve_chart(
            label, self.ks, self.scores, self.k, errors=self.errors, log=is_elbow, endless=endless
        )
        ends = [dot for dot in chart.dots if is_elbow and not dot.is_clipped]
        return replace(chart, chord=(ends[0], ends[-1])) if len(ends) > 2 else chart

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the method's curve, with its choice marked, on matplotlib axes or on a new figure."""
        from quantize.display.plot import draw

        return draw(self.chart(), ax)

    def _repr_html_(self) -> str:
        from quantize.display import notebook
        from quantize.display.figures import MISSING, compact
        from quantize.display.plot import plot_html

        columns: dict[str, Sequence[float | None]] = {"k": self.ks, self.wcss_name: self.wcss}
        columns[SCORE_NAMES.get(self.method, self.wcss_name)] = self.scores
        columns |= {"Error": self.errors} if self.errors else {}
        cells = (
            [str(k), *(MISSING if v is None else compact(v) for v in row)]
            for k, *row in zip(*columns.values(), strict=True)
        )
        name = METHOD_NAMES[self.method]
        text = f"The {name} method chose k = {self.k}." + (f" It {DOUBTS[self.doubt]}." if self.doubt else "")
        return (
            notebook.paragraph(text)
            + plot_html(self.chart(), f"The {name} method")
            + notebook.table(columns, cells)
        )


def choose_k(
    X: ArrayLike,
    ks: Iterable[int] = range(1, 11),
    method: Select = "elbow",
    *,
    sample_weight: ArrayLike | None = None,
    metric: Distance = "euclidean",
    scaling: Scaling | None = None,
    rule: GapRule = "first",
    references: int = REFERENCES,
    sample: int = SCORED_ROWS,
    effort: Effort = "default",
    random_state: Seed = 0,
) -> Choice:
    """Cluster the rows of `X` at each of `ks` and return the k that `method` prefers, with its curve.

    Values of k above the number of distinct rows are left out. Silhouette and gap look at no more
    than `sample` rows (0 is all). The gap statistic draws `references` uniform sets, and its `rule`
    takes the `first` k that the next does not beat by its error, or the `largest` gap.
    """
    method = cast(Select, method.replace("_", "-")) if isinstance(method, str) else method
    check_choice("method", method, get_args(Select))
    check_choice("rule", rule, get_args(GapRule))
    check_number("references", references, 1, whole=True)
    check_number("sample", sample, 0, whole=True)
    plan = Plan(metric, effort=effort, seed=as_seed(random_state))
    rows = as_table(X)
    counts = as_counts(as_weights(sample_weight, len(rows)))
    points = distinct_points(embed(fit_scaler(rows, counts, scaling).apply(rows), metric), counts, metric)[0]
    return Survey(points, sorted_ks(ks), plan, sample=sample, references=references).choose(method, rule)


class Survey:
    """One clustering for each k, shared by the four methods. Curves are computed on first use."""

    def __init__(
        self,
        points: Points,
        ks: Sequence[int],
        plan: Plan,
        *,
        sample: int,
        references: int = REFERENCES,
        exact_fit_counts: bool = False,
    ) -> None:
        self.points, self.plan = points, plan
        self.ks = [k for k in ks if k <= len(points)]
        if not self.ks:
            raise ArgumentError(f"every k is above the number of distinct rows, {len(points)}")
        self.fits = [search(points, k, plan) for k in self.ks]
        self._wcss = self._inertias(points, self.fits)
        self._rows = float(points.weights.sum())
        self._sample = sample or round(self._rows)
        self._references = references
        # A cluster for each distinct row fits perfectly, which in a table is a finding only if rows repeat.
        self._exact_fit_counts = exact_fit_counts or self._rows >= 2 * len(points)

    def choose(self, method: Select, rule: GapRule = "first", least: int = 1) -> Choice:
        """Return the choice of `method` among the values of k from `least` up."""
        errors = None
        if method == "elbow":
            scores = self._wcss
            merits = self._bends()
        elif method == "gap":
            scores, errors = self._gaps
            merits = self._without_trivial_fit(scores)
            if rule == "first":
                merits = _holds_against_next(merits, errors)
        else:
            scores = self._silhouettes if method == "silhouette" else self._variance_ratios
            merits = self._without_trivial_fit(scores)
        candidates = np.flatnonzero(~np.isnan(merits) & (np.array(self.ks) >= least))
        best = int(candidates[np.argmax(merits[candidates])]) if len(candidates) else len(self.ks) - 1
        return Choice(
            method,
            self.ks[best],
            tuple(self.ks),
            _finite(scores),
            tuple(self._wcss.tolist()),
            None if errors is None else _finite(errors),
            self._doubt(best, method),
        )

    def _doubt(self, best: int, method: Select) -> Doubt | None:
        if self._wcss[best] == 0:
            return None
        if len(self.ks) < (3 if method == "elbow" else 2):
            return "too few values"
        if self.ks[best] == 1:
            return "one cluster"
        return "end of range" if best == len(self.ks) - 1 else None

    def _without_trivial_fit(self, curve: Floats) -> Floats:
        return curve if self._exact_fit_counts else np.where(self._wcss == 0, np.nan, curve)

    def _bends(self) -> Floats:
        """Return how far log WCSS sags under the line between its ends (Kneedle, on a logarithm).

        The raw curve is ruled by its first drops, and bends before the last clusters are apart.
        """
        logs = self._without_trivial_fit(_log(self._wcss))
        ks = np.array(self.ks)
        ends = np.flatnonzero(np.isfinite(logs))
        if len(ends) == 0:
            return -logs
        first, last = ends[0], ends[-1]
        slope = (logs[last] - logs[first]) / max(ks[last] - ks[first], 1)
        sags: Floats = np.round(logs[first] + slope * (ks - ks[first]) - logs, LOG_DIGITS)
        sags[first] = np.nan  # a curve with no sag keeps falling, so its far end is the answer
        return sags

    @cached_property
    def _silhouettes(self) -> Floats:
        chosen, counts = np.arange(len(self.points)), self.points.weights
        if len(chosen) > self._sample:
            chosen, counts = draw_evenly(counts, self._sample, self.plan.seed)
        labelings = [fit.labels[chosen] for fit in self.fits]
        values = silhouettes(self.points.values[chosen], counts, labelings, self.plan.metric)
        return np.where(np.array(self.ks) > 1, np.average(values, axis=1, weights=counts), np.nan)

    @cached_property
    def _variance_ratios(self) -> Floats:
        rows, counts = self.points.values, self.points.weights
        if self.plan.metric == "eisen":  # a row equals its negative, so there is no mean to scatter about
            total, within = search(self.points, 1, self.plan).inertia, self._wcss.tolist()
        else:
            total = scatter(rows, counts, np.zeros(len(rows), np.int32))
            within = [scatter(rows, counts, fit.labels) for fit in self.fits]
        pairs = zip(self.ks, within, strict=True)
        return np.array([variance_ratio(total, w, self._rows, k) if k > 1 else np.nan for k, w in pairs])

    @cached_property
    def _gaps(self) -> tuple[Floats, Floats]:
        """Return gap(k) and s_k as Tibshirani, Walther and Hastie (2001) define them."""
        size, wcss = min(self._sample, round(self._rows)), self._wcss
        if self._rows > size:
            if len(self.points) > size:
                chosen, counts = draw_evenly(self.points.weights, size, self.plan.seed)
                wcss = self._curve(Points(self.points.values[chosen], counts), self.plan)
            else:  # few distinct rows need no sample, only the total weight of one
                wcss = wcss * (size / self._rows)
        low, high = self.points.values.min(axis=0), self.points.values.max(axis=0)
        generator = np.random.default_rng(self.plan.seed)
        # Uniform data has no deep optimum to miss, so one run for each k is enough.
        plan = replace(self.plan, restarts=1, effort="fast")
        logs = np.empty((self._references, len(self.ks)))
        for reference in logs:
            rows = embed(low + (high - low) * generator.random((size, len(low))), plan.metric)
            reference[:] = _log(self._curve(collapse(rows, np.ones(size))[0], plan))
        with np.errstate(invalid="ignore"):
            return logs.mean(axis=0) - _log(wcss), logs.std(axis=0) * np.sqrt(1 + 1 / len(logs))

    def _curve(self, points: Points, plan: Plan) -> Floats:
        return self._inertias(points, [search(points, min(k, len(points)), plan) for k in self.ks])

    @staticmethod
    def _inertias(points: Points, fits: list[Clustering]) -> Floats:
        return np.array([fit.inertia if len(fit.centres) < len(points) else 0.0 for fit in fits])


def _holds_against_next(gaps: Floats, errors: Floats) -> Floats:
    """Return 1 where gap(k) >= gap(k + 1) - s(k + 1) or there is no next k, and otherwise 0."""
    beaten = np.append(gaps[:-1] < gaps[1:] - errors[1:], False)
    return np.where(np.isnan(gaps), gaps, np.where(beaten, 0.0, 1.0))


def _log(values: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(values).round(LOG_DIGITS)


def _finite(curve: Floats) -> tuple[float | None, ...]:
    return tuple(float(value) if np.isfinite(value) else None for value in curve)
