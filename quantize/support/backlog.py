"""Work that threads take in order, and whose values are read in order."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

Value = TypeVar("Value")

# A Ctrl-C that comes just as a wait begins is felt only when that ends, so no wait is long.
LONGEST_WAIT = 0.2  # seconds


class Backlog(Generic[Value]):
    """The numbers up to `count`, of which at most `ahead` are taken and not yet read."""

    def __init__(self, count: int, ahead: int) -> None:
        self._count, self._ahead = count, ahead
        self._taken = self._read = 0
        self._values: dict[int, Value] = {}
        self._errors: list[BaseException] = []
        lock = threading.Lock()
        self._has_room, self._has_next = threading.Condition(lock), threading.Condition(lock)

    @property
    def left(self) -> int:
        """How many are yet to be taken."""
        return self._count - self._taken

    def take(self, most: int = 1, can_join: Callable[[int], bool] = bool) -> range:
        """Wait for room, and return the next number, or a run of such as `can_join`; at the end, none."""
        with self._has_room:
            while self.left and self._taken >= self._read + self._ahead:
                self._has_room.wait(LONGEST_WAIT)
                if not threading.main_thread().is_alive():  # the program is ending, and waits for us
                    return range(0)
            first = stop = self._taken
            limit = min(first + most, self._read + self._ahead, self._count)
            while most > 1 and stop < limit and can_join(stop):
                stop += 1
            self._taken = max(stop, min(first + 1, limit))
            return range(first, self._taken)

    def put(self, number: int, value: Value) -> None:
        with self._has_next:
            self._values[number] = value
            if number == self._read:
                self._has_next.notify()

    def values(self, work: Callable[[int], None], threads: int) -> Iterator[Value]:
        """Yield what is put by that many threads, each of which runs `work(its number)`."""

        def run(number: int) -> None:
            try:
                work(number)
            except SystemExit:  # the thread's way to leave
                pass
            except BaseException as error:
                self._errors.append(error)

        running = [threading.Thread(target=run, args=(n,)) for n in range(min(threads, self._count))]
        try:
            for thread in running:
                thread.start()
            for _ in range(self._count):
                yield self._next()
            for thread in running:
                thread.join()
        finally:
            with self._has_room:
                self._taken = self._count
                self._has_room.notify_all()

    def _next(self) -> Value:
        with self._has_next:
            while self._read not in self._values:
                if self._errors:
                    raise self._errors[0]
                self._has_next.wait(LONGEST_WAIT)
            self._read += 1
            self._has_room.notify_all()
            return self._values.pop(self._read - 1)
