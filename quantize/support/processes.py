"""Worker processes, which answer requests one at a time and never outlive this process."""

from __future__ import annotations

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, NoReturn

from quantize.support.storage import abandon_writes, before_abandoning
from quantize.support.tuning import tune_process

SIGNALS = (signal.SIGINT, signal.SIGTERM)
SECONDS_TO_LEAVE = 1  # after which a worker is killed: a decoder that holds the GIL may keep it for longer


def can_fork() -> bool:
    """Whether a fork is safe: no other thread can hold a lock, and the system's libraries allow it."""
    with suppress(OSError):
        return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
    return False


class Worker:
    """One process. Its methods raise OSError or EOFError once it has died."""

    def __init__(self, process: BaseProcess, connection: Connection) -> None:
        self.process, self._connection = process, connection
        self._is_ready = False

    def is_ready(self, seconds: float | None) -> bool:
        """Whether it has finished its imports, after waiting that long for it, or with None until it has."""
        # On Windows its end of the pipe stays open here if it dies before it has taken that over.
        if not self._is_ready and (heard := wait([self._connection, self.process.sentinel], seconds)):
            if self._connection not in heard:
                raise EOFError
            self._is_ready = self._connection.recv()
        return self._is_ready

    def ask(self, request: object, answers: int) -> Iterator[Any]:
        self.is_ready(None)
        self._connection.send(request)
        for _ in range(answers):
            yield self._connection.recv()


class Processes:
    """Starts workers that yield `answer(request)` for each request. `answer` must be fit to pickle."""

    def __init__(self, answer: Callable[[Any], Iterable[object]]) -> None:
        self._answer = pickle.dumps(answer)
        self._workers: list[Worker] = []
        # Re-entrant, because a signal handler may interrupt their holder.
        self._starting, self._stopping = threading.RLock(), threading.RLock()
        # Nothing is sent through it. Workers leave when our end closes, as it does however we end.
        self._lifeline, self._our_end = multiprocessing.Pipe(duplex=False)
        before_abandoning.append(self.stop)

    def start(self, *, fork: bool = False) -> Worker:
        """Start a worker without waiting for it, or raise OSError. After `stop`, end the thread."""
        context: Any = multiprocessing.get_context("fork" if fork else "spawn")
        with self._starting, _signals_held(fork):
            if self._our_end.closed:
                raise SystemExit
            ours, theirs = multiprocessing.Pipe()
            arguments = self._answer, theirs, self._lifeline, self._our_end if fork else None
            with theirs:
                process = context.Process(target=_live, args=arguments, daemon=True)
                process.start()
            self._workers.append(worker := Worker(process, ours))  # type: ignore[arg-type,unused-ignore]
            return worker

    def stop(self) -> None:
        """End the workers, even in the middle of a request, and wait until they have tidied up."""
        with self._stopping:
            self._our_end.close()
        # `start` never ends if its worker dies before reading a long command line, as by Ctrl-C on Windows.
        if self._starting.acquire(timeout=SECONDS_TO_LEAVE):
            self._starting.release()
        deadline = time.monotonic() + SECONDS_TO_LEAVE
        for worker in self._workers:
            worker.process.join(max(0, deadline - time.monotonic()))
            worker.process.kill()
        with suppress(ValueError):
            before_abandoning.remove(self.stop)


@contextmanager
def _signals_held(fork: bool) -> Iterator[None]:
    """Block Ctrl-C and SIGTERM. A new process inherits that, so it is quiet until its handlers are set."""
    if sys.platform == "win32":
        yield
        return
    if not fork:
        from multiprocessing import resource_tracker

        resource_tracker.ensure_running()  # which `start` would do, and so release the signals
    before = signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _live(answer: bytes, connection: Connection, lifeline: Connection, inherited: Connection | None) -> None:
    """Be a worker. The main thread only waits for the end, so no image holds that up."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # what Ctrl-C means is for the parent to say
    if signal.getsignal(signal.SIGTERM) != signal.SIG_IGN:
        signal.signal(signal.SIGTERM, _leave)
    if inherited:
        inherited.close()
        before_abandoning.clear()
    tune_process()
    threading.Thread(target=_serve, args=(answer, connection)).start()
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)
    try:
        wait([lifeline])
    finally:
        _leave()


def _serve(pickled: bytes, connection: Connection) -> None:
    try:
        answer = pickle.loads(pickled)
        connection.send(True)
        while True:
            for value in answer(connection.recv()):
                connection.send(value)
    finally:
        _leave()


def _leave(*_: object) -> NoReturn:
    abandon_writes()
    os._exit(0)
