import numpy as np
import pytest

from cluster_data import BLOBS
from quantize.cluster.engine import cluster
from quantize.cluster.points import collapse
from quantize.cluster.sampling import draw_evenly

POINTS = collapse(BLOBS, np.ones(len(BLOBS)))[0]


@pytest.mark.parametrize("manhattan", [False, True])
def test_swaps_leave_a_local_minimum(manhattan):
    start = np.array([[-7.5, -7], [-6.5, -7], [-6, 8], [4.7, 2]])  # two in one blob, one between two
    stuck, freed = (cluster(POINTS, 4, start=start, manhattan=manhattan, swaps=swaps) for swaps in (0, 3))
    assert stuck.inertia > 1.5 * freed.inertia
    assert freed.inertia == pytest.approx(cluster(POINTS, 4, manhattan=manhattan).inertia, rel=1e-3)


@pytest.mark.parametrize("k", [3, 4, 20])
def test_locked_centres_stay_first_and_unmoved(k):
    locked = np.array([[0.1, 0.1], [500, 500], [0.1, 0.2]])
    centres = cluster(POINTS, k, locked=locked, swaps=5).centres
    assert len(centres) == k
    np.testing.assert_array_equal(centres[:3], locked)


def test_an_even_draw_gives_each_weight_its_share():
    weights = np.random.default_rng(0).uniform(20, 100, 50)
    chosen, hits = draw_evenly(weights, 1000, seed=0)
    assert hits.sum() == 1000
    np.testing.assert_allclose(hits, 1000 * weights[chosen] / weights.sum(), atol=2)
