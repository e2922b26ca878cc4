"""`--scheduler`, against a real Dask scheduler and worker processes on loopback."""

import os
import shutil
import socket
import sys
import time
from contextlib import chdir
from pathlib import Path

import cloudpickle
import distributed
import pytest

from command_line import Run, finish, start
from folders import contents, photo

LOOPBACK = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0", "silence_logs": 50}


@pytest.fixture(scope="module")
def cluster():
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def remote(cluster, convert):
    return lambda *arguments: convert(*arguments, "--scheduler", cluster.scheduler.address)


def die_after_second_write(flag):
    """Make a worker kill itself between writing a result and reporting it, if no other did."""
    from quantize.support import storage

    real, written = storage._write_and_rename, []

    def write_and_die(*arguments):
        real(*arguments)
        written.append(arguments)
        if len(written) == 2:
            try:
                os.mkdir(flag)
            except FileExistsError:
                return
            os.kill(os.getpid(), 9)

    storage._write_and_rename = write_and_die


def test_a_cluster_updates_a_mirror_with_masks(convert, remote):
    photo("in/a.png"), photo("in/b.jpg")
    runs = []
    for run in (convert, remote):
        done = run("in", "-o", "out", "--keep-format", "--update", "--masks", "out/masks", "-k", 2, "--json")
        runs.append((done.rows, contents("out")))
        shutil.rmtree("out")
    assert runs[0] == runs[1]
    assert len(runs[0][1]) == 4


@pytest.mark.parametrize("arguments", [[], ["--shared-palette", "-k", 16]])
def test_a_cluster_gives_the_same_bytes_and_json(convert, remote, arguments):
    for seed in range(4):
        photo(f"in/{seed % 2}/{seed}.png", seed)
    Path("in/broken.png").write_text("no image")
    runs = []
    for run, name in ((convert, "here"), (remote, "there")):
        photo("out/0/0.png", 99)
        runs.append(run("in", "-o", "out", "--json", *arguments))
        os.rename("out", name)
    assert list(runs[0].statuses.values()) == ["failed", "failed", "written", "written", "written"]
    assert (runs[1].status, runs[1].rows) == (1, runs[0].rows)
    assert contents("there") == contents("here")


@pytest.mark.parametrize("destination", [["-o", "out"], ["--in-place"]])
def test_a_killed_worker_costs_no_file(cluster, convert, tmp_path, destination):
    for seed in range(8):
        photo(f"in/{seed}.png", seed)
    shutil.copytree("in", "undisturbed/in")
    with chdir("undisturbed"):
        rows, files = convert("in", *destination, "--json").rows, contents()
    shutil.rmtree("undisturbed")
    cluster.wait_for_workers(2)
    cloudpickle.register_pickle_by_value(sys.modules[__name__])  # a worker may be unable to import the tests
    cluster.run(die_after_second_write, str(tmp_path / "died"))
    run = finish(start("convert", "in", *destination, "--json", "--scheduler", cluster.scheduler.address))
    assert (tmp_path / "died").exists()
    assert (run.status, run.errors) == (0, [])
    assert contents() == files
    if destination == ["--in-place"]:
        assert set(run.statuses.values()) == {"written", "skipped"}
    else:
        assert run.rows == rows


@pytest.mark.skipif(not os.path.isdir("/proc/self/cwd"), reason="needs a path that differs between processes")
@pytest.mark.parametrize("arguments", [["/proc/self/cwd/a.png", "-n"], ["a.png", "-o", "/proc/self/cwd/out"]])
def test_a_path_that_workers_cannot_see_is_named(remote, arguments):
    photo("a.png")
    run = remote(*arguments)
    assert run.status == 1
    assert "cannot see /proc/self/cwd/" in run.errors[0]
    assert list(contents()) == ["a.png"]


def test_a_scheduler_that_is_not_there_is_one_line(convert, monkeypatch):
    monkeypatch.setattr("quantize.batch.distributed.CONNECT_SECONDS", 0.5)
    with socket.socket() as ours:  # bound and not listening, so that no one else can have the port
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        run = convert(photo("a.png"), "--scheduler", address)
    assert run == Run(1, b"", f"quantize: no Dask scheduler answers at {address}\n".encode())


def test_a_scheduler_that_is_lost_is_one_line(convert):
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as empty:
        process = start("convert", photo("a.png"), "-o", "out", "--scheduler", empty.scheduler_address)
        assert b"no workers yet" in process.stderr.readline()
        while not empty.scheduler.tasks and process.poll() is None:
            time.sleep(0.02)
    run = finish(process)
    assert (run.status, len(run.errors), os.listdir("out")) == (1, 1, [])
    assert "lost the scheduler" in run.errors[0]


def test_a_malformed_address_is_wrong_usage(convert):
    run = convert(photo("a.png"), "--scheduler", "nonsense://")
    assert (run.status, len(run.errors)) == (2, 1)


def test_a_cluster_writes_the_same_review(convert, remote):
    photo("in/a.png"), photo("in/b.png", 1)
    convert("in", "-o", "out", "-n", "--review", "here")
    remote("in", "-o", "out", "-n", "--review", "there")
    assert contents("here") == contents("there") and len(contents("there/pictures")) == 7
