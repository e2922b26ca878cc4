"""Other threads run while a kernel does."""

import sys
import threading

import numpy as np

from quantize import _core


def test_a_kernel_lets_go_of_the_interpreter():
    """With so long an interval, only the kernel can give the other thread its turn."""
    points, labels, distances = np.zeros((20_000, 3)), np.empty(20_000, np.int32), np.empty(20_000)
    centres, go, turns = points[:64], threading.Event(), []
    other = threading.Thread(target=lambda: turns.append(go.wait()))
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        for _ in range(5000):
            if has_run := bool(turns):
                break
            _core.assign(points, centres, False, labels, distances)
    finally:
        sys.setswitchinterval(usual)
    other.join()
    assert has_run
