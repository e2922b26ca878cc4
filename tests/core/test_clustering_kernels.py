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


@pytest.mark.parametrize(("n", "d"), [(1, 1), (1, 3), (61, 1), (61, 2), (301, 3), (61, 4), (61, 9)])
def test_a_tag_is_the_morton_code_of_four_columns_and_then_the_rows_number(n, d):
    values, tags = np.random.default_rng(d).normal(size=(n, d)) * np.arange(1, d + 1), np.empty(n, np.uint64)
    _core.tag_rows(values, tags)
    offsets = values[:, :4] - values[:, :4].min(axis=0)
    codes = [
        sum((level >> bit & 1) << 4 * bit + column for column, level in enumerate(row) for bit in range(8))
        for row in (offsets / (offsets.max() or 1) * 255 + 1e-4).astype(int).tolist()
    ]
    assert tags.tolist() == [code << 32 | number for number, code in enumerate(codes)]


def test_collapse_merges_equal_rows_and_adds_their_weights():
    random = np.random.default_rng(1)
    values, weights = (
        random.integers(-8, 8, (9000, 3)) * random.choice([1.0, -1.0], (9000, 3)),
        random.random(9000),
    )
    points, inverse = collapse(values, weights)
    assert len(points) == len(np.unique(values + 0.0, axis=0))
    assert np.array_equal(points.values[inverse], values)
    np.testing.assert_allclose(points.weights, np.bincount(inverse, weights))


def merged_lattice(values, weights):
    distinct, sums, numbers = np.empty(values.shape), np.empty(len(values)), np.empty(len(values), np.int64)
    count = _core.merge_lattice(values, weights, distinct, sums, numbers)
    return distinct[:count], sums[:count], numbers


@pytest.mark.parametrize("d", [1, 2, 3])
@pytest.mark.parametrize(("dtype", "unit"), [("f4", 1), ("f4", 255), ("f8", 255), ("f8", -0.3)])
def test_pixels_on_any_scale_are_merged_without_a_sort_to_the_same_points(d, dtype, unit):
    random = np.random.default_rng(d)
    values = (random.integers(256, size=(900, d))[random.integers(900, size=3001)] / unit).astype(dtype)
    points, inverse = collapse(values, weights := random.random(3001))
    np.testing.assert_equal(merged_lattice(values, weights), (points.values, points.weights, inverse))


def test_rows_that_differ_within_a_cell_are_left_to_the_sort():
    values = np.random.default_rng(0).integers(256, size=(40_000, 3)).astype(np.float32)
    values[-1] = values[0] + 0.01
    assert not len(merged_lattice(values, np.ones(len(values)))[0])
    points, inverse = collapse(values, np.ones(len(values)))
    assert np.array_equal(points.values[inverse], values)


def test_means_are_weighted():
    points = Points(np.array([[0.0, 0], [4, 8], [9, 9]]), np.array([3.0, 1, 2]))
    means, weights = cluster_means(points, np.array([0, 0, 2], np.int32), 3)
    assert means.tolist() == [[1, 2], [0, 0], [9, 9]]
    assert weights.tolist() == [4, 0, 2]


def best_cut(values, weights):
    """Return the most that a cut across the principal axis gains, of 31 tried, and who is on its low side."""
    if len(values) == 1:
        return 0, None
    centred = values - np.average(values, 0, weights)
    scatter = centred.T * weights @ centred
    axis = np.linalg.matrix_power(scatter, 8)[scatter.diagonal().argmax()]
    along = centred @ axis / np.linalg.norm(axis)
    bins = (along - along.min()) / np.ptp(along) * 31.5

    def gain(is_low):
        return sum((weights[side] @ along[side]) ** 2 / weights[side].sum() for side in (is_low, ~is_low))

    return max(((gain(bins < cut), bins < cut) for cut in range(1, 32)), key=lambda each: each[0])


def plain_split(values, weights, k):
    def examined(rows):
        return rows, *best_cut(values[rows], weights[rows])

    parts = [examined(np.arange(len(values)))]
    while len(parts) < min(k, len(values)):
        at = np.argmax([gain for _, gain, _ in parts])
        rows, _, is_low = parts[at]
        parts[at : at + 1] = examined(rows[is_low]), examined(rows[~is_low])
    return [rows.tolist() for rows, _, _ in parts]


@pytest.mark.parametrize(("n", "d", "k"), [(1, 1, 1), (5, 3, 9), (61, 1, 7), (301, 3, 19), (101, 5, 11)])
def test_splitting_always_makes_the_cut_that_gains_most(n, d, k):
    random, labels = np.random.default_rng(n), np.empty(n, np.int32)
    values, weights = random.normal(size=(n, d)) @ random.normal(size=(d, d)), random.uniform(0.1, 9, n)
    count = _core.split_clusters(values, weights, k, labels)
    assert [np.flatnonzero(labels == label).tolist() for label in range(count)] == plain_split(
        values, weights, k
    )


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
