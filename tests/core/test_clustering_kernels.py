import numpy as np
import pytest

from quantize import _core
from quantize.cluster.points import Points, cluster_means, collapse, nearest, pooled
from quantize.cluster.seeding import split_cells


@pytest.mark.parametrize("manhattan", [False, True])
@pytest.mark.parametrize(
    ("n", "d", "k"), [(1, 1, 1), (31, 3, 2), (1001, 3, 249), (500, 4, 65), (70, 19, 300)]
)
@pytest.mark.parametrize("ordered", [False, True])
def test_nearest_equals_brute_force(level, manhattan, n, d, k, ordered):
    random = np.random.default_rng(n)
    # Small whole numbers make ties, which the first centre must win.
    values, centres = random.integers(0, 12, (n, d)) * 1.0, random.integers(0, 12, (k, d)) * 1.0
    if ordered:
        values = collapse(values, np.ones(n))[0].values
    gaps = np.abs(values[:, None] - centres)
    table = (gaps if manhattan else gaps**2).sum(axis=2)
    labels, distances = nearest(values, centres, manhattan)
    assert labels.tolist() == table.argmin(axis=1).tolist()
    assert distances.tolist() == table.min(axis=1).tolist()


def test_threads_do_not_change_the_assignment():
    random = np.random.default_rng(0)
    values, centres = random.random((60_000, 3)), random.random((256, 3))
    for one, three in zip(nearest(values, centres), nearest(values, centres, threads=3), strict=True):
        assert np.array_equal(one, three)


def test_collapse_merges_equal_rows_and_adds_their_weights():
    random = np.random.default_rng(1)
    values, weights = (
        random.integers(-8, 8, (9000, 3)) * random.choice([1.0, -1.0], (9000, 3)),
        random.random(9000),
    )
    points, inverse = collapse(values, weights)
    assert len(points) == len(np.unique(values + 0.0, axis=0))
    assert np.array_equal(points.values[inverse], values)
    assert points.weights[inverse[0]] == pytest.approx(weights[(values == values[0]).all(axis=1)].sum())


def test_means_are_weighted():
    points = Points(np.array([[0.0, 0], [4, 8], [9, 9]]), np.array([3.0, 1, 2]))
    means, weights = cluster_means(points, np.array([0, 0, 2], np.int32), 3)
    assert means.tolist() == [[1, 2], [0, 0], [9, 9]]
    assert weights.tolist() == [4, 0, 2]


@pytest.mark.parametrize("d", [1, 3, 5])
def test_splitting_finds_separate_groups_and_stops_at_single_points(d):
    values = (np.repeat([0.0, 100, 250], 2) + np.tile([-1, 1], 3))[:, None] * np.ones(d)
    points = Points(values, np.ones(6))
    assert sorted(split_cells(points, 3).values[:, 0]) == [0, 100, 250]
    assert len(split_cells(points, 10)) == 6


def test_kernels_refuse_arrays_that_do_not_fit():
    points, labels, distances = np.zeros((4, 3)), np.zeros(4, np.int32), np.zeros(4)
    with pytest.raises(ValueError, match="do not fit"):
        _core.assign(points, np.zeros((2, 2)), False, labels, distances)
    with pytest.raises(ValueError, match="do not fit"):
        _core.assign(points, points, False, labels[:3], distances)
    with pytest.raises(TypeError):
        _core.assign(points, points, False, labels, np.zeros(8)[::2])


@pytest.mark.parametrize("d", [3, 9])
def test_collapse_merges_rows_that_an_outlier_crowds_into_one_cell(d):
    values = np.tile(np.random.default_rng(0).random((1500, d)), (2, 1))
    values[0] = 1e9
    points, inverse = collapse(values, np.ones(3000))
    assert len(points) == 1501 and np.array_equal(points.values[inverse], values)


def test_pooling_keeps_the_weight_and_the_mean_in_small_cells():
    values = np.random.default_rng(0).random((20_000, 3))
    points = collapse(values, np.ones(len(values)))[0]
    cells = pooled(points, 500)
    assert 500 <= len(cells) <= 1100 and cells.weights.sum() == len(values)
    np.testing.assert_allclose(np.average(cells.values, 0, cells.weights), values.mean(axis=0))
    assert nearest(values, cells.values)[1].max() < 3 / 8**2
