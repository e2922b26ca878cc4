"""Names for outputs, such that no two inputs share one."""

from __future__ import annotations

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from quantize.batch.inputs import Input

Item = TypeVar("Item")
# An input's wishes for a name: its own; one that tells it from its neighbours; one that names its folder.
Wishes = tuple[str, str, str]


def unique_stems(inputs: Sequence[Input], reserved: Iterable[str] = ()) -> dict[Input, str]:
    """Name each input within one flat folder: by its stem, or its whole name if two stems collide."""

    def wishes(item: Input) -> Wishes:
        whole = os.path.basename(item.relative)
        stem = os.path.splitext(whole)[0]
        return stem, whole, f"{folder_name(item.name)}-{stem}"

    names = unique_names(inputs, wishes, reserved, lambda name, n: f"{name}-{n}")
    return dict(zip(inputs, names, strict=True))


def unique_names(
    items: Sequence[Item],
    wishes: Callable[[Item], Wishes],
    reserved: Iterable[str],
    numbered: Callable[[str, int], str],
) -> list[str]:
    """Grant each item its first wish that no other has, or else a number.

    A contested name goes to nobody, so that names do not depend on the order of the items.
    """
    claims = Counter(map(folded, reserved))
    names = [""] * len(items)
    waiting: Sequence[int] = range(len(items))
    for rank in range(3):
        for index in waiting:
            names[index] = wishes(items[index])[rank]
        claims.update(folded(names[index]) for index in waiting)
        waiting = [index for index in waiting if claims[folded(names[index])] > 1]
        claims.subtract(folded(names[index]) for index in waiting)
    last_number: Counter[str] = Counter()
    for index in waiting:
        name = wish = wishes(items[index])[1]
        while claims[folded(name)]:
            last_number[folded(wish)] += 1
            name = numbered(wish, last_number[folded(wish)] + 1)
        names[index] = name
        claims[folded(name)] = 1
    return names


def rivals(
    items: Sequence[Item],
    names: Sequence[str],
    bystanders: Iterable[Item],
    wishes: Callable[[Item], Wishes],
    numbered: Callable[[str, int], str],
) -> list[Item | None]:
    """For each item, return another that could have had its name in a run with fewer or other items."""
    everyone = [*items, *bystanders]
    claims: dict[str, set[int]] = {folded(name): set() for name in names}
    sharing: dict[str, list[int]] = {}
    for index, item in enumerate(everyone):
        wished = wishes(item)
        sharing.setdefault(folded(wished[1]), []).append(index)
        for wish in wished:
            claims.get(folded(wish), set()).add(index)
    for wish, sharers in sharing.items():
        for number in range(2, len(sharers) + 1):
            claims.get(folded(numbered(wish, number)), set()).update(sharers[:2])
    others = (
        next((other for other in claims[folded(name)] if other != index), None)
        for index, name in enumerate(names)
    )
    return [None if other is None else everyone[other] for other in others]


def folded_stem(name: str) -> str:
    """Return what the names of two neighbours have in common if they can wish for one output."""
    return folded(name).partition(".")[0].partition("-")[0]


def folder_name(path: str) -> str:
    return os.path.basename(os.path.dirname(os.path.abspath(path)))


def folded(name: str) -> str:
    """Names that differ only in letter case or in how an accent is encoded are one file on many disks."""
    return unicodedata.normalize("NFD", name).casefold()
