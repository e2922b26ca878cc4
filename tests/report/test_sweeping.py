from dataclasses import replace
from itertools import pairwise
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image
from skimage import data
from skimage.color import deltaE_ciede2000, rgb2lab
from skimage.metrics import structural_similarity
from ssimulacra2 import compute_ssimulacra2

import quantize
from awkward import encode
from cluster_data import METHODS
from quantize.color.spaces import to_vectors
from quantize.options.resolving import resolve
from quantize.options.table import Options
from quantize.palette.auto_k import color_points
from quantize.pipeline import prepare
from quantize.report import sampling
from quantize.report.charts import gap_rule_chart
from quantize.report.sweeping import LOOKS_RIGHT

PHOTO = data.coffee()[::5, ::5]


@pytest.fixture(scope="module")
def photo_sweep():
    return quantize.sweep(PHOTO)


@pytest.mark.parametrize(
    "options", [{}, {"plain": True}, {"format": "gif", "metric": "manhattan", "seed": 3}]
)
def test_rows_are_what_convert_gives(options):
    source = encode(Image.fromarray(PHOTO))
    sweep = quantize.sweep(source, [40, 3, 3], **options)
    assert [row.k for row in sweep] == [3, 40]
    for row in sweep:
        result = quantize.convert(source, colors=row.k, **options)
        assert (row.bytes, row.wcss, row.psnr) == (len(result.data), result.wcss, result.psnr)
        assert (row.ratio, row.raw_ratio) == (len(source) / row.bytes, PHOTO.size / row.bytes)
        written = np.asarray(result.image.convert("RGB"))
        assert row.ssim == pytest.approx(structural_similarity(PHOTO, written, channel_axis=-1))
        assert row.delta_e == pytest.approx(deltaE_ciede2000(rgb2lab(PHOTO), rgb2lab(written)).mean())
        shares = [(written == color[:3]).all(axis=-1).mean() for color in result.palette.colors]
        assert row.palette.shares == pytest.approx(shares)


def test_score_is_ssimulacra2(tmp_path):
    Image.fromarray(data.coffee()[70:330, 200:460]).save(tmp_path / "a.png")
    quantize.convert(tmp_path / "a.png").save(tmp_path / "b.png")
    expected = compute_ssimulacra2(str(tmp_path / "a.png"), str(tmp_path / "b.png"))
    assert quantize.sweep(tmp_path / "a.png", [256])[0].ssimulacra2 == pytest.approx(expected, abs=2)


def test_choices_follow_from_the_rows(photo_sweep):
    small = photo_sweep.rows[:16]
    assert [row.k for row in photo_sweep] == [*range(1, 17), 24, 32, 48, 64, 128, 256]
    assert photo_sweep.chosen["silhouette"] == max(small[1:], key=lambda row: row.silhouette).k
    assert photo_sweep.chosen["calinski_harabasz"] == max(small[1:], key=lambda row: row.calinski_harabasz).k
    holds = (row.k for row, after in pairwise(small) if row.gap >= after.gap - after.gap_se)
    assert photo_sweep.chosen["gap"] == next(holds, 16)
    assert small[0].silhouette is photo_sweep[16].gap is photo_sweep[16].silhouette is None


@pytest.mark.parametrize("select", METHODS)
def test_auto_takes_the_same_k(photo_sweep, select):
    chosen = photo_sweep.chosen[select.replace("-", "_")]
    colors = quantize.convert(PHOTO, colors="auto", select=select).colors
    assert colors == chosen if chosen > 1 else colors > 1


def test_the_image_is_decoded_and_counted_once(monkeypatch):
    spies = {name: Mock(wraps=getattr(prepare, name)) for name in ("decode", "count_frames")}
    for name, spy in spies.items():
        monkeypatch.setattr(prepare, name, spy)
    quantize.sweep(PHOTO, [20, 30, 40])
    counted = [call.args[0].first[..., :3] for call in spies["count_frames"].call_args_list]
    assert spies["decode"].call_count == sum(np.array_equal(pixels, PHOTO) for pixels in counted) == 1


def test_soft_edges_that_gif_cannot_hold_count_as_a_change():
    [row] = quantize.sweep(np.full((16, 16, 4), 200, np.uint8), [20], format="gif")
    assert row.delta_e > 1


def test_the_smallest_file_that_looks_right_is_recommended():
    sweep = quantize.sweep(data.camera()[::4, ::4], [2, 64, 128, 256], lossy=0)
    assert sweep.looks_right and not sweep.keep_original
    assert len(sweep.smallest.data) <= sweep.recommended.bytes
    assert sweep.recommended.bytes == min(row.bytes for row in sweep if row.ssimulacra2 >= LOOKS_RIGHT)
    swollen = replace(sweep[1], bytes=sweep[2].bytes + 1, ssimulacra2=LOOKS_RIGHT)
    assert replace(sweep, smallest_k=None, rows=(sweep[0], swollen, *sweep.rows[2:])).recommended.k == 128


def test_a_smaller_original_beats_any_row():
    sweep = quantize.sweep(encode(Image.fromarray(data.camera()[::4, ::4]), "JPEG", quality=30), [128, 256])
    assert sweep.looks_right and sweep.keep_original
    assert sweep.marks(sweep.recommended) == ["best k"]


def test_an_original_that_no_lossy_row_undercuts(corpus):
    sweep = quantize.sweep(corpus / "screens/windows95.png", [8, 12, 14])
    assert (sweep.recommended.k, sweep.recommended.bytes) == (14, sweep.original_bytes)
    assert sweep.keep_original and sweep.recommended.kept


def test_the_ink_of_a_screen_full_of_text_is_dominant(corpus):
    assert (
        "#000000" in quantize.sweep(corpus / "screens/windows95.png", range(1, 8), effort="fast").groups.hex
    )


def test_groups_are_the_visible_inks_by_opacity():
    inks = [(230, 30, 40, 255), (230, 30, 40, 255), (20, 160, 60, 255), (30, 60, 220, 128), (0, 0, 0, 0)]
    sweep = quantize.sweep(np.tile(np.repeat(np.uint8(inks), 16, axis=0), (16, 1, 1)), range(1, 7))
    assert (sweep.dominant, sweep.groups.colors) == (4, tuple(inks[1:4]))
    assert sweep.groups.shares == pytest.approx([4 / 7, 2 / 7, 1 / 7], abs=0.01)


def test_groups_are_those_that_were_counted_and_no_palette_for_a_dither():
    image = prepare.prepare(PHOTO[::2, ::2], None, settings := resolve(Options()), 1)
    groups = quantize.sweep(PHOTO[::2, ::2], range(1, 7)).groups
    points = color_points(image.histogram, settings.fitting)
    labels = points.nearest(centres := to_vectors(groups.array, "oklab"), False)[0]
    means, sizes = points.means(labels, len(groups))
    assert means == pytest.approx(centres, abs=1.5)
    assert sizes / sizes.sum() == pytest.approx(groups.shares, abs=0.02)


def test_the_search_is_recommended_where_no_row_looks_right():
    source = encode(Image.fromarray(PHOTO))
    sweep = quantize.sweep(source, [4], format="webp")
    assert not (sweep.looks_right or sweep.keep_original or sweep.smallest_k)
    assert sweep.smallest.data == quantize.convert(source, quality=80, format="webp").data


def test_a_perfect_fit_has_its_dot_on_every_curve():
    inks = np.uint8([(0, 0, 0), (255, 0, 0), (0, 0, 255), (0, 0, 250), (0, 0, 245)])
    sweep = quantize.sweep(np.tile(np.repeat(inks, 16, axis=0), (16, 1, 1)), range(1, 7))
    charts = [choice.chart() for choice in sweep.choices.values()]
    for chart in (*charts, gap_rule_chart(sweep.choices["gap"])):
        assert chart.marked in [dot.k for dot in chart.dots if chart.y.low < dot.y < chart.y.high]
    elbow = sweep.choices["elbow"].chart()
    heights = [elbow.y.place(dot.y) for dot in elbow.dots]
    assert elbow.marked == 5 and [dot.k for dot in elbow.chord] == [1, 4]
    assert min(-np.diff(heights[2:])) > 5  # it is seen to keep falling


@pytest.mark.parametrize("is_film", [False, True])
def test_rows_of_a_large_image_are_estimates_but_the_answer_is_real(monkeypatch, is_film):
    for name, value in {
        "MOST_CONVERTED": 0,
        "STILL_PIXELS": 48 * 96,
        "STILL_TILE": 48,
        "FILM_PIXELS": 0,
    }.items():
        monkeypatch.setattr(sampling, name, value)
    source = (
        [data.coffee()[n : n + 96 : 2, :96:2] for n in range(16)] if is_film else data.camera()[:400, 200:248]
    )
    sweep = quantize.sweep(source, [4, 32, 64] if is_film else [4, 32, 64, 256])  # 256 greys are exact
    assert [row.is_estimate for row in sweep] == [True, True, False, False][: len(sweep)]
    for row in sweep:
        real = quantize.convert(source, colors=row.k)
        assert row.bytes == pytest.approx(len(real.data), rel=0.3 * row.is_estimate)
    assert "~" in sweep._repr_html_()
    assert sweep.smallest.data == quantize.convert(source, quality=80).data


def test_locked_colours_leave_room_for_transparency(samples):
    logo, lock = Image.open(samples / "logo.png").reduce(8), ["#f00", "#00f"]
    assert [row.k for row in quantize.sweep(logo, [1, 2, 3, 20], lock=lock)] == [3, 20]
    with pytest.raises(quantize.InputError, match="needs k = 3"):
        quantize.sweep(logo, [2], lock=lock)


def test_falling_short_and_large_k_only():
    sweep = quantize.sweep(data.astronaut()[::4, ::4], [17, 20])
    assert not sweep.looks_right
    assert sweep.recommended.ssimulacra2 == max(row.ssimulacra2 for row in sweep)
    assert set(sweep.chosen.values()) == {sweep.dominant} == {None}


def test_a_kept_original_is_recommended_when_no_smaller_k_looks_right():
    ramp = np.stack([*np.mgrid[:128, :128] * 2, np.zeros((128, 128))], axis=-1).astype(np.uint8)
    sweep = quantize.sweep(encode(Image.fromarray(ramp), optimize=True), [17, 256])
    assert sweep[1].kept and sweep[1].ssimulacra2 == 100
    assert (sweep.recommended.k, sweep.looks_right) == (256, False)


def test_an_image_too_small_to_score():
    sweep = quantize.sweep(np.array([[[255, 0, 0], [0, 0, 255]]], np.uint8), [1, 2, 3])
    assert {(row.ssim, row.ssimulacra2) for row in sweep} == {(None, None)}
    assert (sweep.recommended.k, sweep.looks_right) == (2, True)


@pytest.mark.parametrize("format", ["png", "gif", "webp"])
def test_frames_that_come_out_equal_are_still_compared_one_for_one(format):
    colors = [(0, 0, 0), (0, 0, 2), (255, 255, 255)]
    first, *rest = (Image.new("RGB", (16, 16), color) for color in colors)
    source = encode(first, save_all=True, append_images=rest, duration=100)
    row = quantize.sweep(source, [2], format=format, dither="none")[0]
    assert 0 < row.delta_e < 1
    assert sorted(row.palette.shares) == pytest.approx([1 / 3, 2 / 3])


def test_values_of_k_too_small_for_the_locked_colours_are_left_out():
    assert [row.k for row in quantize.sweep(PHOTO, [1, 2, 20], lock=["#f00", "#00f"])] == [2, 20]


@pytest.mark.parametrize(
    "wrong",
    [{"ks": []}, {"ks": [257]}, {"colors": 4}, {"quality": 80}, {"ks": [1], "lock": ["#f00", "#00f"]}],
)
def test_bad_arguments(wrong):
    with pytest.raises(quantize.ArgumentError):
        quantize.sweep(PHOTO, **wrong)
