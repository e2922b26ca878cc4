"""Running `quantize` as a user would, and small files to run it on."""

import json
import os
import re
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from systems import WINDOWS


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


def photo(path, seed=0, size=(64, 48), format=None, **settings):
    """Save a noisy gradient, which has thousands of colours and gets smaller with 256."""
    width, height = size
    rng = np.random.default_rng(seed)
    across, down = np.meshgrid(np.linspace(0, 1, width), np.linspace(0, 1, height))
    corners = rng.uniform(60, 80, (2, 3))
    pixels = across[..., None] * corners[0] + down[..., None] * corners[1]
    pixels += rng.uniform(0, 30, (height, width, 1))
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.astype(np.uint8)).save(path, format, **settings)
    return path


def contents(folder="."):
    """Every file below `folder`, hidden ones too, by its relative path."""
    files = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files if path.is_file()}
