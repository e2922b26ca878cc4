"""Running `quantize` as a user would."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass

from systems import WINDOWS, open_terminal

# On Windows, Ctrl-C goes to every process of a console.
OWN_CONSOLE = {"creationflags": subprocess.CREATE_NO_WINDOW} if WINDOWS else {}


@dataclass
class Run:
    status: int
    stdout: bytes
    stderr: bytes

    @property
    def lines(self):
        return _with_slashes(self.stdout.decode()).splitlines()

    @property
    def errors(self):
        return _with_slashes(self.stderr.decode()).splitlines()

    @property
    def rows(self):
        lines = self.stdout.decode().splitlines()
        return [json.loads(line, parse_constant=_refuse, object_hook=_with_slashes) for line in lines]

    @property
    def statuses(self):
        return {row["input"]: row["status"] for row in self.rows}

    @property
    def outputs(self):
        return {row["input"]: row["output"] for row in self.rows}


def _with_slashes(value):
    """Spell the paths of Windows as the tests do, but leave the escapes of unprintable characters."""
    if not WINDOWS:
        return value
    if isinstance(value, dict):
        return {key: item if key == "command" else _with_slashes(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_with_slashes, value))
    return re.sub(r"\\(?!u[0-9a-f]{4})", "/", value) if isinstance(value, str) else value


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def start(*arguments, first="", under=(), **settings):
    """Start a real process. `first` is Python to run before the command, `under` a program around it."""
    # A test runner in the background passes on an ignored SIGINT.
    code = (
        f"import os, signal, sys\nsignal.signal({signal.SIGINT.value}, signal.default_int_handler)\n{first}\n"
    )
    code += "import runpy; runpy.run_module('quantize', run_name='__main__')"
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*under, sys.executable, "-c", code, *map(str, arguments)], **streams | settings)


def finish(process, stdin=None):
    with process:
        try:
            stdout, stderr = process.communicate(stdin, timeout=120)
        finally:
            process.kill()
    return Run(process.returncode, stdout, stderr)


def on_terminal(*arguments, streams, **settings):
    """Run with the named streams on a terminal, and return the run and what the terminal showed."""
    ours, theirs = open_terminal()
    process = start(*arguments, **dict.fromkeys(streams, theirs), **settings)
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # Linux reports the end of a terminal as an error
        while part := os.read(ours, 4096):
            shown += part
    os.close(ours)
    return finish(process), shown.decode()
