"""Running work over many inputs on threads: in order, in bounded memory, one failure at a time."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from quantize.batch.failure import Failure, attempt
from quantize.batch.inputs import Input
from quantize.errors import InputError
from quantize.read.decode import probe

Item = TypeVar("Item")
Value = TypeVar("Value")
Value_co = TypeVar("Value_co", covariant=True)

# Phone photos run side by side. A larger image takes a core for each such part, which bounds the
# pixels in memory by this many a core, or by one image.
PIXELS_PER_CORE = 16_000_000
LONGEST_WAIT = 0.2  # seconds


class Pending(Protocol[Value_co]):
    def result(self) -> Value_co: ...


@dataclass(frozen=True)
class _Interruptible(Generic[Value]):
    """A Ctrl-C that comes just as a wait begins is felt only when that ends, so no wait is long."""

    future: Future[Value]

    def result(self) -> Value:
        while not self.future.done():
            wait([self.future], LONGEST_WAIT)
        return self.future.result()


class Cores:
    """Shares cores among images by their size, first come first served."""

    def __init__(self, count: int, inputs: int) -> None:
        self._count = count
        self._least = max(1, count // max(1, inputs))  # a few inputs divide all cores among them
        self._free = threading.Semaphore(count)
        self._queue = threading.Lock()

    @contextmanager
    def admit(self, item: Input, max_pixels: int) -> Iterator[int]:
        """Wait until there is room for the image, and give its number of threads."""
        if item.problem is not None:
            raise InputError(item.problem)
        share = self._share(item, max_pixels)
        with self._queue:
            for _ in range(share):
                self._free.acquire()
        try:
            yield share
        finally:
            self._free.release(share)

    def _share(self, item: Input, max_pixels: int) -> int:
        if self._least == self._count:
            return self._count
        header = attempt(lambda: probe(item.source))
        if isinstance(header, Failure) or header.width * header.height > max_pixels:
            return self._least  # the decoder will refuse it at once
        pixels = header.width * header.height * header.frames
        return min(self._count, max(self._least, -(-pixels // PIXELS_PER_CORE)))


def run_each(
    work: Callable[[Input, int], Value], inputs: Sequence[Input], threads: int, max_pixels: int
) -> Iterator[tuple[Input, Value | Failure]]:
    """Yield each input with `work(input, its share of the threads)`, in order."""
    cores = Cores(threads, len(inputs))

    def run(item: Input) -> Value:
        with cores.admit(item, max_pixels) as share:
            return work(item, share)

    # Values may be as large as images, so few are made before they are asked for.
    values = on_threads(run, inputs, threads=threads, ahead=2 * threads)
    return zip(inputs, values, strict=True)


def on_threads(
    work: Callable[[Item], Value], items: Iterable[Item], *, threads: int, ahead: int
) -> Iterator[Value | Failure]:
    pool = ThreadPoolExecutor(threads)

    def submit(item: Item) -> Pending[Value | Failure]:
        return _Interruptible(pool.submit(attempt, lambda: work(item)))

    try:
        yield from in_order(submit, items, ahead)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_order(submit: Callable[[Item], Pending[Value]], items: Iterable[Item], ahead: int) -> Iterator[Value]:
    """Yield the results in the order of `items`, with at most `ahead` of them submitted and not yet taken."""
    pending: deque[Pending[Value]] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) >= ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
