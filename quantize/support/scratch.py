"""Bytes that are needed again, and may be too many for memory."""

from __future__ import annotations

import io
import os
import threading
import weakref
from collections.abc import Callable
from typing import IO, Any

from quantize.errors import OutputError

IN_MEMORY = 1 << 22


class Scratch:
    """Holds bytes in memory or, past a few megabytes, in a nameless file that no crash leaves behind."""

    def __init__(self, data: bytes = b"") -> None:
        self._file: IO[bytes] = io.BytesIO(data)
        self._size, self._lock = len(data), threading.Lock()

    @classmethod
    def of(cls, read: Callable[[int], bytes]) -> Scratch:
        scratch = cls()
        while data := read(IN_MEMORY // 4):
            scratch.append(data)
        return scratch

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, place: slice) -> bytes:
        start, stop, _ = place.indices(self._size)
        with self._lock:
            self._file.seek(start)
            return self._file.read(stop - start)

    def __reduce__(self) -> tuple[type[Scratch], tuple[bytes]]:
        return Scratch, (self[:],)

    def append(self, data: bytes | bytearray) -> slice:
        with self._lock:
            start = self._size
            try:
                if isinstance(self._file, io.BytesIO) and start + len(data) > IN_MEMORY:
                    from tempfile import TemporaryFile

                    held, self._file = self._file.getvalue(), TemporaryFile()  # noqa: SIM115
                    weakref.finalize(self, self._file.close)
                    self._file.write(held)
                self._file.seek(start)
                self._size += self._file.write(data)
                self._file.flush()
            except OSError as error:
                raise OutputError(f"cannot write a temporary file (see TMPDIR): {error.strerror}") from error
            return slice(start, self._size)

    def open(self) -> IO[bytes]:
        """Return a reader with a position of its own."""
        return io.BufferedReader(_Reader(self))


class _Reader(io.RawIOBase):
    def __init__(self, scratch: Scratch) -> None:
        self._scratch, self._position = scratch, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, len(self._scratch))[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._scratch[self._position : self._position + min(len(buffer), IN_MEMORY)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
