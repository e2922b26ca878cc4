import itertools
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from skimage import data
from sklearn import cluster
from sklearn.base import clone, is_clusterer
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import RobustScaler, StandardScaler

from cluster_data import BLOBS, METRICS, TEXTBOOK, by_first_column, weighted_table
from quantize import ArgumentError, KMeans

PIXELS = data.astronaut()[::3, ::3].reshape(-1, 3)


@pytest.mark.parametrize("init", ["auto", "split", "k-means++", "random"])
@pytest.mark.parametrize("seed", range(3))
def test_textbook_table(init, seed):
    model = KMeans(3, init=init, random_state=seed).fit(TEXTBOOK)
    assert model.inertia_ == pytest.approx(1624.429, abs=1e-3)
    expected = [(23.429, 44.571), (50, 63.167), (62.333, 15.833)]
    np.testing.assert_allclose(by_first_column(model.cluster_centers_), expected, atol=1e-3)


@pytest.mark.parametrize("k", [2, 3, 4])
def test_defaults_find_the_optimum_of_small_tables(k):
    members = np.array(list(itertools.product(range(k), repeat=8)))[..., None] == np.arange(k)
    for seed in range(12):
        X = np.random.default_rng(seed).random((8, 2))
        sums, sizes = np.einsum("lnk,nd->lkd", members, X), np.maximum(members.sum(axis=1), 1)
        optimum = (X**2).sum() - ((sums**2).sum(axis=2) / sizes).sum(axis=1).max()
        assert KMeans(k).fit(X).inertia_ == pytest.approx(optimum)


@pytest.mark.parametrize("k", [16, 64])
def test_wcss_on_pixels_beside_scikit_learn(k):
    theirs = cluster.KMeans(k, random_state=0).fit(PIXELS.astype(float)).inertia_
    assert KMeans(k).fit(PIXELS).inertia_ <= 1.005 * theirs
    assert KMeans(k, effort="best").fit(PIXELS).inertia_ <= 0.99 * theirs


@pytest.mark.parametrize("columns", [2, 50])
def test_finds_every_one_of_many_blobs(columns):
    X, truth = make_blobs(3000, columns, centers=20, cluster_std=0.05, random_state=1)
    assert len(set(zip(KMeans(20).fit_predict(X), truth, strict=True))) == 20


@pytest.mark.parametrize("scaling", [None, "z-score", "robust"])
@pytest.mark.parametrize("metric", METRICS)
def test_weights_equal_repeated_rows(metric, scaling):
    X, weights = weighted_table()
    weights[:5] = 0
    settings = {"metric": metric, "scaling": scaling, "n_init": 2}
    weighted = KMeans(3, **settings).fit(X, sample_weight=weights)
    repeated = KMeans(3, **settings).fit(X.repeat(weights, axis=0))
    assert weighted.inertia_ == pytest.approx(repeated.inertia_)
    np.testing.assert_allclose(
        np.sort(weighted.transform(X), axis=1), np.sort(repeated.transform(X), axis=1), atol=1e-9
    )


@pytest.mark.parametrize("metric", METRICS)
def test_methods_agree_with_each_other(metric):
    X, weights = weighted_table()
    X.flags.writeable = weights.flags.writeable = False
    model = KMeans(4, metric=metric, scaling="z-score", n_init=2)
    distances = model.fit_transform(X, sample_weight=weights)
    np.testing.assert_array_equal(model.labels_, model.predict(X))
    np.testing.assert_array_equal(model.labels_, distances.argmin(axis=1))
    np.testing.assert_array_equal(model.predict(model.cluster_centers_), range(4))
    costs = distances.min(axis=1) ** (2 if metric == "euclidean" else 1)
    assert model.inertia_ == pytest.approx((costs * weights).sum())
    assert model.score(X, sample_weight=weights) == pytest.approx(-model.inertia_)


@pytest.mark.parametrize(("scaling", "oracle"), [("z-score", StandardScaler), ("robust", RobustScaler)])
def test_scaling_equals_scikit_learns_and_returns_original_units(scaling, oracle):
    X = np.column_stack([BLOBS * [1000, 0.001], np.full(len(BLOBS), 0.1)])
    model = KMeans(4, scaling=scaling).fit(X)
    assert model.inertia_ == pytest.approx(KMeans(4).fit(oracle().fit_transform(X[:, :2])).inertia_)
    means = [X[model.labels_ == label].mean(axis=0) for label in range(4)]
    np.testing.assert_allclose(model.cluster_centers_, means)


def test_robust_scaling_of_a_mostly_constant_column_ignores_its_units():
    X = np.column_stack([BLOBS, np.arange(len(BLOBS)) % 10 == 0])
    small, large = (KMeans(4, scaling="robust").fit(X * [1, 1, unit]).inertia_ for unit in (1, 1000))
    assert small == pytest.approx(large)


def test_given_centres_keep_their_order_and_units():
    start = [[60, 10], [20, 40], [50, 60]]
    model = KMeans(3, init=start, scaling="z-score").fit(TEXTBOOK)
    np.testing.assert_allclose(model.cluster_centers_[:, 0], [62.333, 23.429, 50], atol=1e-3)


@pytest.mark.parametrize("metric", METRICS)
def test_empty_clusters_are_refilled(metric):
    X = weighted_table()[0]
    assert set(KMeans(4, metric=metric, init=np.full((4, 5), 1e3)).fit_predict(X)) == {0, 1, 2, 3}


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("max_iter", [1, 3, 12, 300])
def test_history_falls_to_the_result_within_the_cap(metric, max_iter):
    X = weighted_table(300)[0] * 10 + 5
    model = KMeans(6, metric=metric, scaling="z-score", n_init=1, max_iter=max_iter, history=True).fit(X)
    assert len(model.history_) == model.n_iter_ + 1 <= max_iter + 1
    assert np.all(np.diff([step.inertia for step in model.history_]) <= 1e-9)
    assert model.history_[-1].inertia == pytest.approx(model.inertia_)
    np.testing.assert_array_equal(model.history_[-1].centers, model.cluster_centers_)
    assert clone(model).set_params(history=False).fit(X).inertia_ == model.inertia_


def test_tolerance_stops_a_run_early():
    loose, tight = (KMeans(8, init=PIXELS[::3700][:8], tol=tol).fit(PIXELS) for tol in (0.1, 0))
    assert loose.n_iter_ < tight.n_iter_
    assert loose.inertia_ > tight.inertia_


def test_restarts_help():
    X = weighted_table(400)[0]
    once, often = (KMeans(12, init="random", effort="fast", n_init=n).fit(X).inertia_ for n in (1, 20))
    assert often < once


@pytest.mark.parametrize("sample", [2, 500])
def test_a_sampled_fit_labels_and_measures_every_row(sample):
    model = KMeans(8, sample=sample).fit(PIXELS)
    assert model.inertia_ == pytest.approx(((PIXELS - model.cluster_centers_[model.labels_]) ** 2).sum())
    assert model.inertia_ < 1.1 * KMeans(8).fit(PIXELS).inertia_


def test_threads_change_nothing():
    X = np.random.default_rng(0).random((30_000, 3))
    one, four = (KMeans(256, effort="fast", n_jobs=jobs).fit(X) for jobs in (1, 4))
    np.testing.assert_array_equal(one.cluster_centers_, four.cluster_centers_)


@pytest.mark.parametrize(("factor", "offset"), [(1e-60, 0), (1e60, 0), (1, 1e11)])
def test_far_and_tiny_numbers(factor, offset):
    inertia = KMeans(3).fit(TEXTBOOK * float(factor) + offset).inertia_
    assert inertia / factor**2 == pytest.approx(1624.429, rel=1e-5)


@pytest.mark.parametrize(
    "X",
    [
        TEXTBOOK.tolist(),
        np.asfortranarray(TEXTBOOK),
        TEXTBOOK[::-1, ::-1],
        *(TEXTBOOK.astype(kind) for kind in ("u1", ">f4", "f2", object)),
    ],
)
def test_any_layout_or_type(X):
    assert KMeans(3).fit(X).inertia_ == pytest.approx(1624.429, abs=1e-3)


@settings(max_examples=150)
@given(
    arrays(float, st.tuples(st.integers(1, 9), st.integers(1, 4)), elements=st.floats(-1e6, 1e6)),
    st.integers(1, 4),
    st.sampled_from(METRICS),
    st.sampled_from([None, "z-score", "robust"]),
)
def test_any_table_gives_finite_centres_or_our_error(X, k, metric, scaling):
    try:
        model = KMeans(k, metric=metric, scaling=scaling, n_init=2).fit(X)
    except ArgumentError:
        return
    assert model.cluster_centers_.shape == (k, X.shape[1])
    assert np.isfinite(model.cluster_centers_).all() and np.isfinite(model.inertia_)


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        ([[1, 2], [np.nan, 3]], "NaN.*row 1"),
        ([[np.inf, 2], [1, 3]], "infinity.*row 0"),
        ([[1, None], [2, 3]], "NaN"),
        (np.empty((0, 2)), "empty"),
        ([["1", "2"], ["3", "4"]], "real numbers"),
        ([[1, 2], [3]], "real numbers"),
        ([[1j], [2]], "real numbers"),
        ([1, 2, 3], r"reshape\(-1, 1\)"),
        (np.zeros((4, 4, 3)), r"reshape\(-1, 3\)"),
        (np.ma.masked_equal([[1], [2], [3]], 2), "masked"),
        (sparse.eye(3), "sparse"),
        ([[1, 1]], "n_samples=1"),
    ],
)
def test_bad_data_is_named(X, cause):
    with pytest.raises(ArgumentError, match=cause):
        KMeans(2).fit(X)


@pytest.mark.parametrize("weights", [[1, 2], [1, -1, 1], [0, 0, 0], [1, np.nan, 1]])
def test_bad_weights(weights):
    with pytest.raises(ArgumentError, match="sample_weight"):
        KMeans(1).fit([[1], [2], [3]], sample_weight=weights)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[(name, "wrong") for name in KMeans().get_params() if name != "history"],
        *[("n_clusters", 0), ("n_clusters", 2.5), ("init", [[1, 2]]), ("tol", -1), ("n_init", 0)],
    ],
)
def test_a_bad_parameter_is_named_at_fit(name, value):
    model = KMeans(2).set_params(**{name: value})
    with pytest.raises(ArgumentError, match=name):
        model.fit(TEXTBOOK)


@pytest.mark.parametrize("X", [[[1, 1], [1, 1], [1, 1]], [[0.0], [-0.0], [0.0]], [[1], [2], [1]]])
def test_spare_centres_repeat_the_distinct_rows(X):
    model = KMeans(3).fit(X)
    assert model.inertia_ == 0 and len(model.cluster_centers_) == 3
    np.testing.assert_array_equal(model.cluster_centers_[model.labels_], X)
    np.testing.assert_array_equal(model.predict(X), model.labels_)


def test_use_before_fit_or_with_other_columns():
    class Frame(list):
        columns = ("x", "y")

    with pytest.raises(ArgumentError, match="not fitted"):
        KMeans().predict(TEXTBOOK)
    table = Frame(TEXTBOOK.tolist())
    model = KMeans(2).fit(table)
    with pytest.raises(ArgumentError, match="3 features"):
        model.transform([[1, 2, 3]])
    table.columns = ("y", "x")
    with pytest.raises(ArgumentError, match="columns"):
        model.predict(table)


def test_clone_pipeline_and_grid_search():
    model = KMeans(4, metric="manhattan", random_state=np.random.RandomState(1))
    assert is_clusterer(model)
    assert not hasattr(clone(model.fit(BLOBS)), "labels_")
    assert repr(KMeans(4, metric="cosine")) == "KMeans(n_clusters=4, metric='cosine')"
    with pytest.raises(ArgumentError, match="clusters"):
        model.set_params(clusters=3)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(BLOBS), model.labels_)

    pipeline = Pipeline([("scale", StandardScaler()), ("kmeans", KMeans(4))])
    labels = pipeline.fit_predict(BLOBS, kmeans__sample_weight=np.ones(len(BLOBS)))
    np.testing.assert_array_equal(pipeline.predict(BLOBS), labels)
    assert pipeline.transform(BLOBS).shape == (500, 4)
    search = GridSearchCV(pipeline, {"kmeans__n_clusters": [2, 4]}, cv=2, error_score="raise").fit(BLOBS)
    assert search.best_params_ == {"kmeans__n_clusters": 4}


def test_needs_neither_scikit_learn_nor_scipy():
    code = (
        "import sys, quantize; sys.modules['sklearn'] = None; X = [[0], [1], [5]];"
        "assert quantize.KMeans(2).fit(X).get_feature_names_out()[1] == 'kmeans1';"
        "quantize.choose_k(X, [1, 2], 'gap');"
        "sys.exit(bool({'scipy', 'PIL', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
