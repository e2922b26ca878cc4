"""From the INPUT arguments of a command to the images they stand for."""

from __future__ import annotations

import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from quantize.batch.globs import Globs
from quantize.errors import ArgumentError, InputError, OutputError
from quantize.read.decode import IMAGE_SUFFIXES
from quantize.support.scratch import Scratch
from quantize.support.storage import is_temporary

PIPE = "-"
OUTPUT_MARK = "-quantized"  # ends the stem of an output that is written beside its input
NOT_MIRRORED = frozenset({".git", ".hg", ".svn", ".DS_Store"})  # a published copy would give secrets away


@dataclass(frozen=True, eq=False, slots=True)
class Input:
    """One image to work on. Paths are kept as text, which is a fraction of a Path's size."""

    name: str  # as the user would type it
    relative: str  # its path below the folder that was named; for a named file, the file's name
    in_folder: bool = False  # found by searching, not named
    leads_out: bool = False  # a link to a file outside the folder that was searched, and not itself named
    data: Scratch | None = field(default=None, repr=False)  # what a pipe held, since it reads only once
    frames: tuple[str, ...] = field(default=(), repr=False)  # the files that are joined to make it
    problem: str | None = None  # why it is already known to be unreadable

    @property
    def source(self) -> str | Scratch | tuple[str, ...]:
        """What to hand to the decoder."""
        return self.frames or (self.name if self.data is None else self.data)


@dataclass(frozen=True)
class Search:
    """What the INPUT arguments take in."""

    exclude: Globs = field(default_factory=Globs)
    output_folders: tuple[Path, ...] = ()  # which are not searched
    takes_every_file: bool = False  # as a mirror does; else only images, and not our earlier outputs


def find_inputs(
    arguments: Sequence[str],
    search: Search,
    *,
    read_stdin: Callable[[int], bytes],
    warn: Callable[[str], None],
) -> list[Input]:
    """Return the inputs in argument order, folders in name order, each name once.

    There are none only if `search.exclude` left them all out.
    """
    found: dict[str, Input] = {}
    excluded: list[str] = []
    for argument in dict.fromkeys(arguments):
        if argument == PIPE:
            found[PIPE] = piped_input(read_stdin)
        elif search.exclude.covers(argument):
            excluded.append(argument)
        elif os.path.isdir(argument):
            real = os.path.realpath(argument)
            # So that site/* gives the same mirror as site.
            keeps_name = search.takes_every_file and len(arguments) > 1
            own_name = os.path.basename(os.path.abspath(argument)) if keeps_name else ""
            for item in _search(argument, search, warn, excluded.append):
                placed = replace(item, relative=os.path.join(own_name, item.relative))
                _add(found, os.path.join(real, item.relative), placed)
        else:
            folder, name = os.path.split(argument)
            _add(found, os.path.join(os.path.realpath(folder), name), named_file(argument))
    if not (found or excluded):
        raise InputError(f"no {'files' if search.takes_every_file else 'images'} in {', '.join(arguments)}")
    return list(found.values())


def piped_input(read_stdin: Callable[[int], bytes]) -> Input:
    return Input(PIPE, "stdin", data=Scratch.of(read_stdin))


def join_inputs(arguments: Sequence[str], exclude: Globs) -> Input:
    """Return one animation, named after the first argument: files as given, and folders in natural order."""
    frames: list[str] = []
    for argument in arguments:
        if argument == PIPE:
            raise ArgumentError("--animate joins files or standard input, not both")
        if exclude.covers(argument):
            continue
        if os.path.isdir(argument):
            names = [item.name for item in images_in(argument) if not exclude.matches(item.name)]
            # Our own results are no frames, unless the folder holds nothing else.
            frames += sorted([name for name in names if not is_marked(name)] or names, key=_natural_order)
        else:
            frames.append(argument)
    if not frames:
        raise InputError(f"no images in {', '.join(arguments)}")
    name = os.path.normpath(arguments[0])
    name = os.path.abspath(name) if os.path.basename(name) in (os.curdir, os.pardir) else name
    problem = next((f"{frame}: {problem}" for frame in frames if (problem := _problem(frame))), None)
    return Input(name, os.path.basename(name), frames=tuple(frames), problem=problem)


def is_marked(name: str) -> bool:
    return os.path.splitext(name)[0].endswith(OUTPUT_MARK)


def _natural_order(path: str) -> list[str | int]:
    """2 comes before 10."""
    parts = re.split(r"([0-9]+)", os.path.splitext(os.path.basename(path))[0].casefold())
    return [int(part) if number % 2 else part for number, part in enumerate(parts)]


def identity(path: str | Path) -> tuple[int, int] | None:
    """Return what all names of one file have in common, or None if there is no such file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    # Some drives on Windows number no files.
    return status.st_dev, status.st_ino or hash(os.path.normcase(os.path.realpath(path)))


class Originals:
    """The files that a run reads, which no output may replace, whatever it is called."""

    def __init__(self, inputs: Iterable[Input], *others: str) -> None:
        files = (item.frames or (item.name,) for item in inputs if item.data is None)
        self._names = [*chain.from_iterable(files), *others]

    @cached_property
    def _identities(self) -> set[tuple[int, int] | None]:
        return set(map(identity, self._names))

    def __contains__(self, path: str | Path) -> bool:
        return (found := identity(path)) is not None and found in self._identities

    def protect(self, output: Path) -> None:
        if output in self:
            raise OutputError(f"{output} is an input, so it is not replaced; choose another output with -o")


def images_in(folder: str) -> list[Input]:
    """Return the images directly in a folder, as if each had been named; none if it cannot be listed."""
    try:
        names = sorted(filter(has_image_name, os.listdir(folder or os.curdir)))
    except OSError:
        return []
    paths = {name: os.path.join(folder, name) for name in names}
    return [Input(path, name, problem=_problem(path)) for name, path in paths.items()]


def _add(found: dict[str, Input], place: str, item: Input) -> None:
    place = os.path.normcase(place)
    if found.setdefault(place, item).leads_out and not item.leads_out:
        found[place] = replace(found[place], leads_out=False)


def named_file(path: str) -> Input:
    name = os.path.basename(path)
    with suppress(OSError):
        if Path(path).is_fifo():
            with open(path, "rb") as pipe:
                return Input(path, name, data=Scratch.of(pipe.read))
    return Input(path, name, problem=_problem(path))


def _problem(path: str) -> str | None:
    try:
        return None if stat.S_ISREG(os.stat(path).st_mode) else "not a regular file"
    except OSError as error:
        if sys.platform == "win32" and set("*?") & set(path):
            return "no file matches"
        return error.strerror


def _search(
    root: str, search: Search, warn: Callable[[str], None], excluded: Callable[[str], None]
) -> Iterator[Input]:
    outputs = set(filter(None, map(identity, search.output_folders)))
    real_root = Path(os.path.realpath(root))
    folders = [("", [identity(root)])]  # each with the folders that lead to it
    while folders:
        below, trail = folders.pop()
        folder = os.path.join(root, below) if below else root
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield Input(folder, below, in_folder=True, problem=error.strerror)
            continue
        files, subfolders = [], []
        for entry in entries:
            is_link = entry.is_symlink() or _is_junction(entry)
            is_folder = os.path.isdir(entry) if is_link else entry.is_dir()
            if not _is_wanted(entry.name, is_folder, search):
                continue
            if not is_folder:
                files.append(entry)
            elif search.exclude.matches(entry.path):
                excluded(entry.path)
            elif is_link and _leads_out(entry, real_root):
                # Such a link may lead anywhere, and --in-place must not wander off.
                warn(f"{entry.path}: a link to a folder is followed only when you name it")
            elif search.takes_every_file or not is_link:
                place = identity(entry.path)
                if place is None or place not in (*outputs, *trail):
                    subfolders.append((os.path.join(below, entry.name), [*trail, place]))
        for entry in files if search.takes_every_file else _without_earlier_outputs(files):
            if search.exclude.matches(entry.path):
                excluded(entry.path)
                continue
            leads_out = entry.is_symlink() and _leads_out(entry, real_root)
            relative, problem = os.path.join(below, entry.name), _problem(entry.path)
            yield Input(entry.path, relative, in_folder=True, leads_out=leads_out, problem=problem)
        folders += reversed(subfolders)


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Whether this is Windows' other kind of link to a folder, which passes for a folder itself."""
    if sys.platform == "win32":
        return entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    return False


def _leads_out(link: os.DirEntry[str], real_root: Path) -> bool:
    return not Path(os.path.realpath(link)).is_relative_to(real_root)


def _is_wanted(name: str, is_folder: bool, search: Search) -> bool:
    if search.takes_every_file:
        return not (name in NOT_MIRRORED or name.startswith("._") or is_temporary(name))
    return is_folder or has_image_name(name)


def has_image_name(name: str) -> bool:
    # macOS keeps a file's attributes in `._NAME` on foreign disks and in archives.
    return os.path.splitext(name)[1].lower() in IMAGE_SUFFIXES and not name.startswith("._")


def _without_earlier_outputs(images: list[os.DirEntry[str]]) -> list[os.DirEntry[str]]:
    stems = [os.path.splitext(entry.name)[0] for entry in images]
    outputs = {name + OUTPUT_MARK for name in (*stems, *(entry.name for entry in images))}
    return [entry for entry, stem in zip(images, stems, strict=True) if stem not in outputs]
