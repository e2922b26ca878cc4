"""Running a batch's jobs on a Dask cluster whose workers share our file system."""

from __future__ import annotations

import logging
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Generic, TypeVar

from quantize import __version__
from quantize.batch.cores import Cores
from quantize.batch.destination import Destination, Job
from quantize.batch.failure import Failure, attempt, describe
from quantize.batch.inputs import PIPE
from quantize.batch.jobs import CHANGED, Counted, Outcome, convert_job, count_job, stamp
from quantize.errors import ArgumentError, QuantizeError, how_to_install
from quantize.options.settings import Settings
from quantize.support.storage import marker_file

try:
    from distributed import Client, Future, KilledWorker, get_worker
    from distributed.comm.core import CommClosedError
except ImportError as error:
    raise ArgumentError(f"--scheduler needs {how_to_install('cluster', 'distributed')}") from error

Value = TypeVar("Value")

CONNECT_SECONDS = 5
# Enough to keep thousands of cores busy, and to make a cluster that scales with its queue grow.
JOBS_AHEAD = 4096


@contextmanager
def connect(address: str, warn: Callable[[str], None]) -> Iterator[Cluster]:
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # we report what matters, in one line
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise ArgumentError(f"--scheduler {address} is not an address such as tcp://host:8786") from error
    except OSError as error:
        raise QuantizeError(f"no Dask scheduler answers at {address}") from error
    with client:
        if not client.nthreads():
            warn(f"the scheduler at {address} has no workers yet; waiting for some")
        yield Cluster(client, address)


class Cluster:
    """The `Workers` of a Dask scheduler."""

    def __init__(self, client: Client, address: str) -> None:
        self._client = client
        self._address = address

    def count(self, jobs: Sequence[Job], settings: Settings) -> Iterator[Counted | Failure]:
        ahead = 2 * max(1, sum(self._client.nthreads().values()))  # histograms are large
        work = partial(count_job, settings=settings)
        return _in_order(lambda job: self._submit(work, job, None), jobs, ahead)

    def convert(
        self, jobs: Sequence[Job], settings: Settings, destination: Destination
    ) -> Iterator[Outcome | Failure]:
        with ExitStack() as stack:
            # A worker that had a folder of the same name on its own disk would write there unnoticed.
            marker = None
            if destination.output not in (None, PIPE) and destination.writes:
                folder = destination.folder or Path(str(destination.output)).parent
                marker = stack.enter_context(marker_file(folder.absolute()))

            def submit(job: Job) -> _Task[Outcome]:
                # A job whose worker dies is run again, and may then meet its own first output.
                is_new = not (os.path.lexists(str(job.output)) or (job.masks and job.masks.existing))
                rules = (
                    replace(destination, force=True, skip_existing=False, update=False)
                    if is_new
                    else destination
                )
                return self._submit(partial(convert_job, settings=settings, destination=rules), job, marker)

            for value in _in_order(submit, jobs, JOBS_AHEAD):
                if destination.in_place and isinstance(value, _Changed):
                    yield Outcome("skipped", value.reason)
                else:
                    yield value

    def _submit(self, work: Callable[..., Value], job: Job, marker: Path | None) -> _Task[Value]:
        here = os.getcwd()
        name = os.path.join(here, job.input.name)
        output = job.output if job.output in (None, PIPE) else os.path.join(here, str(job.output))
        frames = tuple(os.path.join(here, frame) for frame in job.input.frames)
        masks = job.masks and job.masks._replace(folder=os.path.join(here, job.masks.folder))
        placed = replace(job, input=replace(job.input, name=name, frames=frames), output=output, masks=masks)
        order = _Order(work, placed, stamp(name), marker, __version__)
        return _Task(self._client.submit(_on_worker, order, pure=False), job, order, self._address)


@dataclass(frozen=True)
class _Order(Generic[Value]):
    """A job with absolute paths, and what a worker must see to be trusted with it."""

    work: Callable[..., Value]
    job: Job
    input_stamp: tuple[int, int] | None
    marker: Path | None
    version: str


@dataclass(frozen=True)
class _Task(Generic[Value]):
    future: Future[Value | Failure]
    job: Job
    order: _Order[Value]
    address: str

    def result(self) -> Value | Failure:
        try:
            value = self.future.result()
        except KilledWorker:
            return Failure("every worker that tried it died, perhaps for lack of memory")
        except (CommClosedError, CancelledError) as error:
            raise QuantizeError(f"lost the scheduler at {self.address}; run again to finish") from error
        except Exception as error:
            raise QuantizeError(f"the cluster at {self.address} failed: {describe(error)}") from error
        if not isinstance(value, Failure):
            return value
        if self.job.input.data is None and stamp(self.job.input.name) != self.order.input_stamp:
            return _Changed(CHANGED)
        return Failure(value.reason.replace(str(self.order.job.output), str(self.job.output)))


def _in_order(
    submit: Callable[[Job], _Task[Value]], jobs: Sequence[Job], ahead: int
) -> Iterator[Value | Failure]:
    """Yield the results in the order of `jobs`, with at most `ahead` of them submitted and not yet taken."""
    pending: deque[_Task[Value]] = deque()
    for job in jobs:
        pending.append(submit(job))
        if len(pending) >= ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


class _Changed(Failure):
    """The input is no longer the file that was queued."""


def _on_worker(order: _Order[Value]) -> Value | Failure:
    worker, item = get_worker(), order.job.input
    if order.version != __version__:
        return Failure(f"worker {worker.address} has quantize {__version__}, not {order.version}")
    if item.data is None and stamp(item.name) != order.input_stamp:
        return Failure(f"worker {worker.address} cannot see {item.name}; it needs a shared file system")
    if order.marker is not None and not os.path.exists(order.marker):
        return Failure(
            f"worker {worker.address} cannot see {order.marker.parent}; it needs a shared file system"
        )
    return attempt(lambda: order.work(order.job, cores=_cores(worker.state.nthreads)))


@cache
def _cores(threads: int) -> Cores:
    """Return this worker process's one `Cores`, so that its threads do not all start large images at once."""
    return Cores(threads, inputs=threads)
