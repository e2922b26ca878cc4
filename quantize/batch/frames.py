"""The frames that `--animate` joins."""

from __future__ import annotations

import os
from collections.abc import Sequence

from quantize.batch.failure import Failure, attempt
from quantize.batch.globs import Globs
from quantize.batch.inputs import PIPE, Input, identity, images_in, is_marked, why_unreadable
from quantize.batch.naming import natural_order
from quantize.errors import ArgumentError, InputError
from quantize.read.decode import probe


def join_inputs(arguments: Sequence[str], exclude: Globs, output: str | None) -> Input:
    """Return one animation, named after the first argument: files as given, and folders in natural order."""
    name = os.path.normpath(arguments[0])
    name = os.path.abspath(name) if os.path.basename(name) in (os.curdir, os.pardir) else name
    outputs = _existing_outputs(output, name)
    frames: list[str] = []
    for argument in arguments:
        if argument == PIPE:
            raise ArgumentError("--animate joins files or standard input, not both")
        if exclude.covers(argument):
            continue
        if os.path.isdir(argument):
            frames += _frames_in(argument, exclude, outputs)
        else:
            frames.append(argument)
    # Only stills are joined, so an animation at the output is an earlier result, which `*` picked up.
    frames = [frame for frame in frames if not (identity(frame) in outputs and _is_animation(frame))]
    if not frames:
        raise InputError(f"no images in {', '.join(arguments)}")
    problem = next((f"{frame}: {problem}" for frame in frames if (problem := why_unreadable(frame))), None)
    return Input(name, os.path.basename(name), frames=tuple(frames), problem=problem)


def _existing_outputs(output: str | None, name: str) -> set[tuple[int, int]]:
    """Return the identities of the files that `-o` may stand for, given the animation's name."""
    paths = [output] if output else []
    if output and os.path.isdir(output):
        paths = [item.name for item in images_in(output) if _stem(item.name) == _stem(name)]
    return set(filter(None, map(identity, paths)))


def _frames_in(folder: str, exclude: Globs, outputs: set[tuple[int, int]]) -> list[str]:
    """Return a folder's images without our own results, unless it holds nothing else."""
    names = [item.name for item in images_in(folder) if not exclude.leaves_out(item.name, folder)]
    # Equal frames give a still. It is told from a frame, which no output may replace, by its suffix.
    suffixes = {os.path.splitext(name)[1] for name in names if identity(name) not in outputs}
    frames = [name for name in names if os.path.splitext(name)[1] in suffixes and not is_marked(name)]
    return sorted(frames or names, key=lambda name: natural_order(_stem(name)))


def _is_animation(path: str) -> bool:
    header = attempt(lambda: probe(path))
    return not isinstance(header, Failure) and header.frames > 1


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]
