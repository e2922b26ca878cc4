"""The engine behind scikit-learn's estimator conventions, which does not need it installed."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from inspect import signature
from numbers import Integral
from typing import Any, Literal, Self, cast, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from quantize.arrays import Floats, Labels
from quantize.cluster.conventions import Estimator, NotFittedError
from quantize.cluster.distances import DIRECTIONAL, Distance, embed, pairwise
from quantize.cluster.engine import Start
from quantize.cluster.lloyd import Clustering
from quantize.cluster.points import Points
from quantize.cluster.sampling import draw_evenly
from quantize.cluster.scaling import Scaler, Scaling, fit_scaler
from quantize.cluster.search import Plan, Seed, as_seed, assign, distinct_points, search
from quantize.cluster.tables import as_table, as_weights
from quantize.errors import ArgumentError
from quantize.options.values import Effort, available_cores, check_choice, check_number


@dataclass(frozen=True, eq=False)
class Step:
    """The centres, in the table's own units, and their inertia at one moment of a fit."""

    centers: Floats
    inertia: float


@dataclass(eq=False, repr=False)
class KMeans(Estimator):
    """k-means for any (rows, columns) table of numbers.

    Parameters:
        metric: euclidean, manhattan, cosine, eisen, pearson or spearman.
        scaling: None, z-score or robust. Centres come back in the original units.
        init: split, k-means++, random, or (n_clusters, columns) centres to iterate from. auto
            splits, unless the table is wide.
        n_init: runs to take the best of; auto makes more for smaller tables.
        max_iter, tol: a run stops after this many passes, or once a pass removes no more than this
            share of the inertia. None leaves `tol` to `effort`.
        effort: fast, default or best: time against inertia.
        sample: most rows to fit on; None or 0 is all. Labels and inertia always cover all rows.
        history: whether to fill `history_`.
        n_jobs: threads; None or -1 is all cores, and -2 all but one. The result is the same for any number.

    After `fit`: `cluster_centers_`, `labels_`, `inertia_` (the weighted sum of squared Euclidean
    distances, or of any other metric's plain ones, after scaling), `n_iter_`, `n_features_in_`,
    `history_` and, for a data frame whose columns have names, `feature_names_in_`.
    """

    n_clusters: int = 8
    _: KW_ONLY
    metric: Distance = "euclidean"
    scaling: Scaling | None = None
    init: Literal["auto"] | Start | ArrayLike = "auto"
    n_init: int | Literal["auto"] = "auto"
    max_iter: int = Plan.max_passes
    tol: float | None = None
    effort: Effort = "default"
    sample: int | None = None
    history: bool = False
    random_state: Seed = 0
    n_jobs: int | None = None

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the centres. A weight counts as that many copies of its row; `y` is ignored."""
        self._check_parameters()
        table = as_table(X, compact=self.scaling is None and self.metric not in DIRECTIONAL)
        weights = as_weights(sample_weight, len(table))
        scaler = fit_scaler(table, weights, self.scaling)
        plan = self._plan(scaler, table.shape[1])
        rows = embed(scaler.apply(table), self.metric)
        points, inverse = distinct_points(rows, weights, self.metric)
        if len(points) < self.n_clusters and (samples := np.count_nonzero(weights)) < self.n_clusters:
            raise ArgumentError(
                f"n_clusters={self.n_clusters} is more than the rows of X, n_samples={samples}"
            )
        fitted = self._subsample(points, plan.seed)
        k = int(self.n_clusters)
        fit = search(fitted, k, plan) if k <= len(fitted) else _exact_fit(fitted, k)

        self._scaler, self._centres, self._fit_plan = scaler, fit.centres, plan
        if inverse is None:
            self.labels_, self.inertia_ = self._assign(rows, weights)
        elif fitted is points:
            self.labels_, self.inertia_ = fit.labels.take(inverse), fit.inertia
        else:
            labels, self.inertia_ = self._assign(points.values, points.weights)
            self.labels_ = labels.take(inverse)
        self.cluster_centers_ = scaler.undo(fit.centres)
        self.n_iter_ = fit.passes
        self.n_features_in_ = table.shape[1]
        self._column_names = names = _column_names(X)
        vars(self).pop("feature_names_in_", None)
        if names and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, object)
        steps = [Step(scaler.undo(centres), inertia) for centres, inertia in fit.history]
        self.history_ = steps if self.history else None
        return self

    def predict(self, X: ArrayLike) -> Labels:
        """Return the index of each row's nearest centre."""
        rows = self._embed(X)
        return self._assign(rows, np.ones(len(rows)))[0]

    def transform(self, X: ArrayLike) -> Floats:
        """Return the (rows, n_clusters) distances to the centres, after scaling."""
        return pairwise(self._embed(X), self._centres, self._fit_plan.metric)

    def score(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Return minus the inertia of `X`, so that higher is better."""
        rows = self._embed(X)
        return -self._assign(rows, as_weights(sample_weight, len(rows)))[1]

    def fit_predict(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Labels:
        return self.fit(X, y, sample_weight).labels_

    def fit_transform(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Floats:
        return self.fit(X, y, sample_weight).transform(X)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Return the names of `transform`'s columns. `input_features` is only checked."""
        self._check_fitted()
        if input_features is not None:
            given = np.asarray(input_features, object)
            if not np.array_equal(given, getattr(self, "feature_names_in_", given)):
                raise ArgumentError("input_features is not equal to feature_names_in_")
            if len(given) != self.n_features_in_:
                raise ArgumentError(f"input_features should have length equal to {self.n_features_in_}")
        return np.array([f"{type(self).__name__.lower()}{n}" for n in range(len(self._centres))], object)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _defaults(type(self))}

    def set_params(self, **params: Any) -> Self:
        for name in params:
            check_choice("a parameter", name, tuple(self.get_params()))
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        given = {name: repr(value) for name, value in self.get_params().items()}
        defaults = _defaults(type(self))
        changed = [f"{name}={text}" for name, text in given.items() if text != repr(defaults[name])]
        return f"{type(self).__name__}({', '.join(changed)})"

    def _check_fitted(self) -> None:
        if not hasattr(self, "cluster_centers_"):
            raise NotFittedError("this KMeans is not fitted yet; call fit first")

    def _check_parameters(self) -> None:
        check_number("n_clusters", self.n_clusters, 1, whole=True)
        check_number("max_iter", self.max_iter, 1, whole=True)
        if self.n_init != "auto":
            check_number("n_init", self.n_init, 1, whole=True)
        if self.tol is not None:
            check_number("tol", self.tol, 0)
        if self.sample is not None:
            check_number("sample", self.sample, 0, whole=True)

    def _threads(self) -> int:
        jobs = -1 if self.n_jobs is None else self.n_jobs
        if not isinstance(jobs, Integral) or isinstance(jobs, bool) or jobs == 0:
            raise ArgumentError(f"n_jobs must be a whole number other than 0, not {jobs!r}")
        return int(jobs) if jobs > 0 else max(available_cores() + 1 + int(jobs), 1)

    def _plan(self, scaler: Scaler, columns: int) -> Plan:
        start: Start | Floats | None
        if isinstance(self.init, str):
            check_choice("init", self.init, ("auto", *get_args(Start)))
            start = None if self.init == "auto" else cast(Start, self.init)
        else:
            start = as_table(self.init, "init")
            if start.shape != (self.n_clusters, columns):
                raise ArgumentError(f"init must have the shape {self.n_clusters, columns}, not {start.shape}")
            start = scaler.apply(start)
        return Plan(
            self.metric,
            self.effort,
            as_seed(self.random_state),
            start,
            restarts=None if self.n_init == "auto" else self.n_init,
            max_passes=self.max_iter,
            tolerance=self.tol,
            history=self.history,
            threads=self._threads(),
        )

    def _subsample(self, points: Points, seed: int) -> Points:
        if not self.sample or len(points) <= self.sample:
            return points
        chosen, hits = draw_evenly(points.weights, self.sample, seed)
        if len(chosen) < self.n_clusters:
            return points
        return Points(points.values[chosen], hits * (points.weights.sum() / self.sample))

    def _embed(self, X: ArrayLike) -> Floats:
        self._check_fitted()
        table, names = as_table(X), _column_names(X)
        if table.shape[1] != self.n_features_in_:
            # scikit-learn's checks look for its own wording.
            raise ArgumentError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        if names and self._column_names and names != self._column_names:
            raise ArgumentError(f"X has the columns {names}, but was fitted with {self._column_names}")
        return embed(self._scaler.apply(table), self._fit_plan.metric)

    def _assign(self, rows: Floats, weights: Floats) -> tuple[Labels, float]:
        labels, costs = assign(rows, self._centres, self._fit_plan.metric, self._fit_plan.threads)
        return labels, float((costs * weights).sum())


def _defaults(estimator: type) -> dict[str, Any]:
    """Return the parameters of a class's `__init__`. A subclass's `**keywords` stand for its parent's."""
    defaults: dict[str, Any] = {}
    for name, parameter in signature(estimator).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            return (
                _defaults(next(base for base in estimator.__bases__ if issubclass(base, KMeans))) | defaults
            )
        if parameter.kind is not parameter.VAR_POSITIONAL:
            defaults[name] = parameter.default
    return defaults


def _exact_fit(points: Points, k: int) -> Clustering:
    """Return a fit with a centre on each point. The spare centres are repeats, which label no row."""
    centres = points.values[np.arange(k) % len(points)]
    labels = np.arange(len(points), dtype=np.int32)
    return Clustering(centres, labels, np.zeros(len(points)), 0.0, passes=0, history=((centres, 0.0),))


def _column_names(X: ArrayLike) -> list[object]:
    """Return a data frame's column names, so that columns in another order are not silently mixed up."""
    return list(getattr(X, "columns", ()))
