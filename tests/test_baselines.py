"""Bytes and scores stay as recorded. After a change that is meant to move them, run `scripts/baselines`."""

import pytest

from baselines import CASES, departures
from quantize.color import fixed_point
from quantize.options import effort


@pytest.mark.parametrize("case", CASES)
def test_bytes_and_score_are_as_recorded(case):
    assert departures(case) == []


def test_a_cut_search_is_noticed(monkeypatch):
    cut = effort.PRESETS["default"]._replace(search=effort.SearchEffort(buckets=1, depth=1))
    monkeypatch.setitem(effort.PRESETS, "default", cut)
    assert departures("chelsea.png effort=default format=png")


def test_the_loss_of_refits_is_noticed(monkeypatch):
    monkeypatch.setitem(effort.PRESETS, "best", effort.PRESETS["best"]._replace(refits=0))
    assert departures("chelsea.png effort=best format=png")


def test_the_loss_of_red_emphasis_is_noticed(monkeypatch):
    monkeypatch.setattr(fixed_point, "STRONG_RED", 1e9)
    assert departures("coffee.png effort=default format=png")
