"""One image at many palette sizes: what each costs and buys, and which to use."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Unpack, get_args

import numpy as np

from quantize.cluster.selection import Choice
from quantize.cluster.tables import sorted_ks
from quantize.color.gamut import in_srgb
from quantize.color.histogram import count_frames
from quantize.convert.measure import measure
from quantize.convert.pipeline import best_file
from quantize.convert.prepare import PreparedImage, prepare
from quantize.errors import ArgumentError
from quantize.keywords import SweepKeywords, make_options, takes
from quantize.metrics.fidelity import delta_e, ssim
from quantize.metrics.judge import Judge
from quantize.metrics.ssimulacra2 import SMALLEST_SIDE
from quantize.model import Bytes, Palette
from quantize.options import MAX_COLORS, Color, Select
from quantize.palette.auto_k import ColorCount
from quantize.parallel import parallel_map
from quantize.read.decode import Source
from quantize.settings import Settings, resolve

DEFAULT_KS = (*range(1, 17), 24, 32, 48, 64, 128, 256)
LOOKS_RIGHT = 80  # the SSIMULACRA2 score at which two images are hard to tell apart side by side
UNNOTICED_DELTA_E = 1  # stands in for that on images too small to score
PIXELS_IN_FLIGHT = 1 << 23  # rows run side by side up to this; past it, threads work inside one row


@dataclass(frozen=True)
class Row:
    """What `convert` gives at one k. A figure that is undefined or was not computed is None."""

    k: int
    wcss: float
    bytes: int
    ratio: float
    raw_ratio: float
    psnr: float | None
    ssim: float | None
    delta_e: float
    ssimulacra2: float | None
    silhouette: float | None
    calinski_harabasz: float | None
    gap: float | None
    gap_se: float | None
    kept: bool  # `convert` keeps the original, so the figures are the original's
    colors: int
    palette: Palette = field(repr=False)  # with shares of the visible pixels, as written

    @property
    def is_reduced(self) -> bool:
        """Whether the file has at most k colours, which `convert` does not force when that would do harm."""
        in_use = np.count_nonzero(self.palette.shares or ())  # a table that is kept may be longer
        return bool(self.colors <= self.k or 0 < in_use <= self.k)

    def reaches(self, score: float) -> bool:
        good = self.delta_e <= UNNOTICED_DELTA_E if self.ssimulacra2 is None else self.ssimulacra2 >= score
        return good and self.is_reduced


@dataclass(frozen=True)
class Sweep:
    """A row for each k, in order, and the two answers drawn from them. Iterating gives the rows."""

    rows: tuple[Row, ...]
    choices: Mapping[Select, Choice] = field(repr=False)  # empty if no k was small enough to judge
    dominant: int | None  # the k that `auto` takes from them, if they had enough to compare
    groups: Palette = field(repr=False)  # the centres of the dominant colours, with shares

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __getitem__(self, index: int) -> Row:
        return self.rows[index]

    @property
    def chosen(self) -> dict[str, int | None]:
        """Each method's number of dominant colours, counting the entry that transparency takes."""
        ks = {method: choice.k for method, choice in self.choices.items()}
        return {method.replace("-", "_"): ks.get(method) for method in get_args(Select)}

    @property
    def recommended(self) -> Row:
        """The first row that looks right or, if none does, one that keeps the original or comes closest."""

        def closeness(row: Row) -> tuple[bool, float]:
            return row.kept or row.is_reduced, -row.delta_e if row.ssimulacra2 is None else row.ssimulacra2

        return self.first_reaching(LOOKS_RIGHT) or max(self.rows, key=closeness)

    @property
    def looks_right(self) -> bool:
        return self.recommended.reaches(LOOKS_RIGHT)

    def first_reaching(self, score: float) -> Row | None:
        return next((row for row in self.rows if row.reaches(score)), None)


@takes(SweepKeywords)
def sweep(source: Source, ks: Iterable[int] = DEFAULT_KS, **keywords: Unpack[SweepKeywords]) -> Sweep:
    """Convert and measure an image at each of `ks`. The keywords are those of `convert` that leave k open."""
    options = make_options(**keywords)
    settings, usable = resolve(options), usable_ks(ks, options.lock)
    image = prepare(source, options.format, settings, options.threads)
    return sweep_image(image, usable, settings, options.threads)


def usable_ks(ks: Iterable[int], lock: Iterable[Color]) -> list[int]:
    """Return `ks` in order, without those too small for the locked colours."""
    locked = len(set(lock))
    usable = [k for k in sorted_ks(ks, MAX_COLORS) if k >= locked]
    if not usable:
        raise ArgumentError(f"{locked} locked colours do not fit in any k given")
    return usable


def sweep_image(
    image: PreparedImage,
    ks: list[int],
    settings: Settings,
    cores: int,
    visit: Callable[[Row, Bytes], None] | None = None,
) -> Sweep:
    """Measure every k. `visit` gets each row with its first frame, on any thread, before that is dropped."""
    count = ColorCount(image.histogram, settings.stages.fitting, ks)
    choices = {method: choice for method in get_args(Select) if (choice := count.choose(method))}
    picture, original = image.reference, image.reference.pixels
    side_by_side = min(cores, len(ks), max(1, PIXELS_IN_FLIGHT // picture.area))
    threads = cores // side_by_side
    scorer = (
        Judge(original, picture.gamut, threads)
        if min(picture.width, picture.height) >= SMALLEST_SIDE
        else None
    )

    def measure_row(k: int) -> Row:
        choice = best_file(image, settings.with_colors(k), threads)
        result, pixels = measure(image, choice, settings, threads), choice.candidate.shown(image)
        srgb, srgb_original = in_srgb(pixels, picture.gamut), in_srgb(original, picture.gamut)
        row = Row(
            k=k,
            wcss=result.wcss,
            bytes=len(result.data),
            ratio=result.ratio,
            raw_ratio=result.raw_ratio,
            psnr=result.psnr,
            ssim=ssim(srgb_original, srgb, threads),
            delta_e=delta_e(srgb_original, srgb, threads),
            ssimulacra2=scorer.score(pixels) if scorer else None,
            silhouette=_at(k, choices.get("silhouette"))[0],
            calinski_harabasz=_at(k, choices.get("calinski-harabasz"))[0],
            gap=_at(k, choices.get("gap"))[0],
            gap_se=_at(k, choices.get("gap"))[1],
            kept=result.kept is not None,
            colors=result.colors,
            palette=_with_shares(result.palette, pixels, threads),
        )
        if visit:
            visit(row, srgb.first)
        return row

    rows = tuple(parallel_map(measure_row, ks, side_by_side))
    if not choices or choices["elbow"].doubt == "too few values":
        return Sweep(rows, choices, None, Palette((), ()))
    return Sweep(rows, choices, count.auto(), count.groups())


def _at(k: int, choice: Choice | None) -> tuple[float | None, float | None]:
    """Return a method's score at k, and its error."""
    if choice is None or k not in choice.ks:
        return None, None
    index = choice.ks.index(k)
    return choice.scores[index], choice.errors[index] if choice.errors else None


def _with_shares(palette: Palette, pixels: Iterable[Bytes], threads: int) -> Palette:
    if not len(palette):
        return palette
    visible = count_frames(pixels, threads).visible
    shares = dict(
        zip(Palette.from_array(visible.colors).colors, visible.counts / np.sum(visible.counts), strict=True)
    )
    return replace(palette, shares=tuple(float(shares.get(color, 0)) for color in palette.colors))
