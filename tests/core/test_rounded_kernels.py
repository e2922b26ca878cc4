import numpy as np
import pytest

from quantize import _core
from quantize.cluster.points import Points, cluster_means, nearest
from quantize.cluster.rounding import RoundedTable
from quantize.cluster.wide import RoundedPoints

SHAPES = [(1, 1, 1), (31, 5, 3), (203, 37, 17), (66, 130, 41)]


def table_and_centres(n, d, k):
    random = np.random.default_rng(n)
    values = random.normal(5, 3, (n, d))
    return RoundedTable(values), values[random.integers(n, size=k)]


def squared_distances(table, centres):
    rows, ends = (np.rint((each - table.origin) / table.step) for each in (table.exact, centres))
    return np.square(rows[:, None] - ends).sum(axis=2) * table.step**2


@pytest.mark.parametrize("columns", [1, 7, 8, 9, 37])
@pytest.mark.parametrize("rows", [1, 31])
def test_the_radius_is_that_of_the_furthest_row(level, rows, columns):
    random = np.random.default_rng(columns)
    values, origin = random.normal(5, 3, (rows, columns)), random.normal(5, 3, columns)
    expected = np.square(values - origin).sum(axis=1).max()
    assert _core.squared_radius(values, origin) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("shape", SHAPES)
def test_distances_are_those_of_the_rounded_rows(level, shape):
    table, centres = table_and_centres(*shape)
    expected = squared_distances(table, centres)
    labels, distances = table.nearest(centres, 1)
    assert (labels.tolist(), distances.tolist()) == (expected.argmin(1).tolist(), expected.min(1).tolist())


@pytest.mark.parametrize("shape", SHAPES[1:])
def test_hartigans_rule(level, shape):
    table, centres = table_and_centres(*shape)
    (n, _, k), random = shape, np.random.default_rng(0)
    centres = centres + random.normal(size=centres.shape)
    labels, shares = random.integers(k, size=n, dtype=np.int32), random.dirichlet(np.ones(n))
    sizes = np.bincount(labels, shares, k) + 1e-3
    signs = np.where(labels[:, None] == np.arange(k), -1, 1)
    costs = squared_distances(table, centres) * sizes / (sizes + signs * shares[:, None])
    assert table.reassigned(labels, centres, shares, sizes, 1).tolist() == costs.argmin(axis=1).tolist()


@pytest.mark.parametrize(("row", "centre"), [(0, 0), (1e6, 0), (0, 1e6)])
def test_screening_changes_no_label_and_no_distance(level, row, centre):
    random = np.random.default_rng(0)
    values, centres = (random.integers(0, 3, (n, 21)) * 1.0 for n in (301, 19))  # with many ties
    values[0] += row
    centres[0] += centre
    expected = np.square(values[:, None] - centres).sum(axis=2)
    labels, distances = nearest(values, centres)
    assert (labels.tolist(), distances.tolist()) == (expected.argmin(1).tolist(), expected.min(1).tolist())


def test_kept_sums_follow_the_labels(level):
    random = np.random.default_rng(0)
    points = Points(random.normal(size=(200, 7)), random.random(200))
    rounded, labels = RoundedPoints(points), random.integers(5, size=200, dtype=np.int32)
    for changed in (0, 20, 190):
        labels = np.append(random.integers(5, size=changed, dtype=np.int32), labels[changed:])
        for ours, exact in zip(rounded.means(labels, 5), cluster_means(points, labels, 5), strict=True):
            np.testing.assert_allclose(ours, exact, atol=rounded.table.step / 2)
