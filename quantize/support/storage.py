"""Writing a file so that it is always either the old one or the whole new one."""

from __future__ import annotations

import os
import re
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from quantize.errors import OutputError
from quantize.support.scratch import Scratch

if sys.platform != "win32":
    import fcntl

# Of fixed length, so that it fits beside the longest name, and with no image suffix.
_TEMPORARY_NAME = re.compile(r"\.quantize-[0-9a-f]{16}\.tmp")
# Another run's clean-up can take a temporary file only in the instant before or after its lock.
_ATTEMPTS = 3
# Windows renames no open file, and virus scanners open each new one for a moment.
_SECONDS_TO_WAIT = (0.01, 0.05, 0.2, 0.5) if sys.platform == "win32" else ()
_PART_SIZE = 1 << 20


class Patch(NamedTuple):
    """A stretch of a file, and what takes its place: `data`, and then zeros."""

    start: int
    stop: int
    data: bytes = b""


class Copy(NamedTuple):
    """The contents of a file, which may be too large for memory, with some stretches overwritten."""

    path: Path
    patches: Sequence[Patch] = ()


Contents = bytes | Scratch | Copy

before_abandoning: list[Callable[[], None]] = []  # each stops other processes that write for this one
_unfinished: dict[Path, BinaryIO | None] = {}
_creating = threading.RLock()  # re-entrant, because a signal handler may interrupt its holder


def write_atomically(path: Path, data: Contents) -> None:
    """Put `data` at `path`, through any symlink, keeping the permissions of a file that is there."""
    with _as_output_error(path):
        target = Path(os.path.realpath(path))
        old = _existing_file(target)
        check_replaceable(path)
        _write(target, data, old)


def check_replaceable(path: Path) -> None:
    """Refuse a write-protected file. Its mode counts too, since the system lets root write any."""
    with _as_output_error(path):
        old = _existing_file(path)
        if old is not None and not (old.st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
            raise OSError("the file is write-protected")


def write_output(path: Path, data: Contents, *, force: bool = False, dry_run: bool = False) -> bool:
    """Write a command's output, making its folder. Return False if it already holds `data`.

    A file with other bytes is an error unless `force` is set. So is a symlink, which is then itself replaced,
    since the file that it points to may be any.
    """
    with _as_output_error(path):
        is_link = path.is_symlink()
        old = None if is_link else _existing_file(path)
        if is_link and not force:
            raise OutputError(f"{path} is a link; --force replaces the link with a file")
        if old is not None:
            if force:
                check_replaceable(path)
            elif holds(path, data):
                return False
            else:
                raise OutputError(f"{path} exists with other contents; --force replaces it")
        if not dry_run:
            path.parent.mkdir(parents=True, exist_ok=True)
            _write(path, data, old)
    return True


def holds(path: Path, data: Contents) -> bool:
    if not path.is_file() or path.stat().st_size != size_of(data):
        return False
    with open(path, "rb") as file:
        return all(part == file.read(len(part)) for part in read_parts(data))


def size_of(data: Contents) -> int:
    return data.path.stat().st_size if isinstance(data, Copy) else len(data)


def read_parts(data: Contents) -> Iterator[bytes]:
    """Yield the contents piece by piece."""
    if not isinstance(data, Copy):
        yield from (data[start : start + _PART_SIZE] for start in range(0, len(data), _PART_SIZE))
        return
    with open(data.path, "rb") as file:
        for patch in sorted(data.patches):
            while part := file.read(max(0, min(_PART_SIZE, patch.start - file.tell()))):
                yield part
            while part := file.read(max(0, min(_PART_SIZE, patch.stop - file.tell()))):
                end = file.tell() - patch.start
                yield patch.data[end - len(part) : end].ljust(len(part), b"\0")
        while part := file.read(_PART_SIZE):
            yield part


@contextmanager
def marker_file(folder: Path) -> Iterator[Path]:
    """Keep an empty file in `folder`, by which another machine can tell that it sees the same folder."""
    with _as_output_error(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with _temporary(folder, 0o666) as (path, _):
            yield path


def abandon_writes() -> None:
    """Remove this process's temporary files and let no other thread make more. For use just before exit."""
    _creating.acquire()
    for stop in before_abandoning.copy():
        stop()
    for temporary, file in list(_unfinished.items()):
        if file and sys.platform == "win32":  # which removes no open file
            with suppress(OSError, RuntimeError):
                file.close()
        with suppress(OSError):
            temporary.unlink()


def is_temporary(name: str) -> bool:
    return _TEMPORARY_NAME.fullmatch(name) is not None


def clear_leftovers(folder: Path) -> None:
    """Remove the temporary files that a killed process left in `folder`, but none that is being written."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if is_temporary(entry.name) and entry.is_file(follow_symlinks=False):
                with suppress(OSError):
                    with open(entry, "rb") as file:
                        _lock(file)
                    os.unlink(entry)


@contextmanager
def _as_output_error(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error


def _existing_file(path: Path) -> os.stat_result | None:
    if sys.platform == "win32" and os.path.abspath(path).startswith("\\\\.\\"):
        raise OSError("Windows keeps that name for a device")
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise OSError("it is a folder" if stat.S_ISDIR(status.st_mode) else "it is not a regular file")
    return status


def _write(target: Path, data: Contents, old: os.stat_result | None) -> None:
    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            _write_and_rename(target, data, old)
            return
        except FileNotFoundError:
            if not attempts_left:
                raise


def _write_and_rename(target: Path, data: Contents, old: os.stat_result | None) -> None:
    # The copy of a script can be run, and that of a secret is one too.
    mode = data.path.stat().st_mode & 0o777 | stat.S_IWUSR if isinstance(data, Copy) else 0o666
    # A replacement is private until it has the old file's permissions.
    with _temporary(target.parent, mode if old is None else 0o600) as (temporary, file):
        if old is not None:
            _copy_permissions(target, old, temporary)
        file.writelines(read_parts(data))
        if old is not None:
            # Only here could a power cut lose something, so only here is the disk waited for.
            file.flush()
            os.fsync(file.fileno())
        file.close()
        _rename(temporary, target)


def _rename(temporary: Path, target: Path) -> None:
    for seconds in _SECONDS_TO_WAIT:
        with suppress(PermissionError):
            return os.replace(temporary, target)
        time.sleep(seconds)
    try:
        return os.replace(temporary, target)
    except PermissionError as error:
        if sys.platform == "win32":
            raise OSError("another program has it open, or you may not replace it") from error
        raise


@contextmanager
def _temporary(folder: Path, mode: int) -> Iterator[tuple[Path, BinaryIO]]:
    path = folder / f".quantize-{os.urandom(8).hex()}.tmp"
    try:
        with _creating:
            _unfinished[path] = None
            file = open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
            _unfinished[path] = file
        with file:
            with suppress(OSError):  # some network file systems have no locks
                _lock(file)
            yield path, file
    finally:
        with suppress(OSError):
            path.unlink()
        _unfinished.pop(path, None)


def _lock(file: BinaryIO) -> None:
    """Mark a temporary file as in use until it is closed. Windows refuses to remove open files anyway."""
    if sys.platform != "win32":
        fcntl.flock(file, (fcntl.LOCK_EX if file.writable() else fcntl.LOCK_SH) | fcntl.LOCK_NB)


def _copy_permissions(source: Path, status: os.stat_result, copy: Path) -> None:
    from shutil import copystat

    if sys.platform != "win32":
        # Apart, because anyone may pick one of their groups but only root may give a file away.
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(copy, owner, group)
    with suppress(PermissionError):  # FAT has no modes
        copystat(source, copy)  # with access lists and extended attributes; writing then renews the time
