"""Threads inside one image. Work is cut the same way for any number of them, so results never differ."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")

ITEMS_AHEAD = 2


def parallel_map(function: Callable[[Item], Value], items: Sequence[Item], threads: int) -> list[Value]:
    """Return `function` of each item, in order. The caller works too, so Ctrl-C is felt between items."""
    if threads < 2 or len(items) < 2:
        return [function(item) for item in items]
    waiting = iter(range(len(items)))
    values: dict[int, Value] = {}
    errors: list[BaseException] = []

    def work() -> None:
        try:
            for number in waiting:
                if errors:
                    return
                values[number] = function(items[number])
        except BaseException as error:
            errors.append(error)

    others = [threading.Thread(target=work, daemon=True) for _ in range(min(threads, len(items)) - 1)]
    for thread in others:
        thread.start()
    work()
    for thread in others:
        thread.join()
    if errors:
        raise errors[0]
    return [values[number] for number in range(len(items))]


def ahead(items: Iterable[Item], threads: int) -> Iterator[Item]:
    """Yield `items`, of which another thread makes the next few meanwhile, if there is one to spare."""
    if threads < 2:
        yield from items
        return
    from concurrent.futures import ThreadPoolExecutor

    boxed = ([item] for item in items)
    nothing: list[Item] = []
    pool = ThreadPoolExecutor(1)
    try:
        pending = deque(pool.submit(next, boxed, nothing) for _ in range(ITEMS_AHEAD))
        while made := pending.popleft().result():
            pending.append(pool.submit(next, boxed, nothing))
            yield made[0]
    finally:
        pool.shutdown(cancel_futures=True)


def spans(length: int, most: int) -> list[slice]:
    """Cut `range(length)` into the fewest nearly equal slices of at most `most`."""
    count = max(1, -(-length // max(1, most)))
    return [slice(length * n // count, length * (n + 1) // count) for n in range(count)]
