"""A page that was cleaned: each ink takes one entry, and only a picture on it is dithered."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from quantize.arrays import Bytes, Floats
from quantize.color.spaces import to_vectors
from quantize.model import PICTURE, IndexedFrame, Page, Palette
from quantize.options.settings import Settings
from quantize.options.values import Color
from quantize.pipeline.candidate import Encoding
from quantize.pipeline.kinds.photo import Photo
from quantize.pipeline.prepare import PreparedImage
from quantize.pipeline.solver import Goal, Ladder, Trial
from quantize.remap.exact import translated
from quantize.remap.strips import Held
from quantize.write.formats import Packing

PICTURES_SHARE = 4  # where entries are short, a picture still gets one in so many
SIZE_SLOPE, LOSS_SLOPE = 0.05, 0.3  # for each ink that goes


class Document(Photo):
    may_order_wcss = False

    @staticmethod
    def share(image: PreparedImage, settings: Settings) -> float | None:
        return None if image.picture.page is None else 1

    def ladders(self, goal: Goal, default: Trial) -> Iterable[tuple[Ladder, int]]:
        if self._page.has_pictures:
            return super().ladders(goal, default)
        fewest = self.plan.dials.fewest_colors
        most = max(min(default.colors, len(self._page.inks)), fewest)
        trials = [Trial(colors, 0) for colors in range(most, fewest - 1, -1)]
        return [(Ladder(trials, SIZE_SLOPE, LOSS_SLOPE, luck=0), 0)]

    def fit(self, trial: Trial, pinned: tuple[Color, ...]) -> Palette:
        return super().fit(trial, self.pinned(trial))

    def pinned(self, trial: Trial) -> tuple[Color, ...]:
        if self.plan.fitting.allowed.is_confined:
            return ()
        room = trial.colors - len({*self.plan.fitting.lock} - {self._page.inks[0]})
        return _fewer_inks(self._page, room - room // PICTURES_SHARE * self._page.has_pictures)

    def encode(self, trial: Trial, palette: Palette) -> Encoding:
        if self._page.has_pictures:
            return super().encode(trial, palette)
        frames = [IndexedFrame(translated(self._page.indices, _entries(self._page, palette)), palette)]
        packing = Packing(self.plan.effort, threads=self.threads)
        return Encoding(
            self.image.format.write(self.image.picture, frames, packing), palette, frames, is_packed=True
        )

    def held(self, trial: Trial, palette: Palette) -> Held | None:
        held = translated(self._page.indices, _entries(self._page, palette)).astype(np.int16)
        held[self._page.indices == PICTURE] = -1
        return held

    @property
    def _page(self) -> Page:
        assert self.image.picture.page
        return self.image.picture.page


def _fewer_inks(page: Page, most: int) -> tuple[Color, ...]:
    """Return up to `most` of a page's colours. Ruling goes first, then the paler of the two most alike."""
    washes, rulings, pens = map(list, page.groups)
    gaps = _gaps(page.inks, page.inks)
    while 1 + len(washes) + len(rulings) + len(pens) > most and (washes or rulings or pens):
        pairs = [(gaps[pair], pair, group) for group in (washes, pens) for pair in combinations(group, 2)]
        if rulings or not pairs:
            (rulings or washes or pens).pop()
        else:
            _, pair, group = min(pairs)
            group.remove(min(pair, key=lambda ink: gaps[0, ink]))
    return tuple(page.inks[ink] for ink in (0, *washes, *rulings, *pens))[: max(most, 0)]


def _entries(page: Page, palette: Palette) -> Bytes:
    """Return the entry for each ink: the nearest one that leaves the writing to be seen."""
    gaps = _gaps(page.inks, palette)
    washes, _, pens = (np.array(group, np.intp) for group in page.groups)
    barred = gaps.max() + 1
    gaps[:, palette.array[:, 3] < 255] += 4 * barred
    paper = gaps[0].argmin()
    gaps[pens, paper] += 2 * barred
    for wash in washes:
        gaps[np.ix_(pens, np.flatnonzero(gaps[wash] == 0))] += barred
    gaps[np.ix_(washes, gaps[pens].argmin(axis=1))] += barred
    return np.asarray(gaps.argmin(axis=1), np.uint8)


def _gaps(inks: Palette, palette: Palette) -> Floats:
    """Return the squared distance from each ink to each entry."""
    ours, theirs = (to_vectors(each.array, "oklab") for each in (inks, palette))
    return np.asarray(np.square(ours[:, None] - theirs).sum(axis=2))
