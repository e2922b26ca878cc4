"""What tests need that some systems lack. Each skips the test where the thing does not exist."""

import os
import sys

import pytest

WINDOWS = sys.platform == "win32"
TELLS_CASE = sys.platform not in ("win32", "darwin")

windows_only = pytest.mark.skipif(not WINDOWS, reason="only Windows behaves so")


def not_on_windows(lack):
    return pytest.mark.skipif(WINDOWS, reason=f"Windows has no {lack}")


def posix_name(*values):
    """A test's parameters, with a file name that Windows does not allow."""
    return pytest.param(*values, marks=not_on_windows("such file names"))


def two_cases(*values):
    """A test's parameters, with two files whose names differ only in case."""
    return pytest.param(*values, marks=pytest.mark.skipif(not TELLS_CASE, reason="those are one file here"))


def no_such_file():
    """The system's own words for it."""
    with pytest.raises(FileNotFoundError) as raised:
        os.stat("no such file")
    return raised.value.strerror


def symlink(target, name):
    """Windows makes them only for administrators and in developer mode, and Wine only pretends to."""
    try:
        os.symlink(os.path.normpath(target), name)
    except OSError:
        if not WINDOWS:
            raise
    if WINDOWS and not os.path.islink(name):
        pytest.skip("symbolic links cannot be made here")


def open_terminal():
    """Return our end and the program's end of a pseudo-terminal."""
    termios = pytest.importorskip("termios", reason="Windows has no pseudo-terminals of this kind")
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    return ours, theirs
