import numpy as np
import png
import pytest
from skimage.color import rgb2lab

from core.scalar_colors import in_space, light_on_page
from faults import scene
from quantize import _core
from quantize.color import histogram as histograms
from quantize.color.alpha import PAGES
from quantize.color.fixed_point import WHITE, XYB, to_fixed_point
from quantize.color.histogram import count_colors, merge, subsample
from quantize.color.spaces import to_colors, to_vectors
from read_back import visible_rgba

RANDOM = np.random.default_rng(0).integers(0, 256, (999, 4), np.uint8)
OPAQUE = RANDOM | np.array([0, 0, 0, 255], np.uint8)


def as_dict(histogram):
    return dict(zip(map(tuple, histogram.colors.tolist()), histogram.counts.tolist(), strict=True))


def test_oklab_has_its_published_values(level):
    colors = np.array([[255, 255, 255, 255], [0, 0, 0, 255], [255, 0, 0, 255], [0, 0, 255, 255]], np.uint8)
    known = [[1, 0, 0], [0, 0, 0], [0.627955, 0.224863, 0.125846], [0.452014, -0.032457, -0.311528]]
    assert to_vectors(colors, "oklab") / 255 == pytest.approx(np.array(known), abs=2e-6)


def test_lab_equals_scikit_images(level):
    assert to_vectors(OPAQUE, "lab") == pytest.approx(rgb2lab(OPAQUE[:, :3]), abs=1e-7)


@pytest.mark.parametrize("space", ["oklab", "lab", "rgb"])
def test_spaces_round_trip(level, space):
    assert np.array_equal(to_colors(to_vectors(OPAQUE, space), space), OPAQUE)
    visible = RANDOM[RANDOM[:, 3] > 0]
    assert np.array_equal(to_colors(to_vectors(visible, space, alpha=True), space), visible)


def test_distance_with_alpha_is_the_mean_of_those_on_black_and_on_white():
    cover = RANDOM[:, 3:] / 255
    laid = [RANDOM[:, :3] * cover + page * (1 - cover) for page in (0, 255)]
    expected = np.mean([(np.diff(pixels, axis=0) ** 2).sum(axis=1) for pixels in laid], axis=0)
    vectors = to_vectors(RANDOM, "rgb", alpha=True)
    assert (np.diff(vectors, axis=0) ** 2).sum(axis=1) == pytest.approx(expected)


def test_fixed_point_colours_equal_the_formula_and_ignore_their_neighbours(level):
    points = to_fixed_point(OPAQUE, XYB)
    assert points[:, :3] == pytest.approx(in_space(light_on_page(OPAQUE, 0), XYB), abs=1)
    assert 0 <= points[:, 0].min() <= points[:, 0].max() <= WHITE
    mixed = np.stack([OPAQUE, RANDOM], axis=1).reshape(-1, 4)
    assert np.array_equal(to_fixed_point(mixed, XYB)[::2], points)
    assert np.array_equal(to_fixed_point(mixed, XYB)[:, 3] == 0, mixed[:, 3] == 255)


@pytest.mark.parametrize("count", [1, 7, 999])
def test_a_translucent_colour_is_the_mean_of_two_pages_and_their_difference(level, count):
    colors = np.vstack([RANDOM[:count], np.tile(RANDOM[:1], (19, 1))])  # which ends in a flat area
    dark, light = (in_space(light_on_page(colors, page), XYB) for page in PAGES)
    through = np.maximum((light - dark)[:, 0] * 3**0.5 / 2, colors[:, 3] < 255)
    expected = np.column_stack([(dark + light) / 2, through])
    np.testing.assert_allclose(to_fixed_point(colors, XYB), expected, rtol=0, atol=0.75)


def listed_colors(shape, count):
    """Return pixels in short runs, a list that lacks some of their colours, and an index for each listed."""
    random = np.random.default_rng(count)
    colors = np.vstack([np.zeros((1, 4), np.uint8), RANDOM[: count + count // 4 + 1]])
    numbers = random.integers(0, len(colors), shape)
    numbers[random.random(shape) < 0.2], numbers[random.random(shape) < 0.3] = 0, 1
    # The first of a colour's two places counts.
    listed = np.vstack([colors[:count], colors[:1]])
    return colors[numbers], listed, np.uint8(255 - np.arange(count + 1) % 256)


def plain_look_up(pixels, colors, indices, otherwise):
    matches = (pixels[:, :, None] == colors).all(axis=3)
    return np.where(matches.any(axis=2), np.int16(indices[matches.argmax(axis=2)]), otherwise)


@pytest.mark.parametrize("count", [1, 5, 700])
@pytest.mark.parametrize("shape", [(1, 1), (1, 61), (61, 1), (17, 31)], ids=str)
def test_looking_up_gives_a_listed_colour_its_index_and_others_zero(shape, count):
    problem, found = listed_colors(shape, count), np.empty(shape, np.uint8)
    _core.look_up(*problem, found)
    assert np.array_equal(found, plain_look_up(*problem, otherwise=0))


@pytest.mark.parametrize("count", [1, 5, 700])
@pytest.mark.parametrize("shape", [(1, 1), (1, 61), (61, 1), (17, 31)], ids=str)
def test_a_listed_colour_is_flat_if_it_is_clear_or_a_neighbour_shares_it(shape, count):
    (pixels, *listed), found = listed_colors(shape, count), np.empty(shape, np.int16)
    _core.mark_flat(pixels, *listed, found)
    framed = np.pad(np.int16(pixels), ((1, 1), (1, 1), (0, 0)), constant_values=-1)
    neighbours = np.array([framed[:-2, 1:-1], framed[2:, 1:-1], framed[1:-1, :-2], framed[1:-1, 2:]])
    is_flat = (neighbours == pixels).all(axis=3).any(axis=0) | (pixels[..., 3] == 0)
    assert np.array_equal(found, np.where(is_flat, plain_look_up(pixels, *listed, otherwise=-1), -1))


@pytest.mark.parametrize("threads", [1, 3])
def test_counts_equal_numpys(monkeypatch, threads):
    monkeypatch.setattr(histograms, "PIXELS_PER_THREAD", 100)
    pixels = np.random.default_rng(2).integers(0, 5, (2, 37, 53, 4), np.uint8)
    pixels[0, 3:30, 5:25] = 200
    colors, counts = np.unique(pixels.reshape(-1, 4), axis=0, return_counts=True)
    found = count_colors(pixels, threads)
    assert as_dict(found) == dict(zip(map(tuple, colors.tolist()), counts.tolist(), strict=True))
    assert found.flat[found.colors[:, 0] == 200].tolist() == [26 * 20]


def test_histograms_add_and_stay_bounded(monkeypatch):
    pixels = visible_rgba(scene())
    top, bottom = count_colors(pixels[:100]), count_colors(pixels[100:])
    assert as_dict(merge(top, bottom)) == as_dict(count_colors(pixels))
    monkeypatch.setattr(histograms, "MOST_MERGED_COLORS", 500)
    pooled = merge(top, bottom)
    assert len(pooled) <= 500
    assert pooled.counts.sum() == 256 * 256


def test_a_sample_is_seeded_stands_for_the_whole_and_keeps_a_rare_colour():
    pixels = visible_rgba(scene())
    pixels[7, 7] = (255, 0, 255, 255)
    whole = count_colors(pixels)
    sample = subsample(whole, 1000, seed=0)
    assert len(sample) < 1200
    assert as_dict(sample)[255, 0, 255, 255] == 1
    assert sample.counts.sum() == pytest.approx(256 * 256, rel=0.03)
    assert (
        as_dict(sample) == as_dict(subsample(whole, 1000, seed=0)) != as_dict(subsample(whole, 1000, seed=1))
    )


def test_squared_error_equals_numpys(level):
    indices = np.random.default_rng(3).integers(0, 200, 2997, np.uint8)
    pixels = np.vstack([OPAQUE, OPAQUE, RANDOM])
    cover = pixels[:, 3:] / 255
    errors = [
        ((pixels[:, :3] * cover + page * (1 - cover) - OPAQUE[indices, :3]) ** 2).sum() for page in (0, 255)
    ]
    assert _core.squared_error(pixels, indices, OPAQUE[:200]) == pytest.approx(np.mean(errors), rel=1e-12)


def test_texture_is_the_mean_deviation_in_each_cell(level):
    points = to_fixed_point(OPAQUE[: 10 * 13].reshape(10, 13, 4), XYB)
    cells = np.pad(points[..., 0], ((0, 2), (0, 3)), "edge").reshape(3, 4, 4, 4)
    found = np.empty((3, 4), np.float32)
    _core.measure_texture(points, found)
    assert found == pytest.approx(np.abs(cells - cells.mean((1, 3), keepdims=True)).mean((1, 3)))


@pytest.mark.parametrize("shape", [(1, 1), (5, 3), (22, 13)], ids=str)
def test_contrast_is_that_of_nine_cells(level, shape):
    points = np.random.default_rng(0).integers(-900, 4000, (*shape, 4), np.int16)
    rows, columns = (-(-side // 4) for side in shape)
    padded = np.pad(points, ((0, -shape[0] % 4), (0, -shape[1] % 4), (0, 0)), "edge").astype(float)
    cells = np.pad(padded.reshape(rows, 4, columns, 4, 4), ((1, 1), (0, 0), (1, 1), (0, 0), (0, 0)), "edge")
    contrasts, two_toned, *extremes = np.empty((4, rows, columns), np.float32)
    _core.measure_contrast(points, contrasts, two_toned, *extremes)
    lightness = cells[1:-1, :, 1:-1, :, 0]
    assert np.array_equal(extremes, [lightness.min(axis=(1, 3)), lightness.max(axis=(1, 3))])
    for y, x in np.ndindex(rows, columns):
        near = cells[y : y + 3, :, x : x + 3].reshape(-1, 4)
        most = ((near.max(0) - near.mean(0)) * (near.mean(0) - near.min(0))).sum()
        assert contrasts[y, x] == pytest.approx(np.square(np.ptp(near, axis=0)).sum())
        assert most == 0 or two_toned[y, x] == pytest.approx(near.var(0).sum() / most, rel=1e-4)


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("width", [1, 2, 37])
def test_unfiltering_equals_pypngs(level, channels, width):
    rows = np.random.default_rng(width).integers(0, 256, (40, 1 + width * channels), np.uint8)
    rows[:, 0] = (np.arange(40) * 3 + width) % 5
    reader, expected = png.Reader(bytes=b" "), [None]
    reader.psize = channels
    for row in rows:
        expected.append(reader.undo_filter(row[0], bytearray(row[1:]), expected[-1]))
    pixels = np.empty((40, width, 4), np.uint8)
    assert _core.unfilter(rows, pixels)
    assert pixels[..., :channels].tobytes() == b"".join(expected[1:])
    assert channels == 4 or (pixels[..., 3] == 255).all()
    rows[7, 0] = 5
    assert not _core.unfilter(rows, pixels)
