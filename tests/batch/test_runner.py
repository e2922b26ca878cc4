import os
import threading
import time

import pytest

from folders import photo
from quantize.batch import cores, runner
from quantize.batch.failure import Failure
from quantize.batch.inputs import Input
from quantize.batch.runner import Task, run_all, run_each
from quantize.errors import InputError
from quantize.support import processes
from quantize.support.backlog import Backlog
from worker_tasks import describe_or_die


@pytest.fixture(autouse=True)
def four_cores(monkeypatch):
    monkeypatch.setattr(runner, "available_cores", lambda: 4)


def on_threads(work, items, *, threads, ahead):
    task = Task(lambda item, cores: work(item), ahead // threads, is_portable=False)
    return run_all(task, items, [], threads)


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
    backlog = Backlog(1000, ahead=4)
    assert backlog.take(16, lambda number: True) == range(4)
    waiting = threading.Thread(target=backlog.take)
    waiting.start()
    waiting.join(0.02)
    assert backlog.left == 996
    backlog.put(0, "first")
    assert next(backlog.values(None, threads=0)) == "first"
    waiting.join()


def test_a_run_of_small_files_ends_before_a_large_one():
    backlog = Backlog(6, ahead=9)
    runs = [list(backlog.take(3, lambda number: number != 1)) for _ in range(5)]
    assert runs == [[0], [1], [2, 3, 4], [5], []]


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
    monkeypatch.setattr(cores, "PIXELS_PER_CORE", 100)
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


def test_more_jobs_than_cores_are_not_started(tmp_path):
    item = Input(str(photo(tmp_path / "a.png")), "a.png")
    assert list(run_each(lambda item, threads: threads, [item], 64, 10**6)) == [(item, 4)]


@pytest.fixture
def eager_spawning(monkeypatch):
    """Workers start as on Windows, but after the first few files, and the threads wait for them."""
    is_ready = processes.Worker.is_ready
    monkeypatch.setattr(processes, "can_fork", lambda: False)
    monkeypatch.setattr(runner, "SECONDS_TO_SPAWN", -1e9)
    monkeypatch.setattr(processes.Worker, "is_ready", lambda worker, seconds: is_ready(worker, None))


def test_spawned_workers_keep_order_lend_cores_and_lose_only_a_deadly_file(tmp_path, eager_spawning):
    small, large = photo(tmp_path / "small.png", size=(8, 8)), photo(tmp_path / "large.png", size=(40, 40))
    inputs = [Input(str(large if number == 50 else small), str(number)) for number in range(60)]
    inputs[40] = Input(str(small), "deadly")
    values = list(run_all(Task(describe_or_die, ahead=8), inputs, inputs, 2))
    assert values.pop(40) == runner.DIED
    assert [value[:2] for value in values] == [(str(n), 1 + (n == 50)) for n in range(60) if n != 40]
    assert values[0][2] == os.getpid()
    assert os.getpid() not in {value[2] for value in values[30:]}
    assert processes.multiprocessing.active_children() == []


def test_threads_do_the_work_if_no_process_can_start(tmp_path, eager_spawning, monkeypatch):
    def refuse(process):
        raise BlockingIOError

    monkeypatch.setattr(processes.BaseProcess, "start", refuse)
    inputs = [Input(str(photo(tmp_path / "a.png", size=(8, 8))), "a")] * 40
    assert list(run_all(Task(describe_or_die, ahead=8), inputs, inputs, 2)) == [("a", 1, os.getpid())] * 40
