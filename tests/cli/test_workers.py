"""Batches in worker processes, and what is left when a process dies."""

import os
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from command_line import OWN_CONSOLE, finish, start
from folders import contents, photo
from systems import WINDOWS, windows_only

FILES = 16
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
FORK = pytest.param("fork", marks=linux_only)
USUAL = "fork" if sys.platform == "linux" else "spawn"
TWO_CORES = (
    "from quantize.support.tuning import tune_process; tune_process()\n"
    "from quantize.batch import runner; from quantize.support import processes\n"
    "runner.available_cores = lambda: 2\n"
)
EAGER = {
    "fork": "runner.FILES_TO_FORK = 0",
    "spawn": (
        "runner.SECONDS_TO_SPAWN = -1e9; is_ready = processes.Worker.is_ready\n"
        "processes.Worker.is_ready = lambda worker, seconds: is_ready(worker, None)"
    ),
}
INTERRUPT = "os.kill(0, signal.CTRL_C_EVENT)" if WINDOWS else "os.killpg(0, signal.SIGINT)"
# Every process runs this. The action is taken by the worker that is about to put the last file in its place.
HOOK = """
import os, signal, sys, time
os.environ.setdefault("FIRST_PROCESS", str(os.getpid()))
def hook(event, arguments):
    is_worker = os.environ["FIRST_PROCESS"] != str(os.getpid())
    if event == "os.rename" and is_worker and str(arguments[1]).endswith("{last}.png"):
        {action}
sys.addaudithook(hook)
"""
# Here it is taken by each spawned worker, before that has heard from its parent.
AT_START = """
import os, signal, sys
if "--multiprocessing-fork" in sys.orig_argv:
    {action}
"""


@pytest.fixture(autouse=True)
def inputs(convert):
    for seed in range(FILES):
        photo(f"in/{seed:02}.png", seed, size=(24, 24))


def in_workers(method, action, *arguments, hook=HOOK):
    """Run `convert`. It returns only once every worker is gone, since they share its standard error."""
    Path("sitecustomize.py").write_text(hook.format(last=FILES - 1, action=action))
    env = os.environ | {"PYTHONPATH": os.getcwd()}
    first = TWO_CORES + EAGER[method]
    apart = OWN_CONSOLE | {"start_new_session": True}
    return finish(start("convert", "in", *arguments, "-j", 2, first=first, env=env, **apart))


def undisturbed(convert, *arguments):
    shutil.copytree("in", "undisturbed/in")
    with chdir("undisturbed"):
        return convert("in", *arguments, "-j", 1)


@pytest.mark.parametrize("method", [FORK, "spawn"])
def test_workers_give_the_same_lines_and_bytes(convert, method):
    arguments = "-o", "out", "--json", "--force", *["--shared-palette"] * (method == "fork")
    run, alone = in_workers(method, "open('seen', 'x').close()", *arguments), undisturbed(convert, *arguments)
    assert (run.status, run.lines, run.errors) == (alone.status, alone.lines, alone.errors)
    assert contents("out") == contents("undisturbed/out")
    assert os.path.exists("seen")


@pytest.mark.parametrize(
    ("method", "action", "status"),
    [
        pytest.param("fork", INTERRUPT, 130, marks=linux_only),
        pytest.param("fork", "os.kill(os.getppid(), signal.SIGKILL)", -9, marks=linux_only),
        pytest.param("spawn", INTERRUPT, 130, marks=windows_only),
        ("spawn", "os.kill(os.getppid(), 9)", 9 if WINDOWS else -9),
    ],
)
def test_a_stopped_run_leaves_no_worker_and_no_temporary_file(method, action, status):
    run = in_workers(method, f"{action}; time.sleep(600)", "-o", "out")
    assert (run.status, run.errors) == (status, ["quantize: interrupted"] * (status == 130))
    assert set(os.listdir("out")) < set(os.listdir("in"))


def test_threads_do_the_work_of_workers_that_die_as_they_start():
    run = in_workers("spawn", "open('seen', 'w').close(); os._exit(1)", "-o", "out", hook=AT_START)
    assert (run.status, run.errors, os.path.exists("seen")) == (0, [], True)
    assert sorted(os.listdir("out")) == sorted(os.listdir("in"))


@windows_only
def test_ctrl_c_ends_a_run_whose_worker_it_killed_at_the_start():
    more_than_a_pipe_holds = "--exclude", "x" * 8000
    run = in_workers(
        "spawn", f"{INTERRUPT}; os._exit(1)", "-o", "out", *more_than_a_pipe_holds, hook=AT_START
    )
    # The worker may add Python's own traceback, since it had no time to ignore the signal.
    assert run.status == 130 and b"quantize: interrupted" in run.stderr


def test_a_file_that_kills_its_workers_fails_alone_and_leaves_nothing():
    run = in_workers(USUAL, "os.kill(os.getpid(), 9)", "-o", "out", "--json")
    assert (run.status, list(run.statuses.values())[-2:]) == (1, ["written", "failed"])
    assert len(run.errors) == 1
    assert sorted(os.listdir("out")) == sorted(os.listdir("in"))[:-1]


def test_a_file_that_a_dead_worker_had_replaced_is_no_failure(convert):
    arguments = "--in-place", "--force", "-k", 8, "--json"
    undisturbed(convert, *arguments)
    replace_and_die = "os.unlink(arguments[1]); os.link(*arguments[:2]); os._exit(1)"
    run = in_workers(USUAL, replace_and_die, *arguments)
    assert (run.status, run.rows[-1]["status"]) == (0, "skipped")
    assert contents("in") == contents("undisturbed/in")
