"""The loops that make up a whole fit, each beside a plain one."""

import numpy as np
import pytest

from quantize import _core
from quantize.cluster.lloyd import Lloyd
from quantize.cluster.points import collapse
from quantize.cluster.wide import RoundedPoints

SHAPES = [(1, 1, 1), (3, 2, 9), (150, 2, 5), (333, 3, 70), (97, 4, 8), (203, 7, 11)]


def points_and_centres(n, d, k):
    random = np.random.default_rng(n)
    points = collapse(random.normal(5, 3, (n, d)), random.uniform(0.1, 9, n))[0]
    return points, random.normal(5, 4, (k, d))


def squares(rows, centres):
    return np.square(rows[:, None] - centres).sum(axis=2)


@pytest.mark.parametrize("n", [0, 7, 8, 61])
def test_a_weighted_sum_adds_the_products(level, n):
    values, weights = np.random.default_rng(n).integers(99, size=(2, n)) * 1.0
    assert _core.weighted_sum(values, weights) == values @ weights


@pytest.mark.parametrize("shape", SHAPES)
def test_sums_of_clusters(level, shape):
    (points, _), (n, d, k) = points_and_centres(*shape), shape
    labels, sums = np.random.default_rng(0).integers(k, size=n, dtype=np.int32), np.empty((k, d + 1))
    _core.sum_clusters(points.values, points.weights, labels, sums)
    columns = [np.bincount(labels, points.weights * column, k) for column in (*points.values.T, 1)]
    np.testing.assert_array_equal(sums.T, columns)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "rules", [Lloyd(tolerance=0), Lloyd(locked=1, max_passes=3), Lloyd(tolerance=0.01, settling=True)]
)
def test_a_whole_run_equals_its_passes_to_the_bit(level, shape, rules):
    points, centres = points_and_centres(*shape)
    np.testing.assert_equal(vars(rules.run(points, centres)), vars(rules.run_by_passes(points, centres)))


@pytest.mark.parametrize("shape", SHAPES[2:])
def test_a_whole_run_on_rounded_rows_equals_its_passes(level, shape):
    points, centres = points_and_centres(*shape)
    centres[0] = 1e6  # beyond the reach of 16 bits, and with no rows
    rounded, rules = RoundedPoints(points), Lloyd(tolerance=0)
    whole, plain = rules.run(rounded, centres), rules.run_by_passes(rounded, centres)
    assert (whole.labels.tolist(), whole.passes) == (plain.labels.tolist(), plain.passes)
    np.testing.assert_allclose(whole.centres, plain.centres, atol=rounded.table.step)
    assert whole.inertia == pytest.approx(plain.inertia, rel=1e-3)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", ["euclidean", "manhattan", "rounded"])
def test_each_seed_is_the_best_of_those_drawn(level, shape, kind):
    (points, _), marks = points_and_centres(*shape), np.random.default_rng(0).random((shape[2], 3))
    rows, unit = points.values, 1
    if kind == "rounded":
        points = RoundedPoints(points)
        rows, unit = points.table.rows.values * 1.0, points.table.step**2
    table = np.abs(rows[:, None] - rows).sum(axis=2) if kind == "manhattan" else squares(rows, rows) * unit
    distances, ours, chosen = table[0], table[0].copy(), []
    for row in marks:
        running = np.cumsum(distances * points.weights)
        drawn = np.searchsorted(running[:-1], row * running[-1], "right")
        chosen.append(min(drawn, key=lambda index: np.minimum(distances, table[index]) @ points.weights))
        distances = np.minimum(distances, table[chosen[-1]])
    assert points.add_seeds(marks, ours, kind == "manhattan").tolist() == chosen
    np.testing.assert_allclose(ours, distances)


def ward_costs(centres, inverse_weights, locked):
    costs = squares(centres[locked:], centres) / (inverse_weights[locked:, None] + inverse_weights)
    np.fill_diagonal(costs[:, locked:], np.inf)
    return costs


def plain_merge(centres, inverse_weights, k, locked):
    while len(centres) > k:
        costs, merged, gone = ward_costs(centres, inverse_weights, locked), set(), []
        for index in np.argsort(costs.min(axis=1), kind="stable")[: 2 * (len(centres) - k)]:
            leaving, staying = locked + index, costs[index].argmin()
            if len(centres) - len(gone) > k and merged.isdisjoint((leaving, staying)):
                pull = inverse_weights[staying] / (inverse_weights[staying] + inverse_weights[leaving])
                centres[staying] += pull * (centres[leaving] - centres[staying])
                inverse_weights[staying] = pull * inverse_weights[leaving]
                merged |= {leaving, staying}
                gone.append(leaving)
        centres, inverse_weights = np.delete(centres, gone, axis=0), np.delete(inverse_weights, gone)
    return centres


@pytest.mark.parametrize(
    ("n", "d", "k", "locked"), [(2, 1, 1, 0), (9, 3, 2, 2), (41, 3, 30, 0), (41, 5, 7, 3)]
)
def test_the_cheapest_pairs_are_merged(n, d, k, locked):
    random = np.random.default_rng(n)
    centres, inverse_weights = random.normal(size=(n, d)), random.uniform(1, 9, n)
    assert _core.cheapest_merge(centres, inverse_weights) == pytest.approx(
        ward_costs(centres, inverse_weights, 0).min()
    )
    inverse_weights[:locked] = 0
    expected = plain_merge(centres.copy(), inverse_weights.copy(), k, locked)
    _core.merge_centres(centres, inverse_weights, k, locked)
    np.testing.assert_allclose(centres[:k], expected)


@pytest.mark.parametrize("shape", [(1, 1, 1), (40, 2, 5), (33, 3, 9), (50, 7, 3)])
def test_each_point_in_turn_moves_where_the_inertia_is_least(level, shape):
    (points, _), (n, _, k) = points_and_centres(*shape), shape

    def inertia(labels):
        means = points.means(labels, k)[0]
        return np.square(points.values - means[labels]).sum(axis=1) @ points.weights

    ours = np.arange(n, dtype=np.int32) % k
    labels = ours.copy()
    for index in [*range(n)] * 2:
        offers = [np.where(np.arange(n) == index, np.int32(label), labels) for label in range(k)]
        labels = min(labels, *offers, key=inertia)
    _core.move_points(points.values, points.weights, k, 2, 0, ours)
    assert ours.tolist() == labels.tolist()
