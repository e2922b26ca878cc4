"""The options that mean the same in every command, and their way into `Options`."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar, get_args

import click

from quantize.cli.command import Option, expanded
from quantize.errors import ArgumentError
from quantize.options.values import (
    DEFAULT_LOSSY,
    MAX_COLORS,
    SEQUENCE_FPS,
    VIDEO_FPS,
    VIDEO_SIDE,
    Dither,
    Effort,
    Fit,
    MetadataPolicy,
    Metric,
    Options,
    Select,
    Space,
)

Function = TypeVar("Function", bound=Callable[..., Any])
Decorator = Callable[[Any], Any]

# Headings in the help, which lists them in the order of their first option.
OUTPUT = "Output"
BUILDS = "Sites and builds"
COLOURS = "Colours"
DEVICES = "Panels, games and crafts"
QUALITY = "Size and quality"
READING = "Input"
ANIMATION = "Animation"
RUNNING = "Running"


def option(*names: str, group: str, **settings: Any) -> Callable[[Function], Function]:
    return click.option(*names, cls=Option, group=group, **settings)


def colors_option(default: str) -> Callable[[Function], Function]:
    return option(
        "-k",
        "--colors",
        group=COLOURS,
        type=_count_or_auto,
        metavar="N|auto",
        help=f"Colours to use, 1 to {MAX_COLORS}; auto chooses by --select. Default: {default}.",
    )


def shared_options(*names: str) -> Callable[[Function], Function]:
    """Give a command its INPUT arguments, as `inputs`, and the named options in that order."""

    def decorate(function: Function) -> Function:
        for name in reversed(names):
            function = _SHARED[name](function)
        paths = click.Path(readable=False, allow_dash=True)  # a bad one fails alone, later
        return click.argument(
            "inputs", nargs=-1, required=True, type=paths, metavar="INPUT...", callback=expanded
        )(function)

    return decorate


def to_options(**values: Any) -> Options:
    """Return the Options for the values of a command's options. One that was not given keeps its default."""
    from quantize.keywords import make_options

    try:
        return make_options(**{name: value for name, value in values.items() if value not in (None, ())})
    except ArgumentError as error:
        raise ArgumentError(_with_option_names(str(error))) from error


def _with_option_names(message: str) -> str:
    """Spell the library's keywords in a message as the user typed them."""
    keyword = "|".join(field.name for field in fields(Options))
    named = rf"^(?:{keyword})(?= must )|\b(?:{keyword}) or (?:{keyword})(?=,|$)"
    return re.sub(named, lambda match: "--" + match[0].replace(" or ", " or --").replace("_", "-"), message)


def _count_or_auto(text: str | int) -> str | int:
    try:
        return text if text == "auto" else int(text)
    except ValueError:
        raise ValueError(f"{text!r} is neither a whole number nor auto") from None


def _choice(name: str, choices: object, group: str, text: str) -> Decorator:
    return option(name, group=group, type=click.Choice(get_args(choices), case_sensitive=False), help=text)


def _value(*names: str, kind: type, metavar: str, group: str, text: str) -> Decorator:
    return option(*names, group=group, type=kind, metavar=metavar, help=text)


_SHARED: dict[str, Decorator] = {
    "force": option("-f", "--force", group=OUTPUT, is_flag=True, help="Replace outputs that exist."),
    "metadata": _choice(
        "--metadata",
        MetadataPolicy,
        OUTPUT,
        "What is carried over. Default: resolution, author and copyright, but no location or camera data.",
    ),
    "select": _choice(
        "--select",
        Select,
        COLOURS,
        f"How the dominant colours are counted, as for -k auto. Default: {Options.select}.",
    ),
    "palette": option(
        "--palette",
        group=COLOURS,
        type=click.Path(readable=False),
        metavar="FILE|NAME|LIST",
        help="Use these colours: a palette file, an image, a built-in name, or '#hex,#hex'. "
        "With -k, the best of them.",
    ),
    "shared_palette": option(
        "--shared-palette", group=COLOURS, is_flag=True, help="Fit one palette to all inputs."
    ),
    "lock": option(
        "--lock",
        group=COLOURS,
        multiple=True,
        metavar="COLOR",
        help="A colour that must be in the palette. Repeat it for more.",
    ),
    "plain": option(
        "--plain",
        group=COLOURS,
        is_flag=True,
        help="Textbook k-means: RGB, every pixel counts the same, no dithering, no lossy step.",
    ),
    "space": _choice("--space", Space, COLOURS, "Where distances are measured. Default: oklab."),
    "metric": _choice("--metric", Metric, COLOURS, f"The distance to cluster by. Default: {Options.metric}."),
    "sample": _value(
        "--sample",
        kind=int,
        metavar="N",
        group=COLOURS,
        text="Most pixels to fit on; 0 is all. Default: set by the effort.",
    ),
    "seed": _value(
        "--seed", kind=int, metavar="N", group=COLOURS, text=f"Seeds the sampling. Default: {Options.seed}."
    ),
    "bits": _value(
        "--bits",
        kind=str,
        metavar="RGB",
        group=DEVICES,
        text="Use only colours with so many bits of red, green and blue, such as 565, 555, 444 or 332.",
    ),
    "bleed": option(
        "--bleed",
        group=DEVICES,
        is_flag=True,
        help="Give clear pixels the colours beside them, so that a scaled sprite has no dark halo.",
    ),
    "despeckle": _value(
        "--despeckle",
        kind=int,
        metavar="N",
        group=DEVICES,
        text="Leave no region of fewer than N pixels. Turns dithering off.",
    ),
    "effort": _choice("--effort", Effort, QUALITY, "Time against size and quality."),
    "lossy": _value(
        "--lossy",
        kind=float,
        metavar="0..100",
        group=QUALITY,
        text=f"How much error may be traded for bytes; 0 is off. Default: {DEFAULT_LOSSY}.",
    ),
    "quality": _value(
        "--quality",
        kind=float,
        metavar="SCORE",
        group=QUALITY,
        text="Write the smallest file that reaches this SSIMULACRA2 score (90 looks the same, 70 is good).",
    ),
    "max_size": _value(
        "--max-size",
        kind=str,
        metavar="SIZE",
        group=QUALITY,
        text="Write the best file within a size such as 50kB, 1.5MB or 64KiB.",
    ),
    "dither": _choice(
        "--dither",
        Dither,
        QUALITY,
        "Default: auto, which diffuses error where that helps. With none, --lossy defaults to 0.",
    ),
    "dither_strength": _value(
        "--dither-strength",
        kind=float,
        metavar="0..1",
        group=QUALITY,
        text="How strongly to dither. Default: to suit the palette.",
    ),
    "exclude": option(
        "--exclude",
        group=READING,
        multiple=True,
        metavar="GLOB",
        help="Leave out files and folders that match, such as '*.9.png' or 'img/raw'. Repeat it for more.",
    ),
    "background": _value(
        "--background", kind=str, metavar="COLOR", group=READING, text="Flatten transparency on this colour."
    ),
    "srgb": option(
        "--srgb",
        group=READING,
        is_flag=True,
        help="Convert a wider gamut to sRGB, and clip what lies outside.",
    ),
    "resize": _value(
        "--resize",
        kind=str,
        metavar="WxH|Wx|xH",
        group=READING,
        text=f"Shrink to fit this box. Default: no change, but {VIDEO_SIDE}x{VIDEO_SIDE} for a video.",
    ),
    "fit": _choice("--fit", Fit, READING, "With cover, fill the box exactly and crop. Default: contain."),
    "animate": option(
        "--animate", group=ANIMATION, is_flag=True, help="Join the inputs, or a folder's images, as frames."
    ),
    "fps": _value(
        "--fps",
        kind=float,
        metavar="N",
        group=ANIMATION,
        text=f"Frames a second. Default: up to {VIDEO_FPS} for a video, {SEQUENCE_FPS} for joined images.",
    ),
    "start": _value(
        "--start", kind=str, metavar="TIME", group=ANIMATION, text="Begin at a time such as 2.5 or 1:30."
    ),
    "duration": _value("--duration", kind=str, metavar="TIME", group=ANIMATION, text="Keep this much."),
    "loop": _value(
        "--loop",
        kind=int,
        metavar="N",
        group=ANIMATION,
        text="Times to play; 0 is for ever. Default: as the input does, or for ever.",
    ),
    "max_pixels": _value(
        "--max-pixels",
        kind=int,
        metavar="N",
        group=READING,
        text=f"Refuse an image or a frame of more pixels. Default: {Options.max_pixels}.",
    ),
    "jobs": _value("-j", "--jobs", kind=int, metavar="N", group=RUNNING, text="Cores to use. Default: all."),
    "as_json": option(
        "--json", "as_json", group=RUNNING, is_flag=True, help="Print one JSON object a line, for each input."
    ),
    "quiet": option("-q", "--quiet", group=RUNNING, is_flag=True, help="Print only errors."),
}
