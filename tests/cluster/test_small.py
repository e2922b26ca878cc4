"""Small tables, on which the calls cost more than the arithmetic."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_iris

from quantize import KMeans
from quantize.cluster.lloyd import Lloyd

IRIS = load_iris().data


@pytest.mark.parametrize("table", [IRIS, np.random.default_rng(0).normal(size=(500, 30))])
def test_the_core_makes_every_pass(monkeypatch, table):
    expected = KMeans(8, history=True).fit(table).inertia_  # a history is kept pass by pass
    monkeypatch.delattr(Lloyd, "run_by_passes")
    assert KMeans(8).fit(table).inertia_ == expected


def test_no_single_row_gains_by_changing_its_cluster():
    table = np.random.default_rng(0).normal(size=(120, 6))
    model = KMeans(20).fit(table)
    sizes, squares = np.bincount(model.labels_), model.transform(table) ** 2
    is_own = model.labels_[:, None] == np.arange(20)
    leaving = (squares * sizes / np.maximum(sizes - 1, 1))[is_own]
    joining = np.where(is_own, np.inf, squares * sizes / (sizes + 1)).min(axis=1)
    assert (leaving <= joining).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_table_that_lies_along_one_line_still_gets_its_swaps(seed):
    table = load_breast_cancer().data
    assert KMeans(3, random_state=seed).fit(table).inertia_ == pytest.approx(47_264_842, rel=0.002)


@pytest.mark.parametrize("dtype", ["u1", "i2", "f2", "f4"])
def test_short_numbers_give_the_fit_of_their_doubles(dtype):
    table = (IRIS * 10).astype(dtype)
    short, double = (KMeans(5, sample=60).fit(each) for each in (table, table.astype(float)))
    np.testing.assert_array_equal(short.cluster_centers_, double.cluster_centers_, strict=True)
    assert short.inertia_ == double.inertia_
