"""The entries of a folder's index. Each page holds its own, so the index can always be made again."""

from __future__ import annotations

import hashlib
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from quantize.batch.inputs import Input

INDEX = "index"
INDEX_MARK = b'<meta name="generator" content="quantize report index">'
HEAD_BYTES = 1 << 16  # an entry, with its thumbnail, ends before this
_ENTRY = re.compile(rb'<script type="application/json" id="entry">(.*?)</script>')


@dataclass(frozen=True)
class Entry:
    """What the index shows of one image. It holds no rows, so that a long batch stays small."""

    name: str
    source: str  # see `source_key`
    thumbnail: str
    dominant: str
    dominant_count: int
    advice: str
    swatches: list[tuple[str, float]]
    k: int  # of the recommended row
    input_bytes: int
    output_bytes: int  # at that k
    falls_short: bool  # that file does not look right
    keep_original: bool

    @property
    def advised_bytes(self) -> int:
        return self.input_bytes if self.keep_original else self.output_bytes


def source_key(item: Input, folder: Path) -> str:
    """Tell images of one name apart, without putting the folders above them in a page."""
    place = item.name
    if item.data is None:
        parent, name = os.path.split(item.name)
        place = os.path.join(os.path.realpath(parent), name)
        with suppress(ValueError):  # on another drive there is no relative path
            place = os.path.relpath(place, os.path.realpath(folder))
    return hashlib.sha256(os.fsencode(place)).hexdigest()[:16]


def read_entries(folder: Path) -> dict[str, Entry]:
    """Return the entry of each report in a folder, by its files' stem."""
    entries = {}
    for path in sorted(folder.glob("*.html")):
        with suppress(ValueError, TypeError):  # a page that was edited is left out
            if found := _ENTRY.search(_head(path)):
                entries[path.stem] = Entry(**json.loads(found[1]))
    return entries


def is_index(path: Path) -> bool:
    return INDEX_MARK in _head(path)


def _head(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(HEAD_BYTES)
    return b""
