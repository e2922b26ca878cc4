import threading
import time

import pytest

from folders import photo
from quantize.batch import runner
from quantize.batch.failure import Failure
from quantize.batch.inputs import Input
from quantize.batch.runner import on_threads, run_each
from quantize.errors import InputError


def test_a_slow_item_holds_up_the_order_but_not_the_work():
    last_done = threading.Event()

    def work(number):
        if number == 0:
            assert last_done.wait(30)
        if number == 9:
            last_done.set()
        return number

    assert list(on_threads(work, range(10), threads=2, ahead=10)) == list(range(10))


def test_items_are_drawn_only_a_little_ahead():
    items = iter(range(1000))
    values = on_threads(str, items, threads=2, ahead=4)
    assert next(values) == "0"
    assert next(items) == 4


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (InputError("damaged"), "damaged"),
        (MemoryError(), "not enough memory"),
        (KeyError("x"), "unexpected KeyError: 'x'"),
    ],
)
def test_any_error_fails_one_item(error, reason):
    def work(number):
        if number == 1:
            raise error
        return number

    assert list(on_threads(work, range(3), threads=2, ahead=4)) == [0, Failure(reason), 2]


@pytest.mark.parametrize(("count", "threads"), [(1, 4), (2, 2), (4, 1), (9, 1)])
def test_cores_are_divided_among_the_inputs(tmp_path, count, threads):
    inputs = [Input(str(photo(tmp_path / "a.png")), "a.png") for _ in range(count)]
    given = run_each(lambda item, threads: threads, inputs, 4, 10**6)
    assert [jobs for _, jobs in given] == [threads] * count


def test_a_large_image_runs_alone_with_every_thread(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "PIXELS_PER_CORE", 100)
    small, large = photo(tmp_path / "small.png", size=(8, 8)), photo(tmp_path / "large.png", size=(40, 40))
    inputs = [Input(str(path), path.name) for path in [small, large, large, small, small, large, small]]
    running = set()

    def work(item, threads):
        running.add(item)
        time.sleep(0.01)
        company = len(running) - 1
        running.remove(item)
        return threads, company

    for item, (threads, company) in run_each(work, inputs, 3, 10**6):
        assert (threads, company) == (3, 0) if item.relative == "large.png" else threads == 1
