"""The entries of a folder's index. Each page holds its own, so the index can be made again."""

from __future__ import annotations

import hashlib
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from quantize.batch.inputs import Input
from quantize.batch.records import input_digest

INDEX = "index"
INDEX_MARK = b'<meta name="generator" content="quantize report index">'
HEAD_BYTES = 1 << 16  # an entry, with its thumbnail, ends before this
_ENTRY = re.compile(rb'<script type="application/json" id="entry">(.*?)</script>')
_FAILURES = re.compile(rb'<script type="application/json" id="failures">(.*?)</script>')


class Origin(NamedTuple):
    """Digests that tell an image from its namesakes, without putting the folders above it in a page."""

    place: str  # as seen from the reports, which stays when the image is edited
    contents: str  # with the file's name, which stay when it is moved or reached by another path

    def is_like(self, other: Origin) -> bool:
        return self.place == other.place or self.contents == other.contents


class Failed(NamedTuple):
    name: str
    reason: str
    origin: Origin


@dataclass(frozen=True)
class Entry:
    """What the index shows of one image. It holds no rows, so that a long batch stays small."""

    name: str
    origin: Origin
    recipe: str  # a digest of the image's contents and of the options
    thumbnail: str
    dominant: str
    dominant_count: int
    swatches: list[tuple[str, float]]
    option: str | None  # that gives the smallest file that looks right; None if that is the original
    input_bytes: int
    output_bytes: int  # of that file


def origin_of(item: Input, folder: Path) -> Origin:
    place = item.name
    if item.data is None:
        parent, name = os.path.split(item.name)
        place = os.path.join(os.path.realpath(parent), name)
        with suppress(ValueError):  # on another drive there is no relative path
            place = os.path.relpath(place, os.path.realpath(folder))
    contents = input_digest(item) if item.data is None else hashlib.sha256(item.data[:]).hexdigest()
    return Origin(digest(place), digest(os.path.basename(item.name), contents or place))


def digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]


def read_entries(folder: Path) -> dict[str, Entry]:
    """Return the entry of each report in a folder, by its files' stem."""
    entries = {}
    for path in sorted(folder.glob("*.html")):
        with suppress(ValueError, TypeError, KeyError):  # a page that was edited is left out
            if found := _ENTRY.search(_head(path)):
                fields = json.loads(found[1])
                entries[path.stem] = Entry(**fields | {"origin": Origin(*fields["origin"])})
    return entries


def read_failures(index: Path) -> list[Failed]:
    """Return the failures that an index lists, which no page holds."""
    with suppress(OSError, ValueError, TypeError):
        if found := _FAILURES.search(index.read_bytes()):
            return [Failed(name, reason, Origin(*origin)) for name, reason, origin in json.loads(found[1])]
    return []


def is_index(path: Path) -> bool:
    return INDEX_MARK in _head(path)


def _head(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(HEAD_BYTES)
    return b""
