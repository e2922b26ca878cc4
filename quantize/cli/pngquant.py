"""`quantize-pngquant`: pngquant's command line, for the tools that call it."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from itertools import takewhile

import click

from quantize import __version__
from quantize.batch.failure import describe
from quantize.cli import main as process
from quantize.cli.command import Command, expanded
from quantize.cli.terminal import ReaderGone, complain
from quantize.errors import ArgumentError
from quantize.options.table import Options
from quantize.options.values import MAX_COLORS, Effort

NAME = "quantize-pngquant"
STANDS_IN_FOR = "3.0.3"  # callers read the first word of the version, and refuse an old one
WRONG_USAGE, BAD_VALUE = 1, 4
SLOWEST, USUAL_SPEED, FASTEST = 1, 4, 11
EFFORTS: dict[int, Effort] = {SLOWEST: "best", FASTEST - 1: "fast", FASTEST: "fast"}


def parse_quality(text: str) -> tuple[int, int]:
    """Return the least and the most in `MIN-MAX`, `MIN-`, `-MAX`, or `MAX`, which allows a tenth less."""
    match = re.fullmatch(r"([0-9]{1,3})?(-)?([0-9]{1,3})?", text)
    if match is None or not (match[1] or match[3]):
        raise ValueError(f"{text!r} is not a range such as 65-80")
    least, most = (int(match[1] or 0), int(match[3] or 100)) if match[2] else (int(text) * 9 // 10, int(text))
    if not least <= most <= 100:
        raise ValueError(f"{text!r} is not a rising range from 0 to 100")
    return least, most


@click.command(
    NAME,
    cls=Command,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    no_args_is_help=True,
    examples=[
        (f"{NAME} --quality 65-80 *.png", "Write NAME-fs8.png beside each"),
        (f"{NAME} 64 - < in.png > out.png", "Work in a pipe, with 64 colours"),
    ],
    groups={
        "Size and quality": "--quality --colors --speed --nofs --floyd --posterize",
        "Output": "--output --ext --force --skip-if-larger --strip --transbug",
        "Running": "--verbose --version --help",
    },
)
@click.argument("files", nargs=-1, metavar="[COLORS] [--] FILE...|-", callback=expanded)
@click.option("-o", "--output", metavar="FILE", help="Write to this file, or - for standard output.")
@click.option(
    "--ext",
    metavar="END",
    help="Replace .png with END in the output's name. Default: -fs8.png, or -or8.png without a dither.",
)
@click.option("-f", "--force/--no-force", help="Replace outputs that exist.")
@click.option("--skip-if-larger", is_flag=True, help="Write only what is smaller than its input.")
@click.option("--strip", is_flag=True, help="Remove all metadata.")
@click.option("--transbug", is_flag=True, help="Make the clear entry the last of the table.")
@click.option("--iebug", is_flag=True, hidden=True, expose_value=False)  # it does nothing in pngquant either
@click.option("--colors", type=int, metavar="N", help="Use at most N colours. It is the same as COLORS.")
@click.option(
    "-Q",
    "--quality",
    type=parse_quality,
    metavar="MIN-MAX",
    help="Aim at MAX, and write nothing under MIN, on pngquant's scale of 0 to 100.",
)
@click.option(
    "-s",
    "--speed",
    type=click.IntRange(SLOWEST, FASTEST),
    default=USUAL_SPEED,
    metavar="N",
    help="1 is the best effort; 10 is fast, and 11 also does not dither.",
)
@click.option("--nofs", "--ordered", is_flag=True, help="Do not dither.")
@click.option(
    "--floyd",
    type=click.FloatRange(0, 1),
    default=1,
    metavar="[=X]",
    help="How strongly to dither.",
)
@click.option(
    "--posterize",
    type=click.IntRange(0, 4),
    default=0,
    metavar="BITS",
    help="Drop this many low bits of red, green and blue.",
)
@click.option("-v/-q", "--verbose/--quiet", help="Print a line for each file, or only errors.")
@click.version_option(__version__, "-V", "--version", message=f"{STANDS_IN_FOR} (quantize %(version)s)")
def pngquant(
    files: tuple[str, ...],
    output: str | None,
    ext: str | None,
    force: bool,
    skip_if_larger: bool,
    strip: bool,
    transbug: bool,
    colors: int | None,
    quality: tuple[int, int] | None,
    speed: int,
    nofs: bool,
    floyd: float,
    posterize: int,
    verbose: bool,
) -> int:
    """Write PNG files as indexed PNG, with pngquant's options, file names and exit statuses."""
    # Imported here, so that the help and the version need no NumPy.
    from quantize.batch.inputs import PIPE
    from quantize.cli.pngquant_run import PngquantRun

    if colors is None and files and re.fullmatch("[0-9]{1,9}", files[0]):
        colors, files = int(files[0]), files[1:] or (PIPE,)
    colors = colors or MAX_COLORS
    if not files:
        raise click.UsageError("name the files, or - for standard input")
    if not 2 <= colors <= MAX_COLORS:
        raise ArgumentError(f"the number of colours must be from 2 to {MAX_COLORS}, not {colors}")
    if output is not None and ext is not None:
        raise ArgumentError("give --output or --ext, not both")
    if len(files) > 1 and (output is not None or PIPE in files):
        raise ArgumentError(f"{'-' if output is None else '--output'} takes one input, not {len(files)}")
    dithers = not (nofs or floyd == 0 or speed == FASTEST)
    options = Options(
        colors=None if colors == MAX_COLORS else colors,
        dither=None if dithers else "none",
        dither_strength=floyd if dithers and floyd != 1 else None,
        effort=EFFORTS.get(speed, "default"),
        bits=(8 - posterize,) * 3 if posterize else None,
        metadata="none" if strip else "default",
    )
    ending = ext if ext is not None else "-fs8.png" if dithers else "-or8.png"
    job = PngquantRun(options, quality or (0, 100), output, ending, force, skip_if_larger, verbose, transbug)
    return job.each(files)


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    # --floyd takes a value only after =, and click would take the next word.
    before_files = list(takewhile("--".__ne__, words))
    words[: len(before_files)] = ["--floyd=1" if word == "--floyd" else word for word in before_files]
    try:
        return int(pngquant.main(words, NAME, standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return WRONG_USAGE
    except click.UsageError as error:
        complain(error.format_message())
        return BAD_VALUE if isinstance(error, click.BadParameter) else WRONG_USAGE
    except ReaderGone:
        return process.READER_GONE
    except Exception as error:
        complain(describe(error))
        return BAD_VALUE if isinstance(error, ArgumentError) else process.FAILED


def main() -> None:
    process.main(run)
