"""From the INPUT arguments of a command to the images they stand for."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from quantize.batch.globs import Globs
from quantize.batch.hidden import is_bookkeeping, is_hidden
from quantize.errors import InputError, OutputError
from quantize.read.decode import IMAGE_SUFFIXES, TiffPage
from quantize.support.caching import cached_property
from quantize.support.scratch import Scratch

PIPE = "-"
OUTPUT_MARK = "-quantized"  # ends the stem of an output that is written beside its input
PAGES_MARK = ".quantize-pages"  # in a folder of our own pages and pictures, which holds no input
MOST_NAMED = 3  # in the line on what a mirror leaves out

Omission = Literal["excluded", "hidden", "outside", "pages"]  # why a search leaves something out


@dataclass(frozen=True, eq=False, slots=True)
class Input:
    """One image to work on. Paths are kept as text, which is a fraction of a Path's size."""

    name: str  # as the user would type it
    relative: str  # its path below the folder that was named; for a named file, the file's name
    in_folder: bool = False  # found by searching, not named
    leads_out: bool = False  # a link to a file outside the folder that was searched, and not itself named
    data: Scratch | None = field(default=None, repr=False)  # what a pipe held, since it reads only once
    frames: tuple[str, ...] = field(default=(), repr=False)  # the files that are joined to make it
    page: tuple[int, str] | None = None  # of a TIFF with several: its directory, and its title
    problem: str | None = None  # why it is already known to be unreadable

    @property
    def file(self) -> str | Scratch:
        return self.name if self.data is None else self.data

    @property
    def source(self) -> str | Scratch | tuple[str, ...] | TiffPage:
        """What to hand to the decoder."""
        return TiffPage(self.file, *self.page) if self.page else self.frames or self.file


class Search(NamedTuple):
    """What the INPUT arguments take in."""

    exclude: Globs
    output_folders: tuple[Path, ...] = ()  # which are not searched
    takes_every_file: bool = False  # as a mirror does; else only images, and not our earlier outputs
    takes_hidden: bool = False  # in a mirror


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
    omitted: dict[Omission, list[str]] = {"excluded": [], "hidden": [], "outside": [], "pages": []}
    trees = {Path(_place(argument)) for argument in arguments}
    for argument in dict.fromkeys(arguments):
        if argument == PIPE:
            found[PIPE] = piped_input(read_stdin)
        elif search.exclude.covers(argument):
            omitted["excluded"].append(argument)
        elif _is_among_pages(argument):
            omitted["pages"].append(argument)
        elif os.path.isdir(argument):
            real = os.path.realpath(argument)
            # So that site/* gives the same mirror as site.
            keeps_name = search.takes_every_file and len(arguments) > 1
            own_name = os.path.basename(os.path.abspath(argument)) if keeps_name else ""
            for item in _search(argument, search, trees, omitted):
                placed = replace(item, relative=os.path.join(own_name, item.relative))
                _add(found, os.path.join(real, item.relative), placed)
        else:
            _add(found, _place(argument), named_file(argument))
    if omitted["hidden"] or omitted["outside"] or omitted["pages"]:
        warn(_describe_omissions(omitted))
    if not (found or omitted["excluded"]):
        places = ", ".join(arguments)
        if search.takes_every_file:
            raise InputError(f"no files in {places}")
        raise InputError(f"no images in {places}; a video is read only if you name it")
    return list(found.values())


def _place(argument: str) -> str:
    """Return the real path of a folder, or of a file's own name, which may be a link."""
    if os.path.isdir(argument):
        return os.path.realpath(argument)
    folder, name = os.path.split(argument)
    return os.path.join(os.path.realpath(folder), name)


def _is_among_pages(path: str) -> bool:
    """Whether this is a folder of our own pages and pictures, or a file in one."""
    return os.path.isfile(os.path.join(path if os.path.isdir(path) else os.path.dirname(path), PAGES_MARK))


def _describe_omissions(omitted: dict[Omission, list[str]]) -> str:
    parts = []
    for names, reason in (
        (omitted["hidden"], "hidden; --hidden takes such files"),
        (omitted["outside"], "a link that leads outside is followed only when you name it"),
        (omitted["pages"], "part of a review or a report"),
    ):
        more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
        parts += [f"{', '.join(names[:MOST_NAMED])}{more} ({reason})"] if names else []
    return f"left out {' and '.join(parts)}"


def piped_input(read_stdin: Callable[[int], bytes]) -> Input:
    return Input(PIPE, "stdin", data=Scratch.of(read_stdin))


def is_marked(name: str) -> bool:
    return os.path.splitext(name)[0].endswith(OUTPUT_MARK)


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
    return [Input(path, name, problem=why_unreadable(path)) for name, path in paths.items()]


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
    return Input(path, name, problem=why_unreadable(path))


def why_unreadable(path: str) -> str | None:
    try:
        return None if stat.S_ISREG(os.stat(path).st_mode) else "not a regular file"
    except OSError as error:
        if sys.platform == "win32" and set("*?") & set(path):
            return "no file matches"
        return error.strerror


def _search(
    root: str, search: Search, trees: set[Path], omitted: dict[Omission, list[str]]
) -> Iterator[Input]:
    """Yield the inputs below `root`, and add the others to `omitted`. `trees` are all that was named."""
    outputs = set(filter(None, map(identity, search.output_folders)))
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
        subfolders = []
        earlier = set() if search.takes_every_file else _earlier_outputs(entries)
        for entry in entries:
            is_link = entry.is_symlink() or _is_junction(entry)
            is_folder = os.path.isdir(entry) if is_link else entry.is_dir()
            is_excluded = search.exclude.leaves_out(entry.path, root)
            if not _is_wanted(entry.name, is_folder, search) or (entry.name in earlier and not is_folder):
                continue
            relative = os.path.join(below, entry.name)
            target = _target_within(entry.path, trees) if is_link else ()
            if is_excluded:
                omitted["excluded"].append(entry.path)
            elif target is None and (is_folder or search.takes_every_file):
                # Such a link may lead anywhere: --in-place must not wander off, nor a mirror publish it.
                omitted["outside"].append(entry.path)
            elif any(_is_private(name, search) for name in (entry.name, *(target or ()))):
                omitted["hidden"].append(entry.path)
            elif not is_folder:
                problem = why_unreadable(entry.path)
                yield Input(entry.path, relative, in_folder=True, leads_out=target is None, problem=problem)
            elif (search.takes_every_file or not is_link) and not _is_among_pages(entry.path):
                place = identity(entry.path)
                if place is None or place not in (*outputs, *trail):
                    subfolders.append((relative, [*trail, place]))
        folders += reversed(subfolders)


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Whether this is Windows' other kind of link to a folder, which passes for a folder itself."""
    if sys.platform == "win32":
        return entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    return False


def _target_within(link: str, trees: set[Path]) -> tuple[str, ...] | None:
    """Return the names on the way to a link's target from the nearest of `trees`; None if it is in none."""
    target = Path(os.path.realpath(link))
    tree = next((place for place in (target, *target.parents) if place in trees), None)
    return None if tree is None else target.relative_to(tree).parts


def _is_wanted(name: str, is_folder: bool, search: Search) -> bool:
    return not is_bookkeeping(name) if search.takes_every_file else is_folder or has_image_name(name)


def _is_private(name: str, search: Search) -> bool:
    return search.takes_every_file and (is_bookkeeping(name) if search.takes_hidden else is_hidden(name))


def has_image_name(name: str) -> bool:
    # macOS keeps a file's attributes in `._NAME` on foreign disks and in archives.
    return os.path.splitext(name)[1].lower() in IMAGE_SUFFIXES and not name.startswith("._")


def _earlier_outputs(entries: list[os.DirEntry[str]]) -> set[str]:
    """Return the names in a folder that are those of another image's output."""
    images = [entry.name for entry in entries if has_image_name(entry.name) and not os.path.isdir(entry)]
    stems = {name: os.path.splitext(name)[0] for name in images}
    outputs = {name + OUTPUT_MARK for name in (*stems, *stems.values())}
    return {name for name, stem in stems.items() if stem in outputs}
