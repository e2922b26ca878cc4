"""The patterns of `--exclude`."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import PurePath
from typing import NamedTuple

from quantize.errors import ArgumentError

ANY_FOLDERS = "**"


class Pattern(NamedTuple):
    parts: tuple[str, ...]
    is_whole: bool  # it matches an absolute path, and else the end of any

    @property
    def names_path(self) -> bool:
        """Whether it says where a file is. A bare name or `*.tmp` is often given just in case."""
        return self.is_whole or sum(part != ANY_FOLDERS for part in self.parts) > 1


class Globs:
    """A pattern matches the end of a path, in any case. One that starts at /, . or .. matches it whole."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._patterns = {text: _parse(text) for text in patterns}
        self._matched: set[str] = set()

    @property
    def unmatched_paths(self) -> list[str]:
        """The patterns that name a path and have matched nothing so far."""
        return [
            text for text, each in self._patterns.items() if each.names_path and text not in self._matched
        ]

    def matches(self, path: str) -> bool:
        matched = [
            text
            for text, pattern in self._patterns.items()
            if _match(pattern.parts, _parts(os.path.abspath(path) if pattern.is_whole else path))
        ]
        self._matched.update(matched)
        return bool(matched)

    def leaves_out(self, path: str, root: str) -> bool:
        """Whether a path that was found below `root` matches, or the place that links lead it to."""
        return bool(self._patterns) and sum(map(self.matches, (path, *_targets(path, root)))) > 0

    def covers(self, argument: str) -> bool:
        """Whether a path that was named is left out: by itself or, for a file, with a folder in its name."""
        folders = () if os.path.isdir(argument) else PurePath(argument).parents
        paths = (PurePath(argument), *folders)
        return sum(self.leaves_out(str(path), str(path.parent)) for path in paths) > 0


def _parse(text: str) -> Pattern:
    if not text:
        raise ArgumentError("--exclude is empty")
    if os.path.isabs(text) or text.replace(os.sep, "/").split("/")[0] in (os.curdir, os.pardir):
        here = os.getcwd().replace("[", "[[]")
        return Pattern(_parts(os.path.normpath(os.path.join(here, text))), is_whole=True)
    return Pattern((ANY_FOLDERS, *_parts(text)), is_whole=False)


def _targets(path: str, root: str) -> Iterator[str]:
    """Yield where links lead `path`, and the folders on the way there from `root`, as one may spell them."""
    target, real_root, here = (PurePath(os.path.realpath(name)) for name in (path, root, os.curdir))
    if target == PurePath(os.path.abspath(path)):
        return
    for place in (target, *target.parents):
        if real_root.is_relative_to(place):
            return
        yield str(place.relative_to(here) if place.is_relative_to(here) else place)
        if place.is_relative_to(real_root):
            yield os.path.join(root, place.relative_to(real_root))


def _parts(path: str) -> tuple[str, ...]:
    parts = PurePath(unicodedata.normalize("NFC", path).lower()).parts
    return tuple(part for part in parts if part != os.pardir)


def _match(pattern: tuple[str, ...], parts: tuple[str, ...]) -> bool:
    reached = {0}  # how many of the parts the pattern so far can stand for
    for piece in pattern:
        if piece == ANY_FOLDERS:
            reached = set(range(min(reached, default=len(parts) + 1), len(parts) + 1))
        else:
            # A name such as [id], which web frameworks use, also stands for itself.
            ahead = (at for at in reached if at < len(parts))
            reached = {at + 1 for at in ahead if parts[at] == piece or fnmatchcase(parts[at], piece)}
    return len(parts) in reached
