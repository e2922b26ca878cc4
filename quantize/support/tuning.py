"""Settings for a process that is ours alone, as a command's and its workers' are."""

from __future__ import annotations

import gc
import os
import sys
import warnings
from contextlib import suppress

# M_MMAP_THRESHOLD and M_TRIM_THRESHOLD, to suit a strip and the 9 MB of libdeflate's best compressor.
MALLOC_LIMITS = ((-3, 9 << 20), (-1, 64 << 20))
GARBAGE_THRESHOLD = 100_000  # new objects between collections; imports make about that many and drop none


def tune_process() -> None:
    """Set up BLAS, the garbage collector, malloc and warnings. Call this before NumPy is imported."""
    # Nothing here gains from BLAS, whose threads take time to start and then spin on our cores.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.set_threshold(GARBAGE_THRESHOLD)
    _keep_freed_memory()
    if not sys.warnoptions:
        warnings.simplefilter("ignore")  # a library's remarks on a file would not name the file


def _keep_freed_memory() -> None:
    """Make glibc keep the memory of freed arrays, or each image would pay to fault it in again."""
    if sys.platform == "linux":
        from ctypes import CDLL

        with suppress(AttributeError):  # musl has no such dial
            for parameter, size in MALLOC_LIMITS:
                CDLL(None).mallopt(parameter, size)
