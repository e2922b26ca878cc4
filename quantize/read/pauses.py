"""Shortening the stretches of a recording in which nothing happens. Times are in milliseconds."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from quantize.arrays import Bytes
from quantize.model import Picture
from quantize.read.timeline import Cut, with_frames

# The side of a cell, and the levels by which a codec's noise may move its mean. Small cells see a typed
# full stop, and large ones a faint highlight.
NOISE = ((2, 40), (16, 6))
CURSOR_SHARE = 0.01  # of the picture: the most that a cursor or a spinner covers
MOST_PHASES = 16  # of a spinner, or of a cursor that fades
LEAST_BLINKS = 3  # changes between two looks; a letter that is typed and deleted makes two

Look = list[NDArray[np.int16]]  # a frame's means, for each size of cell


def with_short_pauses(picture: Picture, longest: float, hold: float, shortest: float) -> Picture:
    """Cut the middle out of each pause of over `longest`. The `hold` of the last frame is no part of one.

    Both ends stay, since a movement may die away or set in too gently to be told from noise.
    """
    recent, looks, durations = _RecentLooks(), list[int](), list[float]()
    for frame in picture.frames:
        looks.append(recent.number_of(frame.pixels))
        durations.append(frame.duration)
    times = [0, *accumulate(durations)]
    times[-1] -= hold
    kept: Cut = {}
    for pause in _pauses(looks):
        start, end = times[pause.start] + longest / 2, times[pause.stop] - longest / 2
        for number in pause:
            lost = max(min(times[number + 1], end) - max(times[number], start), 0)
            left = times[number + 1] - times[number] - lost
            keeper = pause.start if left < shortest and start < end else number
            kept[keeper] = kept.get(keeper, 0) + left
    kept[max(kept)] += hold
    return with_frames(picture, kept, durations)


class _RecentLooks:
    """Numbers frames so that those which look alike, with only small changes between them, are equal."""

    def __init__(self) -> None:
        self._looks, self._count = deque[tuple[int, Look]](maxlen=MOST_PHASES), 0

    def number_of(self, pixels: Bytes) -> int:
        image = Image.frombuffer("RGBX", pixels.shape[1::-1], pixels)  # X, so that alpha is one more channel
        look = [np.asarray(image.reduce(side)).astype(np.int16) for side, _ in NOISE]
        # A look stays that of its first frame, so a slow fade adds up until it counts.
        for place, (number, known) in enumerate(self._looks):
            fine, coarse = _changed_shares(known, look)
            if not (fine or coarse):
                del self._looks[place]
                self._looks.appendleft((number, known))
                return number
            if place == 0 and fine > CURSOR_SHARE:
                self._looks.clear()
                break
        self._count += 1
        self._looks.appendleft((self._count, look))
        return self._count


def _changed_shares(before: Look, after: Look) -> list[float]:
    """Return the share of the cells of each size that changed by more than noise."""
    changes = (np.abs(a - b) > noise for a, b, (_, noise) in zip(before, after, NOISE, strict=True))
    return [np.count_nonzero(each.view(np.uint32)) / each[..., 0].size for each in changes]


def _pauses(looks: Sequence[int]) -> Iterator[range]:
    """Divide the frames into stretches whose only changes are those that come again and again."""
    changes = {at: frozenset(pair) for at, pair in enumerate(pairwise(looks), 1) if pair[0] != pair[1]}
    counts = Counter(changes.values())
    starts = [at for at, change in changes.items() if counts[change] < LEAST_BLINKS]
    return (range(start, stop) for start, stop in pairwise([0, *starts, len(looks)]))
