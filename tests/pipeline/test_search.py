"""The promises of the search, and a case for each of its rules that fails without that rule."""

from functools import cache
from itertools import combinations, pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

import faults
import quantize
from films import crop, noisy
from quantize.color.histogram import count_colors
from quantize.metrics.scorer import Scores
from quantize.options.table import TABLE, ConvertKeywords
from quantize.pipeline import precision
from quantize.pipeline.kinds.base import Kind
from quantize.pipeline.kinds.graphic import Graphic
from quantize.pipeline.solver import Goal, Ladder, Trial, solve
from read_back import score

SAMPLES = Path(__file__).resolve().parents[2] / "sample_images"


def drawn_icon():
    icon = Image.fromarray(faults.scene()).convert("RGBA")
    ImageDraw.Draw(shape := Image.new("L", icon.size)).rounded_rectangle((30, 40, 220, 210), 50, 255)
    ImageDraw.Draw(icon).ellipse((90, 90, 160, 160), "white", "crimson", 9)
    icon.putalpha(shape)
    return icon.reduce(4)


@cache
def source(name):
    return {
        "photo": lambda: faults.photo_crop(SAMPLES, "chelsea.png", 140),
        "generated photo": lambda: noisy([faults.scene()[:232, :232]])[0],
        "logo": lambda: np.array(Image.open(SAMPLES / "logo.png").resize((72, 72))),
        "generated icon": lambda: np.array(drawn_icon()),
        "film": lambda: np.stack([crop(SAMPLES, "coffee.png", 64, 48, 150 + 2 * n) for n in range(3)]),
    }[name]()


NAMES = ["photo", "generated photo", "logo", "generated icon", "film"]


def converted(pixels, **keywords):
    return quantize.convert(pixels, jobs=1, **keywords)


def assert_no_lower_target_costs_more(pixels, targets):
    sizes = [len(converted(pixels, quality=target).data) for target in targets]
    assert all(lower <= 1.03 * higher for lower, higher in combinations(sizes, 2)), sizes


@pytest.fixture
def trials(monkeypatch):
    """Gathers the trials that are made."""
    made, evaluate = set(), Kind.evaluate
    monkeypatch.setattr(Kind, "evaluate", lambda kind, trial: made.add(trial) or evaluate(kind, trial))
    return made


@pytest.mark.parametrize("name", NAMES)
def test_a_lower_quality_never_costs_more(name):
    assert_no_lower_target_costs_more(source(name), [50, 52, 72, 73, 74, 75, 76])


@pytest.mark.parametrize(
    ("name", "targets"), [("03", range(82, 88)), ("18", range(74, 79)), ("23", range(86, 90))]
)
def test_nor_does_it_on_icons_whose_palettes_are_lucky(corpus, name, targets):
    assert_no_lower_target_costs_more(np.array(Image.open(corpus / f"graphics/icons/{name}.png")), targets)


@pytest.mark.parametrize("name", NAMES)
def test_a_larger_size_never_scores_lower(name):
    usual = len(converted(source(name)).data)
    limits = [round(usual * share) for share in (0.5, 0.52, 0.55, 0.8, 0.82, 1, 1.05)]
    scores = [converted(source(name), max_size=limit, fps=10).ssimulacra2 for limit in limits]
    assert all(smaller <= larger + 0.5 for smaller, larger in combinations(scores, 2)), scores


@pytest.mark.parametrize("keywords", [{}, {"colors": 16}, {"effort": "fast"}], ids=str)
@pytest.mark.parametrize("name", ["photo", "logo", "generated icon"])
def test_a_target_is_never_beaten_by_the_default_file(name, keywords):
    pixels = source(name)
    usual = converted(pixels, **keywords)
    reached = score(pixels, usual)
    assert converted(pixels, max_size=len(usual.data), **keywords).ssimulacra2 >= reached
    if not keywords:
        assert len(converted(pixels, quality=reached - 3).data) <= len(usual.data)


def test_nor_by_one_whose_fills_are_exact(corpus):
    path = corpus / "graphics/charts/17.png"
    usual = converted(path)
    assert converted(path, max_size=len(usual.data)).ssimulacra2 >= score(Image.open(path), usual)


def test_a_photo_with_the_flat_blocks_of_a_jpeg_is_encoded_once(tmp_path, trials):
    Image.open(SAMPLES / "astronaut.png").resize((1024, 1024)).save(tmp_path / "blocks.jpg", quality=50)
    assert 0 < count_colors(np.array(Image.open(tmp_path / "blocks.jpg").convert("RGBA"))).flatness < 1
    quantize.convert(tmp_path / "blocks.jpg")
    (trial,) = trials
    assert trial.dithers


def assert_no_cliff(images, **keywords):
    sizes = [len(converted(image, **keywords).data) for image in images]
    assert all(1 / 1.06 < before / after < 1.06 for before, after in pairwise(sizes)), sizes


@pytest.mark.parametrize(
    ("side", "keywords"),
    [(96, {}), (96, {"colors": 64}), (223, {}), (223, {"colors": 64}), (223, {"quality": 80})],
)
def test_no_cliff_lies_where_a_photo_stops_being_small(side, keywords):
    cat = Image.open(SAMPLES / "chelsea.png")
    assert_no_cliff([cat.resize((side + more, side + more)) for more in (-1, 0, 1, 2)], **keywords)


@pytest.mark.parametrize("frames", [1, 3])
def test_no_cliff_lies_where_a_picture_becomes_flat(frames):
    photos = np.stack(
        [crop(SAMPLES, "astronaut.png", 240 // frames, 240 // frames, 150 + n) for n in range(frames)]
    )
    rows = photos.shape[1]
    pages = (
        np.pad(photos, ((0, 0), (0, round(rows * share)), (0, 0), (0, 0)))
        for share in np.arange(0.16, 0.35, 0.008)
    )
    assert_no_cliff(page if frames > 1 else page[0] for page in pages)


@pytest.mark.parametrize("name", ["chart.png", "logo.png", "chelsea.png"])
def test_typing_the_defaults_changes_nothing(name):
    defaults = {keyword: TABLE[keyword].default for keyword in ConvertKeywords.__annotations__}
    defaults |= {"lossy": 40, "dither": "auto", "space": "oklab"}
    assert quantize.convert(SAMPLES / name, **defaults).data == quantize.convert(SAMPLES / name).data


def test_more_lossy_leaves_a_graphic_fewer_colours():
    results = [converted(SAMPLES / "chart.png", lossy=lossy) for lossy in (0, 40, 70, 100)]
    assert all(len(a.data) > len(b.data) for a, b in pairwise(results))
    assert results[0].colors > results[1].colors > results[2].colors


def test_an_original_with_too_many_colours_does_not_pass_for_a_target():
    with pytest.raises(quantize.TargetError, match="no palette reaches a score of 80"):
        converted(SAMPLES / "chelsea.png", colors=4, quality=80)


def test_a_miss_says_when_only_a_part_is_meant():
    with pytest.raises(
        quantize.TargetError, match=r"in every part.* best is \d\d.* scores 9\d\.\d as a whole"
    ):
        converted(np.pad(source("photo"), ((0, 400), (0, 400), (0, 0))), quality=93)


@pytest.mark.parametrize(("lossy", "most"), [(100, 100), (25, 25), (None, 136)])
def test_lossy_is_a_ceiling(trials, lossy, most):
    with pytest.raises(quantize.TargetError):
        converted(source("film"), max_size=100, lossy=lossy)
    assert max(trial.lossy for trial in trials) == most


@pytest.mark.parametrize(("name", "most"), [("generated photo", 6), ("film", 8), ("logo", 10)])
def test_a_search_takes_few_trials(trials, name, most):
    converted(source(name), quality=60)
    assert len(trials) <= most


def test_a_graphic_is_not_tried_again_beside_its_default(trials):
    default = converted(SAMPLES / "chart.png").colors
    trials.clear()
    converted(SAMPLES / "chart.png", quality=75)
    assert all(trial.pins_fills for trial in trials if trial.colors > 0.8 * default)


def lucky_ladder(seed):
    """Sizes and scores that fall rung by rung, each with luck of its own."""
    random, files = np.random.default_rng(seed), {}
    for rung in range(60):
        size = round(20_000 * np.exp(-0.02 * rung + random.uniform(-0.04, 0.04)))
        grade = 100.5 - 6 * np.exp(0.03 * rung + random.uniform(-0.08, 0.08))
        draft = SimpleNamespace(data=bytes(size))
        files[Trial(100 - rung, 40)] = SimpleNamespace(
            size=size, draft=draft, grade=grade, scores=Scores(grade, grade)
        )
    return files, Ladder(list(files), 0.02, 0.03, luck=60)


@given(st.integers(0, 10_000))
def test_the_solver_keeps_its_answers_in_order_whatever_the_luck(seed):
    files, ladder = lucky_ladder(seed)
    sizes = [files[solve(files.get, ladder, Goal(target), 10)].size for target in np.arange(70, 92, 0.5)]
    assert all(lower <= 1.03 * higher for lower, higher in combinations(sizes, 2))
    scores = [
        files[solve(files.get, ladder, Goal(size=limit), 10)].grade for limit in range(7000, 17_000, 300)
    ]
    assert all(smaller <= larger + 0.5 for smaller, larger in combinations(scores, 2))


def test_more_lossy_shrinks_a_small_photo_too():
    usual, more, most = (len(converted(source("photo")[:72, :96], lossy=n).data) for n in (40, 70, 100))
    assert more < 0.85 * usual and most < 0.6 * more


def test_a_small_film_gives_up_colours_before_it_takes_all_loss():
    result = converted(source("film"), quality=60)
    assert result.colors < 128


def test_frames_go_before_the_last_few_colours():
    random = np.random.default_rng(1)
    frames = random.integers(0, 256, (4, 3), np.uint8)[random.integers(0, 4, (9, 24, 24))]
    size = len(converted(frames).data)
    assert all(converted(frames, max_size=round(size * share)).colors >= 4 for share in (0.5, 0.7, 0.9))


def test_the_default_file_of_a_gif_competes_for_its_targets(corpus):
    path, cut = corpus / "gifs/rich.gif", {"duration": 0.6, "crop": "240x120+0+0"}
    usual = converted(path, **cut)
    assert converted(path, lossy=40, **cut).data == usual.data
    assert len(converted(path, quality=75, **cut).data) <= len(usual.data)


@given(st.integers(0, 10_000), st.floats(-15, 15))
def test_a_wrong_forecast_is_found_out(seed, points):
    files, ladder = lucky_ladder(seed)
    best = solve(files.get, ladder, Goal(82), 10, forecast=lambda trial: min(files[trial].grade + points, 99))
    assert (
        files[best].grade >= 82
        and files[best].size < 1.25 * files[solve(files.get, ladder, Goal(82), 10)].size
    )


def test_a_graphic_makes_no_file_that_is_far_from_its_target(trials, monkeypatch):
    result, made = converted(SAMPLES / "chart.png", quality=75), len(trials)
    monkeypatch.setattr(Graphic, "forecast", Kind.forecast)
    assert converted(SAMPLES / "chart.png", quality=75).data == result.data and made < len(trials)


def test_a_ladder_is_given_up_once_it_cannot_win():
    (files, ladder), made = lucky_ladder(0), []
    solve(lambda trial: made.append(trial) or files[trial], ladder, Goal(92), 40, size_to_beat=5000)
    assert len(made) == 1


def test_with_colours_to_spare_neither_a_dither_nor_true_colour_is_tried(trials, monkeypatch):
    monkeypatch.delattr(precision, "Precision")
    assert converted(source("photo")[:64, :64], quality=60).colors < 128
    assert not any(trial.dithers for trial in trials)
