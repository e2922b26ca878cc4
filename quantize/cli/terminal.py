"""What a command shows: lines or JSON for each input, messages, and a progress bar."""

from __future__ import annotations

import errno
import math
import re
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, NoReturn, TextIO, TypeVar

from quantize.cli import windows
from quantize.errors import ArgumentError, OutputError

if TYPE_CHECKING:
    from tqdm import tqdm

    from quantize.batch.inputs import Input, Search

Item = TypeVar("Item")

# Control characters, line separators, marks that reorder text, and the bytes of an undecodable name.
_NOT_TEXT = "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_DRAWING = threading.RLock()  # in place of tqdm's own lock, which would load multiprocessing


class ReaderGone(Exception):
    """The other end of our output was closed, as `head` does."""


class NothingToDo(Exception):
    """Ends a command that has succeeded already."""


def printable(text: object) -> str:
    """Return a name or message as one line that a terminal will show and not obey."""
    if str(text).isprintable():
        return str(text)
    return re.sub(_NOT_TEXT, lambda match: ascii(match[0])[1:-1].replace(r"\udc", r"\x"), str(text))


def complain(message: str) -> None:
    _write(sys.stderr, f"quantize: {printable(message)}\n")


def format_size(size: float) -> str:
    if size < 1000:
        return f"{size:.0f} B"
    for unit in ("kB", "MB", "GB"):  # noqa: B007
        size /= 1000
        if round(size, 1) < 1000:
            break
    return f"{size:.1f} {unit}"


def refuse_binary_on_terminal() -> None:
    if sys.stdout.isatty() and (sys.platform != "win32" or windows.is_console(sys.stdout)):
        raise ArgumentError("the output is binary and would go to the terminal; redirect it or use -o FILE")


def refuse_terminal_as_input() -> None:
    if sys.stdin.isatty():
        raise ArgumentError("- reads an image from standard input, but that is the terminal")


def read_from_stdin(size: int) -> bytes:
    return sys.stdin.buffer.read(size)


def write_to_stdout(data: bytes) -> None:
    with _writing():
        while data:  # an unbuffered stream may take only a part
            data = data[sys.stdout.buffer.write(data) :]
        sys.stdout.buffer.flush()


class Console:
    """Tells the user how a command is going. With `piped`, standard output is left to the command's data."""

    def __init__(self, *, as_json: bool, quiet: bool, piped: bool = False) -> None:
        self._as_json = as_json
        self._quiet = quiet
        self._stream = sys.stderr if piped else sys.stdout
        self._bar: tqdm[NoReturn] | None = None
        self.status = 0  # the exit status so far

    def find_inputs(self, arguments: Sequence[str], search: Search) -> list[Input]:
        """Return the files that the INPUT arguments stand for."""
        from quantize.batch.inputs import PIPE, find_inputs

        if PIPE in arguments:
            refuse_terminal_as_input()
        found = find_inputs(arguments, search, read_stdin=read_from_stdin, warn=self.warn)
        self._warn_of_unmatched(search)
        if not found:  # no failure: a hook may be handed just the files that it is to leave alone
            self.warn("--exclude leaves nothing to do")
            raise NothingToDo
        return found

    def join_inputs(self, arguments: Sequence[str], search: Search, output: str | None) -> list[Input]:
        """Return the one animation whose frames the INPUT arguments stand for."""
        from quantize.batch.frames import join_inputs

        joined = join_inputs(arguments, search.exclude, output)
        self._warn_of_unmatched(search)
        return [joined]

    def _warn_of_unmatched(self, search: Search) -> None:
        for pattern in search.exclude.unmatched_paths:
            self.warn(f"--exclude {pattern} matches nothing")

    def result(self, record: Mapping[str, Any], text: str | None) -> None:
        """Show what became of an input: `record` as JSON, or `text`, whose names must be `printable`."""
        if self._as_json:
            self._record(record)
        elif text is not None:
            self.say(text)

    def failure(self, name: str, reason: str, **more: Any) -> None:
        self.status = 1
        with self._above_bar():
            complain(f"{name}: {reason}")
        if self._as_json:
            self._record({"input": name, **more, "status": "failed", "reason": reason})

    def say(self, text: str) -> None:
        """Show text that is meant for people only. Names in it must be `printable`."""
        if not (self._quiet or self._as_json):
            with self._above_bar():
                _write(self._stream, text + "\n")

    def warn(self, message: str) -> None:
        if not self._quiet:
            with self._above_bar():
                complain(message)

    @contextmanager
    def progress(self, total: int, unit: str = "file", label: str | None = None) -> Iterator[None]:
        """Draw a bar, on a terminal only, which `advance` moves."""
        if self._quiet or total < 2 or not sys.stderr.isatty():
            yield
            return
        from tqdm import tqdm

        tqdm.set_lock(_DRAWING)
        tqdm.monitor_interval = 0  # no thread of its own, which would keep workers from being forked
        with tqdm(
            total=total, unit=unit, desc=label, leave=False, dynamic_ncols=True, miniters=1
        ) as self._bar:
            try:
                yield
            finally:
                self._bar = None

    def show_frames(self, reached: int, total: int) -> None:
        """Draw a bar for each pass over an animation, until `end_frames`. Any thread may call this."""
        if self._quiet or not sys.stderr.isatty():
            return
        from tqdm import tqdm

        with _DRAWING:
            if self._bar is None:
                tqdm.set_lock(_DRAWING)
                self._bar = tqdm(total=total, unit="frame", leave=False, dynamic_ncols=True)
            if reached <= self._bar.n:
                self._bar.reset(total)
            self._bar.update(reached - self._bar.n)

    def end_frames(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def advance(self) -> None:
        """Move the bar. Any thread may call this."""
        if (bar := self._bar) is not None:
            with _DRAWING:
                bar.update()

    def track(self, items: Iterable[Item], total: int) -> Iterator[Item]:
        """Yield `items` under a bar that counts them as files."""
        with self.progress(total):
            for item in items:
                self.advance()
                yield item

    def _record(self, record: Mapping[str, Any]) -> None:
        import json

        with self._above_bar():
            _write(self._stream, json.dumps(_finite(record)) + "\n")

    def _above_bar(self) -> Any:
        return nullcontext() if self._bar is None else self._bar.external_write_mode()


def _finite(value: Any) -> Any:
    """Replace NaN and infinity, which JSON does not have, by None."""
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _write(stream: TextIO, text: str) -> None:
    with _writing():
        print(text, end="", file=stream, flush=True)


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL):
            raise ReaderGone from None
        raise OutputError(f"cannot write to standard output: {error.strerror}") from error
