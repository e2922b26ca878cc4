"""Sharing cores among the images of a batch, which also bounds its memory."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from quantize.batch.failure import Failure, attempt
from quantize.batch.inputs import Input
from quantize.errors import InputError
from quantize.read.decode import probe

# Phone photos run side by side. A larger image takes a core for each such part, which bounds the
# pixels in memory by this many a core, or by one image.
PIXELS_PER_CORE = 16_000_000


class NeedsCores(BaseException):
    """An image needs more cores than its worker was lent. No `attempt` catches this, as nothing failed."""

    def __init__(self, share: int) -> None:
        self.share = share


class Cores:
    """Shares cores among images by their size, first come first served. A worker has only those `lent`."""

    def __init__(self, count: int, inputs: int, lent: int | None = None) -> None:
        self._count, self._lent = count, lent or count
        self.least = max(1, count // max(1, inputs))  # a few inputs divide all cores among them
        self._free = threading.Semaphore(self._lent)
        self._queue = threading.Lock()

    @contextmanager
    def admit(self, item: Input, max_pixels: int) -> Iterator[int]:
        """Wait until there is room for the image, and give its number of threads."""
        if item.problem is not None:
            raise InputError(item.problem)
        share = self._share(item, max_pixels)
        if share > self._lent:
            raise NeedsCores(share)
        with self.hold(share):
            yield share

    @contextmanager
    def hold(self, share: int) -> Iterator[None]:
        with self._queue:
            for _ in range(share):
                self._free.acquire()
        try:
            yield
        finally:
            self._free.release(share)

    def _share(self, item: Input, max_pixels: int) -> int:
        if self.least == self._count:
            return self._count
        header = attempt(lambda: probe(item.source))
        if isinstance(header, Failure) or header.width * header.height > max_pixels:
            return self.least  # the decoder will refuse it at once
        pixels = header.width * header.height * header.frames
        return min(self._count, max(self.least, -(-pixels // PIXELS_PER_CORE)))
