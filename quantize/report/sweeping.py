"""One image at many palette sizes: what each costs and buys, and which to use."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Unpack, get_args

import numpy as np

from quantize.arrays import Bytes
from quantize.cluster.selection import Choice
from quantize.cluster.tables import sorted_ks
from quantize.color.gamut import in_srgb
from quantize.color.histogram import count_frames
from quantize.errors import ArgumentError, InputError
from quantize.keywords import make_options, takes
from quantize.metrics.fidelity import delta_e, ssim
from quantize.metrics.scorer import Scorer
from quantize.metrics.ssimulacra2 import SMALLEST_SIDE
from quantize.model import Palette
from quantize.options.resolving import resolve
from quantize.options.settings import Settings
from quantize.options.table import SweepKeywords
from quantize.options.values import MAX_COLORS, Color, Select
from quantize.palette.auto_k import MOST_DOMINANT, Basis, ColorCount
from quantize.palette.fit import least_k
from quantize.pipeline.measure import measure
from quantize.pipeline.prepare import PreparedImage, prepare
from quantize.pipeline.run import best_file
from quantize.read.files import AnySource, rereadable_film
from quantize.support.parallel import parallel_map
from quantize.support.stream import Stream

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from quantize.display.charts import Chart

ELBOW_TITLE = "Within-cluster sum of squares by number of colours"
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

    @property
    def quality(self) -> float:
        """Higher is better."""
        return -self.delta_e if self.ssimulacra2 is None else self.ssimulacra2

    def reaches(self, score: float) -> bool:
        good = self.delta_e <= UNNOTICED_DELTA_E if self.ssimulacra2 is None else self.ssimulacra2 >= score
        return good and self.is_reduced


@dataclass(frozen=True)
class Sweep:
    """A row for each k, in order, and the two answers drawn from them. Iterating gives the rows."""

    rows: tuple[Row, ...]
    choices: Mapping[Select, Choice] = field(repr=False)  # empty if no k was small enough to judge
    dominant: int | None  # the k that `auto` takes from them, if they had enough to compare
    basis: Basis = field(repr=False)  # which colours the methods looked at
    original_bytes: int | None  # None for pixels that came from memory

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
    def groups(self) -> Palette:
        """The dominant colours with their shares: the visible entries of that k's row."""
        palette = next((row.palette for row in self.rows if row.k == self.dominant), Palette(()))
        shown = [pair for pair in zip(palette.colors, palette.shares or (), strict=True) if pair[1]]
        return Palette(tuple(color for color, _ in shown), tuple(share for _, share in shown))

    @property
    def recommended(self) -> Row:
        """The smallest row that looks right or keeps the original. If there is none, the closest."""
        return self.smallest_reaching(LOOKS_RIGHT) or max(
            self.rows, key=lambda row: (row.is_reduced, row.quality, -row.bytes)
        )

    @property
    def looks_right(self) -> bool:
        return self.recommended.reaches(LOOKS_RIGHT)

    @property
    def keep_original(self) -> bool:
        """Whether the source's own file is the smallest that looks right."""
        row = self.recommended
        if self.original_bytes is None:
            return False
        return row.kept or not self.looks_right or row.bytes >= self.original_bytes

    def smallest_reaching(self, score: float) -> Row | None:
        good = (row for row in self.rows if row.kept or row.reaches(score))
        return min(good, key=lambda row: (row.bytes, -row.quality), default=None)

    def marks(self, row: Row) -> list[str]:
        """Return the words that single a row out."""
        is_best = row is self.recommended
        applies = {
            "dominant": row.k == self.dominant,
            "recommended": is_best and self.looks_right and not self.keep_original,
            "no smaller": is_best and self.looks_right and self.keep_original and not row.kept,
            "closest": is_best and not (self.looks_right or row.kept),
            "original kept": row.kept,
            "not reduced": not (row.kept or row.is_reduced),
        }
        return [word for word, holds in applies.items() if holds]

    def chart(self) -> Chart:
        """Return the elbow plot. Values of k that leap away past 16 would squash the bend, so they go."""
        from quantize.display.charts import curve_chart

        rows = list(self.rows[:3])
        for row in self.rows[3:]:
            if row.k > MOST_DOMINANT and row.k - rows[-1].k > rows[-1].k - rows[-2].k:
                break
            rows.append(row)
        chart = curve_chart(
            "WCSS", [row.k for row in rows], [row.wcss for row in rows], self.dominant, log=True
        )
        return replace(chart, mark=f"dominant, {chart.mark}")

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the rows' WCSS against k on matplotlib axes, or on a new figure."""
        from quantize.display.plot import draw

        return draw(self.chart(), ax)

    def _repr_html_(self) -> str:
        from quantize.display import notebook
        from quantize.display.figures import COLUMNS
        from quantize.display.plot import plot_html

        cells = (
            [
                str(row.k),
                *(column.text(row) for column in COLUMNS),
                notebook.bar(row.palette.hex, row.palette.shares),
                ", ".join(self.marks(row)),
            ]
            for row in self.rows
        )
        table = notebook.table(["k", *(column.title for column in COLUMNS), "Palette", ""], cells)
        advice = (
            notebook.paragraph("The original is the smallest file that looks right.") * self.keep_original
        )
        return plot_html(self.chart(), ELBOW_TITLE) + table + advice


@takes(SweepKeywords)
def sweep(source: AnySource, ks: Iterable[int] = DEFAULT_KS, **keywords: Unpack[SweepKeywords]) -> Sweep:
    """Convert and measure an image at each of `ks`. The keywords are those of `convert` that leave k open."""
    options = make_options(**keywords)
    settings, asked = resolve(options), checked_ks(ks, options.lock)
    image = prepare(rereadable_film(source), options.format, settings, options.threads)
    return sweep_image(image, asked, settings, options.threads)


def checked_ks(ks: Iterable[int], lock: Iterable[Color]) -> list[int]:
    """Return `ks` in order, if any of them holds the locked colours."""
    locked, asked = len(set(lock)), sorted_ks(ks, MAX_COLORS)
    if asked[-1] < locked:
        raise ArgumentError(f"{locked} locked colours do not fit in any k given")
    return asked


def usable_ks(ks: list[int], image: PreparedImage, settings: Settings) -> list[int]:
    """Leave out the values of k that are too small for the locked colours on this image."""
    fewest = least_k(image.histogram, settings.fitting.lock)
    if ks[-1] < fewest:
        raise InputError(f"with the locked colours this image needs k = {fewest} or more")
    return [k for k in ks if k >= fewest]


def sweep_image(
    image: PreparedImage,
    ks: list[int],
    settings: Settings,
    cores: int,
    visit: Callable[[Row, Bytes], None] | None = None,
) -> Sweep:
    """Measure every k. `visit` gets each row with its first frame, on any thread, before that is dropped."""
    count = ColorCount(image.histogram, settings.fitting, ks)
    ks = usable_ks(ks, image, settings)
    choices = {method: choice for method in get_args(Select) if (choice := count.choose(method))}
    picture, original = image.reference, image.reference.pixels
    side_by_side = min(cores, len(ks), max(1, PIXELS_IN_FLIGHT // picture.area))
    threads = cores // side_by_side
    scorer = (
        Scorer(original, picture.gamut, threads)
        if min(picture.width, picture.height) >= SMALLEST_SIDE
        else None
    )

    srgb_original = in_srgb(original, picture.gamut)
    ordered: dict[int, Palette] = {}

    def measure_row(k: int) -> Row:
        chosen = best_file(image, settings, threads, k, ordered)
        result, pixels = measure(image, chosen, settings, threads), chosen.encoding.shown(image)
        pixels = pixels if picture.is_animated else Stream.of(pixels)  # painted once, for all the figures
        srgb = in_srgb(pixels, picture.gamut)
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
    auto = count.auto() if choices and choices["elbow"].doubt != "too few values" else None
    dominant = None if auto is None else next((k for k in ks if k >= auto), None)
    return Sweep(rows, choices, dominant, count.basis, image.picture.source_bytes)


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
