"""Tables of many columns, which are searched on rounded rows."""

import numpy as np
import pytest
from sklearn import cluster
from sklearn.datasets import make_blobs

from quantize import KMeans

NOISE = np.random.default_rng(0).normal(size=(1500, 61))


def test_wcss_beside_scikit_learn():
    model = KMeans(20).fit(NOISE)
    assert model.inertia_ < cluster.KMeans(20, random_state=0).fit(NOISE).inertia_
    assert model.inertia_ == pytest.approx(((NOISE - model.cluster_centers_[model.labels_]) ** 2).sum())
    np.testing.assert_array_equal(model.labels_, model.transform(NOISE).argmin(axis=1))


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr("quantize.cluster.rounding.WORK_PER_THREAD", 1)
    one, three = (KMeans(20, n_jobs=jobs).fit(NOISE).cluster_centers_ for jobs in (1, 3))
    np.testing.assert_array_equal(one, three)


@pytest.mark.parametrize(
    ("factor", "offset", "outlier"), [(1e-60, 0, 0), (1e60, 0, 0), (1, 1e9, 0), (1, 0, 1e9)]
)
def test_rounding_hides_no_cluster(factor, offset, outlier):
    X, truth = make_blobs(1000, 40, centers=12, random_state=0)
    X[0, 0] += outlier
    truth[0] = -1 if outlier else truth[0]
    k = len(set(truth))
    assert len(set(zip(KMeans(k).fit_predict(X * factor + offset), truth, strict=True))) == k
