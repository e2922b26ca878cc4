"""Frames come one at a time, so that no stage holds a whole film."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from typing import Generic, TypeVar, cast

Item = TypeVar("Item")
Other = TypeVar("Other")
Progress = Callable[[int, int], None]  # takes the items that a pass has reached, and their number


class Stream(Generic[Item]):
    """A known number of items, which `make` gives afresh for every pass."""

    def __init__(self, make: Callable[[], Iterable[Item]], count: int) -> None:
        self._make, self._count = make, count

    @classmethod
    def of(cls, items: Iterable[Item]) -> Stream[Item]:
        held = tuple(items)
        return cls(lambda: held, len(held))

    def __iter__(self) -> Iterator[Item]:
        return iter(self._make())

    def __len__(self) -> int:
        return self._count

    @property
    def first(self) -> Item:
        return next(iter(self))

    def map(self, function: Callable[[Item], Other]) -> Stream[Other]:
        return Stream(lambda: map(function, self), len(self))

    def watched(self, progress: Progress | None) -> Stream[Item]:
        def items() -> Iterator[Item]:
            for number, item in enumerate(self, 1):
                if progress:
                    progress(number, len(self))
                yield item

        return Stream(items, len(self))


def with_previous(items: Iterable[Item]) -> Iterator[tuple[Item | None, Item]]:
    return cast("Iterator[tuple[Item | None, Item]]", pairwise(chain([None], items)))


def with_next(items: Iterable[Item]) -> Iterator[tuple[Item, Item | None]]:
    return cast("Iterator[tuple[Item, Item | None]]", pairwise(chain(items, [None])))
