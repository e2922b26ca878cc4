"""Names for outputs, such that no two inputs share one."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from quantize.batch.inputs import Input

Item = TypeVar("Item")
# The names to try for an input: its own; one that tells it from its neighbours; one that names its folder.
NameChoices = tuple[str, str, str]


def unique_stems(inputs: Sequence[Input], reserved: Iterable[str] = ()) -> dict[Input, str]:
    """Name each input within one flat folder: by its stem, or its whole name if two stems collide."""

    def choices(item: Input) -> NameChoices:
        whole = os.path.basename(item.relative)
        stem = os.path.splitext(whole)[0]
        return stem, whole, f"{folder_name(item.name)}-{stem}"

    names = unique_names(inputs, choices, reserved, lambda name, n: f"{name}-{n}")
    return dict(zip(inputs, names, strict=True))


def unique_names(
    items: Sequence[Item],
    choices: Callable[[Item], NameChoices],
    reserved: Iterable[str],
    numbered: Callable[[str, int], str],
) -> list[str]:
    """Give each item the first of its choices that no other has, or else a numbered name.

    A contested name goes to nobody, so that names do not depend on the order of the items.
    """
    claims = Counter(map(folded, reserved))
    names = [""] * len(items)
    waiting: Sequence[int] = range(len(items))
    for rank in range(3):
        for index in waiting:
            names[index] = choices(items[index])[rank]
        claims.update(folded(names[index]) for index in waiting)
        waiting = [index for index in waiting if claims[folded(names[index])] > 1]
        claims.subtract(folded(names[index]) for index in waiting)
    last_number: Counter[str] = Counter()
    for index in waiting:
        name = choice = choices(items[index])[1]
        while claims[folded(name)]:
            last_number[folded(choice)] += 1
            name = numbered(choice, last_number[folded(choice)] + 1)
        names[index] = name
        claims[folded(name)] = 1
    return names


def namesakes(
    items: Sequence[Item],
    names: Sequence[str],
    others: Iterable[Item],
    choices: Callable[[Item], NameChoices],
    numbered: Callable[[str, int], str],
) -> list[Item | None]:
    """For each item, return another that could have had its name in a run with fewer or other items."""
    everyone = [*items, *others]
    claims: dict[str, set[int]] = {folded(name): set() for name in names}
    sharing: dict[str, list[int]] = {}
    for index, item in enumerate(everyone):
        possible = choices(item)
        sharing.setdefault(folded(possible[1]), []).append(index)
        for choice in possible:
            claims.get(folded(choice), set()).add(index)
    for choice, sharers in sharing.items():
        for number in range(2, len(sharers) + 1):
            claims.get(folded(numbered(choice, number)), set()).update(sharers[:2])
    claimants = (
        next((other for other in claims[folded(name)] if other != index), None)
        for index, name in enumerate(names)
    )
    return [None if other is None else everyone[other] for other in claimants]


def numbered_page(name: str, number: int, pages: int) -> str:
    """Return a name such as notes-07.png, with enough zeros for any program to list the pages in order."""
    stem, suffix = os.path.splitext(name)
    return f"{stem}-{number:0{len(str(pages))}}{suffix}"


def natural_order(name: str) -> list[str | int]:
    """Return a key by which 2 comes before 10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if number % 2 else part for number, part in enumerate(parts)]


def folded_stem(name: str) -> str:
    """Return what the names of two neighbours have in common if they could get the same output."""
    return folded(name).partition(".")[0].partition("-")[0]


def folder_name(path: str) -> str:
    return os.path.basename(os.path.dirname(os.path.abspath(path)))


def folded(name: str) -> str:
    """Return a name with its case and the encoding of its accents evened out, as many disks compare names."""
    return unicodedata.normalize("NFD", name).casefold()
