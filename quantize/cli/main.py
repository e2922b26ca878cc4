"""The `quantize` program: its commands, and how every way of ending becomes an exit status."""

from __future__ import annotations

import gc
import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from types import FrameType

import click

from quantize import __version__
from quantize.batch.failure import describe
from quantize.cli import windows
from quantize.cli.command import Command
from quantize.cli.terminal import NothingToDo, ReaderGone, complain
from quantize.errors import ArgumentError
from quantize.support.storage import abandon_writes
from quantize.support.tuning import tune_process

# Each is the function of that name in the module of that name, and returns its exit status.
COMMANDS = ["convert", "palette", "report"]

FAILED = 1
WRONG_USAGE = 2
SIGNALLED = 128  # plus the signal's number, as shells report it
READER_GONE = 141  # what SIGPIPE would give


class Program(Command, click.Group):
    """Loads only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            if ctx.resilient_parsing:
                return None
            if os.path.exists(cmd_name):
                raise click.UsageError(f"put a command before the file: {', '.join(COMMANDS)}")
            raise click.UsageError(f"no command is called {cmd_name!r}; there are {', '.join(COMMANDS)}")
        command: click.Command = getattr(import_module(f"quantize.cli.{cmd_name}"), cmd_name)
        return command


@click.group(
    "quantize",
    cls=Program,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    examples=[
        ("quantize convert photos/ -o small/", "Make small images of at most 256 colours"),
        ("quantize palette photo.jpg", "Show an image's main colours"),
        ("quantize report photo.jpg", "See how many colours it needs"),
        ("quantize convert --help", "List a command's options"),
    ],
    groups={"Options": "--version --help"},
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def program() -> None:
    """Reduce images to small palettes with k-means."""


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status."""
    try:
        return int(program.main(arguments, "quantize", standalone_mode=False, windows_expand_args=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return WRONG_USAGE
    except click.UsageError as error:
        complain(error.format_message())
        return WRONG_USAGE
    except NothingToDo:
        return 0
    except ReaderGone:
        return READER_GONE
    except Exception as error:
        complain(describe(error))
        return WRONG_USAGE if isinstance(error, ArgumentError) else FAILED


def main(run: Callable[[], int] = run) -> None:
    """Set the process up, run its command line, and exit."""
    tune_process()
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    _set_up_streams()
    if sys.platform == "win32":
        windows.set_up_console(_stop)
        sys.argv[1:] = map(windows.with_home, sys.argv[1:])
    status = run()
    if status == READER_GONE:
        _leave(status)
    try:
        sys.stdout.flush()
    except OSError:  # already reported, and the interpreter would try again
        _leave(status)
    gc.freeze()  # spares the interpreter a last search for garbage
    sys.exit(status)


def _set_up_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        # A closed one is filled, or an output file would get its number and a C library's warnings.
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _stop(number: int, frame: FrameType | None = None) -> None:
    with suppress(OSError):
        # Not through sys.stderr, which the signal may have caught in the middle of a write.
        os.write(2, b"\n" * os.isatty(2) + b"quantize: interrupted\n")
    _leave(SIGNALLED + number)


def _leave(status: int) -> None:
    """Exit without waiting for the threads, which cannot be stopped in the middle of an image."""
    abandon_writes()
    os._exit(status)
