"""The patterns of `--exclude`."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import PurePath

from quantize.errors import ArgumentError

ANY_FOLDERS = "**"


class Globs:
    """A pattern matches the end of a path, in any case. One that starts at /, . or .. matches it whole."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._ends: list[tuple[str, ...]] = []
        self._wholes: list[tuple[str, ...]] = []
        for pattern in patterns:
            if not pattern:
                raise ArgumentError("--exclude is empty")
            if os.path.isabs(pattern) or pattern.replace(os.sep, "/").split("/")[0] in (os.curdir, os.pardir):
                here = os.getcwd().replace("[", "[[]")
                self._wholes.append(_parts(os.path.normpath(os.path.join(here, pattern))))
            else:
                self._ends.append((ANY_FOLDERS, *_parts(pattern)))

    def matches(self, path: str) -> bool:
        return any(_match(pattern, _parts(path)) for pattern in self._ends) or any(
            _match(pattern, _parts(os.path.abspath(path))) for pattern in self._wholes
        )

    def covers(self, argument: str) -> bool:
        """Whether a path that was named is left out: by itself or, for a file, with a folder in its name."""
        folders = () if os.path.isdir(argument) else PurePath(argument).parents
        return any(self.matches(str(path)) for path in (argument, *folders))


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
