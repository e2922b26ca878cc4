"""What a command line needs on Windows, whose shells and console leave more to the program."""

from __future__ import annotations

import io
import os
import re
import signal
import sys
from collections.abc import Callable, Iterable
from typing import TextIO

STANDARD_OUTPUT, OBEY_ESCAPES = -11, 4  # STD_OUTPUT_HANDLE and ENABLE_VIRTUAL_TERMINAL_PROCESSING
CTRL_C_EVENT = 0

_handlers: list[object] = []  # Windows holds no reference to them


def with_home(argument: str) -> str:
    """Expand `~` as a folder only, since a file's name may open with one too."""
    return os.path.expanduser(argument) if re.match(r"~($|[/\\])", argument) else argument


def with_matches(inputs: Iterable[str]) -> tuple[str, ...]:
    """Expand `*` and `?`, which no name can hold. Brackets stand for themselves, as in `photo[1].png`."""
    from glob import glob

    def matches(pattern: str) -> list[str]:
        return sorted(glob(pattern.replace("[", "[[]"), recursive=True)) if set("*?") & set(pattern) else []

    return tuple(name for pattern in inputs for name in matches(pattern) or [pattern])


def quoted(word: str) -> str:
    """Quote for PowerShell and cmd.exe alike. Only PowerShell reads a name with `$` or a backtick rightly."""
    if re.fullmatch(r"[\w./\\:][\w./\\:-]*", word):
        return word
    return '"' + re.sub('[$`"\u201c-\u201e]', r"`\g<0>", word) + '"'


def is_console(output: TextIO) -> bool:
    """Whether a stream goes to a console. `isatty` cannot tell, since it is true of NUL too."""
    try:
        os.get_terminal_size(output.fileno())
    except OSError:
        return False
    return True


if sys.platform == "win32":

    def set_up_console(stop: Callable[[int], None]) -> None:
        """Write UTF-8 to files and pipes, let the console show colours, and call `stop` on Ctrl-C."""
        from ctypes import WINFUNCTYPE, WinDLL, byref
        from ctypes.wintypes import BOOL, DWORD, HANDLE

        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper) and not os.environ.get("PYTHONIOENCODING"):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")

        kernel, mode = WinDLL("kernel32"), DWORD()
        kernel.GetStdHandle.restype = HANDLE
        output = HANDLE(kernel.GetStdHandle(STANDARD_OUTPUT))
        if kernel.GetConsoleMode(output, byref(mode)):
            kernel.SetConsoleMode(output, mode.value | OBEY_ESCAPES)

        def on_event(event: int) -> bool:
            stop(signal.SIGINT if event == CTRL_C_EVENT else signal.SIGTERM)
            return True

        # Python's own handler would wait for the main thread, which waits for an image.
        _handlers.append(WINFUNCTYPE(BOOL, DWORD)(on_event))
        kernel.SetConsoleCtrlHandler(_handlers[-1], True)
