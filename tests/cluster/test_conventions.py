"""`KMeans` among scikit-learn's own estimators."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from cluster_data import TEXTBOOK
from quantize import ArgumentError, KMeans

FRAME = pd.DataFrame(TEXTBOOK, columns=["x", "y"], index=range(100, 119))


def test_check_estimator():
    passed = {result["check_name"] for result in check_estimator(KMeans(n_init=2), on_skip=None)}
    assert {"check_clustering", "check_transformer_general", "check_sample_weights_shape"} <= passed


def test_names_come_in_and_go_out():
    model = KMeans(2).set_output(transform="pandas")
    distances = model.fit_transform(FRAME)
    assert list(model.feature_names_in_) == ["x", "y"]
    assert list(distances.columns) == list(model.get_feature_names_out(["x", "y"])) == ["kmeans0", "kmeans1"]
    assert distances.index.equals(FRAME.index)
    with pytest.raises(ArgumentError, match="input_features"):
        model.get_feature_names_out(["y", "x"])
    assert not hasattr(model.fit(TEXTBOOK), "feature_names_in_")


def test_weights_are_routed():
    weights = np.arange(1.0, 20)
    with sklearn.config_context(enable_metadata_routing=True):
        model = KMeans(3).set_fit_request(sample_weight="size").set_score_request(sample_weight=True)
        pipeline = make_pipeline(FunctionTransformer(), model).fit(TEXTBOOK, size=weights)
        score = pipeline.score(TEXTBOOK, sample_weight=weights)
    assert -score == pytest.approx(KMeans(3).fit(TEXTBOOK, sample_weight=weights).inertia_)


@pytest.mark.parametrize(("jobs", "threads"), [(None, 8), (-1, 8), (-2, 7), (-20, 1), (3, 3)])
def test_negative_jobs_leave_cores_free(monkeypatch, jobs, threads):
    monkeypatch.setattr("quantize.cluster.estimator.available_cores", lambda: 8)
    assert KMeans(2, n_jobs=jobs).fit(TEXTBOOK)._fit_plan.threads == threads


def test_a_subclass_is_cloned_with_its_own_parameters():
    class Own(KMeans):
        def __init__(self, n_clusters=2, label="a"):
            super().__init__(n_clusters, metric="manhattan")
            self.label = label

    class PassesOn(Own):
        def __init__(self, size=1, **keywords):
            super().__init__(**keywords)
            self.size = size

    assert repr(clone(Own(3)).set_params(label="b").fit(TEXTBOOK)) == "Own(n_clusters=3, label='b')"
    assert clone(PassesOn(5, n_clusters=3)).get_params() == {"n_clusters": 3, "label": "a", "size": 5}


def test_an_unfitted_model_raises_their_error():
    with pytest.raises(NotFittedError):
        KMeans().transform(TEXTBOOK)


def test_converting_imports_none_of_the_large_libraries(samples):
    code = (
        f"import sys, quantize; quantize.convert({str(samples / 'logo.png')!r}, colors='auto');"
        "sys.exit(bool({'sklearn', 'matplotlib', 'jinja2'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
