import os
import stat

import pytest

from quantize.errors import OutputError
from quantize.support import storage
from quantize.support.storage import clear_leftovers, marker_file, write_atomically, write_output
from systems import WINDOWS, not_on_windows


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_new_file_gets_the_usual_permissions(tmp_path):
    (tmp_path / "usual").touch()
    write_atomically(tmp_path / "new", b"data")
    assert mode(tmp_path / "new") == mode(tmp_path / "usual")
    assert sorted(os.listdir(tmp_path)) == ["new", "usual"]


def test_a_replacement_keeps_the_mode_but_not_the_time(tmp_path):
    path = tmp_path / "a"
    path.write_bytes(b"old")
    path.chmod(0o640)
    os.utime(path, (1000, 1000))
    write_atomically(path, b"new")
    assert (path.read_bytes(), mode(path)) == (b"new", 0o666 if WINDOWS else 0o640)
    assert path.stat().st_mtime > 1000


@pytest.mark.skipif(WINDOWS or os.geteuid() != 0, reason="only root may give a file away")
def test_a_replacement_keeps_the_owner(tmp_path):
    path = tmp_path / "a"
    path.write_bytes(b"old")
    os.chown(path, 1234, 5678)
    write_atomically(path, b"new")
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


@not_on_windows("limit on a name that is tighter than that on its path")
def test_the_longest_name_can_be_written(tmp_path):
    path = tmp_path / ("n" * os.pathconf(tmp_path, "PC_NAME_MAX"))
    write_atomically(path, b"data")
    assert path.read_bytes() == b"data"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        ("mkdir", "is a folder"),
        pytest.param("mkfifo", "not a regular file", marks=not_on_windows("pipes in folders")),
    ],
)
def test_only_a_regular_file_is_replaced(tmp_path, make, cause):
    getattr(os, make)(tmp_path / "a")
    with pytest.raises(OutputError, match=cause):
        write_output(tmp_path / "a", b"data", force=True)
    assert not (tmp_path / "a").is_file()


def test_a_missing_folder_is_our_own_error(tmp_path):
    with pytest.raises(OutputError, match="No such file"):
        write_atomically(tmp_path / "nowhere" / "a", b"data")


def test_other_bytes_are_replaced_only_by_force(tmp_path):
    path = tmp_path / "deep" / "er" / "a"
    assert write_output(path, b"one")
    assert not write_output(path, b"one")
    with pytest.raises(OutputError, match="--force"):
        write_output(path, b"two")
    assert path.read_bytes() == b"one"
    assert write_output(path, b"two", force=True)
    assert path.read_bytes() == b"two"


def test_clearing_spares_files_in_use_and_other_peoples(tmp_path):
    (tmp_path / ".quantize-0123456789abcdef.tmp").touch()
    (tmp_path / ".quantize-notes.tmp").touch()
    with marker_file(tmp_path) as live:
        clear_leftovers(tmp_path)
        assert set(os.listdir(tmp_path)) == {live.name, ".quantize-notes.tmp"}
    assert not live.exists()


@not_on_windows("way to remove an open file")
def test_a_write_survives_a_clearing_just_before_its_lock(tmp_path, monkeypatch):
    def cleared_first(file):
        monkeypatch.undo()
        clear_leftovers(tmp_path)
        assert not os.listdir(tmp_path)

    monkeypatch.setattr(storage, "_lock", cleared_first)
    write_atomically(tmp_path / "a", b"data")
    assert (tmp_path / "a").read_bytes() == b"data"
