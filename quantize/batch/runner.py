"""Running work over many inputs on this machine: in order, in bounded memory, one failure at a time.

Threads begin at once. A small image is mostly Python, which only one thread runs at a time, so where it pays
each thread passes its inputs on to a worker process of its own.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from quantize.batch.cores import Cores, NeedsCores
from quantize.batch.failure import Failure, attempt
from quantize.batch.inputs import Input
from quantize.options.values import available_cores
from quantize.support.backlog import Backlog

if TYPE_CHECKING:
    from quantize.support.processes import Processes, Worker

Value = TypeVar("Value")

# A fork takes milliseconds, but is safe only before the threads begin, so the number of files decides.
FILES_TO_FORK, FILES_A_FORK = 32, 4
# Other workers must import everything, and start only if they would save more time than that takes.
SECONDS_TO_SPAWN = 0.3
# Small files go to a worker several at a time, so that it seldom waits for us.
SMALL_FILE, FILES_A_REQUEST = 8192, 16
OWN_PATHS = ("/dev/fd/", "/dev/std", "/proc/self/")  # which mean other files to another process

DIED = Failure("its worker process died twice, perhaps for lack of memory")


class Task(NamedTuple, Generic[Value]):
    """What to do with each item of a batch."""

    work: Callable[..., Value]  # `work(item, cores=...)`, which begins by asking the cores to admit its input
    ahead: int  # how many values a thread may make before they are asked for
    waits_for_disk: bool = False  # after it has freed its cores, which a spare thread then takes
    is_portable: bool = True  # `work`, the items and the values can be pickled, and so go to other processes
    # Is given each item that a dead worker had, and returns its value, or None to have it tried again.
    recover: Callable[[Any], Value | None] = lambda item: None


def run_all(
    task: Task[Value], items: Sequence[object], inputs: Sequence[Input], jobs: int
) -> Iterator[Value | Failure]:
    """Yield the value of each item, in order. `inputs` has the input of each."""
    return _Run(task, items, inputs, min(jobs, available_cores())).values()


def run_each(
    work: Callable[[Input, int], Value], inputs: Sequence[Input], threads: int, max_pixels: int
) -> Iterator[tuple[Input, Value | Failure]]:
    """Yield each input with `work(input, its share of the threads)`, in order, on threads alone."""
    # Values may be as large as images, so few are made before they are asked for.
    task = Task(partial(_admitted, work, max_pixels), ahead=2, is_portable=False)
    return zip(inputs, run_all(task, inputs, inputs, threads), strict=True)


def _admitted(work: Callable[[Input, int], Value], max_pixels: int, item: Input, cores: Cores) -> Value:
    with cores.admit(item, max_pixels) as share:
        return work(item, share)


class _Run(Generic[Value]):
    def __init__(
        self, task: Task[Value], items: Sequence[object], inputs: Sequence[Input], count: int
    ) -> None:
        self._task, self._items, self._inputs, self._count = task, items, inputs, count
        self._cores = Cores(count, len(items))
        self._backlog: Backlog[Value | Failure] = Backlog(len(items), task.ahead * count)
        self._may_use_workers = task.is_portable and count > 1 and all(map(_is_portable, inputs))
        self._processes: Processes | None = None
        self._forked: dict[int, Worker] = {}
        self._began = time.monotonic(), time.process_time()

    def values(self) -> Iterator[Value | Failure]:
        try:
            if self._may_use_workers and len(self._items) >= max(FILES_TO_FORK, FILES_A_FORK * self._count):
                self._fork()
            yield from self._backlog.values(self._work, self._count * (1 + self._task.waits_for_disk))
        finally:
            if self._processes:
                self._processes.stop()

    def _fork(self) -> None:
        from quantize.support.processes import can_fork

        with suppress(OSError):
            while can_fork() and len(self._forked) < self._count:
                self._forked[len(self._forked)] = self._pool().start(fork=True)

    def _pool(self) -> Processes:
        from quantize.support.processes import Processes

        if self._processes is None:
            threads = 1 + self._task.waits_for_disk
            self._processes = Processes(
                partial(_answer, self._task.work, threads, self._count, len(self._items))
            )
        return self._processes

    def _work(self, thread: int) -> None:
        """Be one of the threads: work here, then through a worker, and here again if none can be started."""
        while not self._wants_workers(thread):
            if not self._do_here():
                return
        if thread < self._count:  # the workers have spare threads of their own
            with suppress(OSError, EOFError):
                self._work_through(self._forked.get(thread))
            while self._do_here():
                pass

    def _wants_workers(self, thread: int) -> bool:
        """Whether workers are starting, as they do if the threads leave the cores idle for too long."""
        left = self._backlog.left
        if self._may_use_workers and thread == 0 and not self._processes and left >= 2 * self._count:
            seconds, used = time.monotonic() - self._began[0], time.process_time() - self._began[1]
            wasted = seconds - used / self._count
            taken = len(self._items) - left
            if taken > 2 * self._count and wasted * left / taken > SECONDS_TO_SPAWN:
                self._pool()
        return self._processes is not None

    def _do_here(self) -> bool:
        for number in (numbers := self._backlog.take()):
            work = partial(self._task.work, self._items[number], cores=self._cores)
            self._backlog.put(number, attempt(work))
        return bool(numbers)

    def _work_through(self, worker: Worker | None) -> None:
        if worker is None and self._backlog.left:
            worker = self._pool().start()
            while not worker.is_ready(0) and self._do_here():
                pass
        while worker and worker.is_ready(None):
            # Fewer towards the end, so that all finish together.
            most = min(FILES_A_REQUEST, self._task.ahead // 2, self._backlog.left // (2 * self._count))
            numbers = list(self._backlog.take(max(1, most), self._is_small))
            if not numbers:
                return
            if not self._ask(worker, numbers):
                worker = self._retry(numbers)

    def _is_small(self, number: int) -> bool:
        with suppress(OSError):
            return os.path.getsize(self._inputs[number].name) <= SMALL_FILE
        return False

    def _ask(self, worker: Worker, numbers: list[int]) -> bool:
        """Have a worker do these, and remove each that is done. Return False if it died."""
        requests = [(self._cores.least, numbers.copy())]
        try:
            for share, asked in requests:
                with self._cores.hold(share):
                    answers = worker.ask((share, [self._items[number] for number in asked]), len(asked))
                    for number, value in zip(asked, answers, strict=True):
                        if isinstance(value, NeedsCores):
                            requests.append((value.share, [number]))
                        else:
                            self._backlog.put(number, value)
                            numbers.remove(number)
        except (OSError, EOFError):
            worker.process.join()  # its files are free only then
            return False
        return True

    def _retry(self, numbers: list[int]) -> Worker | None:
        """Try a dead worker's items again one by one, since any may have killed it. Return a live worker."""
        worker = None
        for number in numbers:
            value = self._task.recover(self._items[number])
            if value is None:
                with suppress(OSError):
                    worker = worker or self._pool().start()
                if worker and self._ask(worker, [number]):
                    continue
                worker, value = None, self._task.recover(self._items[number])
            self._backlog.put(number, DIED if value is None else value)
        return worker or self._pool().start()


def _is_portable(item: Input) -> bool:
    return item.data is None and not item.name.startswith(OWN_PATHS)


def _answer(
    work: Callable[..., Value], threads: int, count: int, inputs: int, request: tuple[int, Sequence[object]]
) -> Iterator[Value | Failure | NeedsCores]:
    """In a worker, yield the value of each item that fits the cores that it is lent."""
    lent, items = request
    cores = Cores(count, inputs, lent)

    def do(item: object) -> Value | Failure | NeedsCores:
        try:
            return attempt(lambda: work(item, cores=cores))
        except NeedsCores as need:
            return need

    if min(threads, len(items)) == 1:
        return map(do, items)
    backlog: Backlog[Value | Failure | NeedsCores] = Backlog(len(items), threads + 1)

    def drain(thread: int) -> None:
        while numbers := backlog.take():
            backlog.put(numbers[0], do(items[numbers[0]]))

    return backlog.values(drain, threads)
