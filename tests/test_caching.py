"""Threads that convert different images never wait for each other's cached values."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import quantize
from quantize.support.caching import cached_property


def test_two_objects_compute_their_values_at_once_and_only_once():
    both = Barrier(2, timeout=10)

    class Slow:
        @cached_property
        def value(self):
            return both.wait()

    objects = Slow(), Slow()
    with ThreadPoolExecutor(2) as pool:
        values = list(pool.map(lambda each: each.value, objects))
    assert sorted(values) == [0, 1] and [each.value for each in objects] == values


def test_no_module_uses_the_one_with_a_lock():
    lines = (
        line
        for path in Path(quantize.__file__).parent.rglob("*.py")
        for line in path.read_bytes().splitlines()
    )
    assert not [line for line in lines if line.startswith(b"from functools") and b"cached_property" in line]
