"""Work that a spawned process can import without pytest."""

import multiprocessing
import os
import time

from quantize.batch import cores as sharing


def describe_or_die(item, cores):
    """Return the input's name, its threads and the process. In a worker, 100 pixels count as large."""
    if multiprocessing.parent_process():
        sharing.PIXELS_PER_CORE = 100
        if item.relative == "deadly":
            os._exit(1)
    time.sleep(0.002)  # so that both threads get a turn
    with cores.admit(item, 10**6) as threads:
        return item.relative, threads, os.getpid()
