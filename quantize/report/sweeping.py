"""One image at many palette sizes: what each costs and buys, and which to use."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Unpack, get_args

import numpy as np

from quantize.arrays import Bytes
from quantize.cluster.selection import Choice
from quantize.cluster.tables import sorted_ks
from quantize.color.gamut import in_srgb
from quantize.color.histogram import count_frames
from quantize.errors import ArgumentError, InputError, TargetError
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
from quantize.pipeline.candidate import Encoding
from quantize.pipeline.keywords import make_options, takes
from quantize.pipeline.measure import measure
from quantize.pipeline.prepare import PreparedImage, prepare
from quantize.pipeline.run import best_file
from quantize.read.files import AnySource, rereadable_film
from quantize.report.sampling import in_memory, sample_of
from quantize.result import Result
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

Visit = Callable[[int | None, PreparedImage, Encoding], None]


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
    is_estimate: bool = False  # the figures, apart from the methods' scores, come from a sample

    @property
    def is_reduced(self) -> bool:
        """Whether the file has at most k colours, which `convert` does not force when that would do harm."""
        in_use = np.count_nonzero(self.palette.shares or ())  # a table that is kept may be longer
        has_many_palettes = self.k == MAX_COLORS and self.psnr is not None  # one for each frame
        return bool(self.colors <= self.k or 0 < in_use <= self.k or has_many_palettes)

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
    groups: Palette = field(repr=False)  # the dominant colours as they were counted, with their shares
    smallest: Result | None = field(repr=False, compare=False)  # of the new files that look right
    smallest_k: int | None  # the row that it is, or None if `quality=80` makes it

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
        """The smallest row that looks right or keeps the original. If there is none, the closest."""
        if good := [row for row in self.rows if row.kept or row.reaches(LOOKS_RIGHT)]:
            advised = None if self.keep_original else self.smallest_k
            return min(good, key=lambda row: (row.k != advised, row.bytes, -row.quality))
        return max(self.rows, key=lambda row: (row.is_reduced, row.quality, -row.bytes))

    @property
    def looks_right(self) -> bool:
        return self.recommended.reaches(LOOKS_RIGHT)

    @property
    def keep_original(self) -> bool:
        """Whether the source's own file is the smallest that looks right."""
        size = len(self.smallest.data) if self.smallest else math.inf
        return self.original_bytes is not None and size >= self.original_bytes

    def marks(self, row: Row) -> list[str]:
        """Return the words that single a row out."""
        is_best, is_advised = row is self.recommended, row.k == self.smallest_k and not self.keep_original
        applies = {
            "dominant": row.k == self.dominant,
            "recommended": is_advised,
            "best k": is_best and self.looks_right and not (is_advised or row.kept),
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
        from quantize.display.figures import COLUMNS, size_text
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
        if self.smallest and not self.keep_original:
            keyword = f"colors={self.smallest_k}" if self.smallest_k else f"quality={LOOKS_RIGHT}"
            size = size_text(len(self.smallest.data))
            advice = notebook.paragraph(f"The smallest file that looks right takes {size}, with {keyword}.")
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
    image: PreparedImage, ks: list[int], settings: Settings, cores: int, visit: Visit | None = None
) -> Sweep:
    """Measure every k, and search for the smallest file that looks right.

    `visit` gets each file on any thread: its k or None for the search's, and the image or its sample.
    """
    count = ColorCount(image.histogram, settings.fitting, ks)
    ks, image = usable_ks(ks, image, settings), in_memory(image)
    choices = {method: choice for method in get_args(Select) if (choice := count.choose(method))}
    sample = sample_of(image, len(ks))
    ordered = {each: dict[int, Palette]() for each in (image, sample)}  # they may be of different kinds
    good: dict[int | None, Result] = {}  # the files that look right in every part

    def measure_rows(image: PreparedImage, ks: list[int], visit: Visit | None) -> list[Row]:
        picture, original = image.reference, image.reference.pixels
        side_by_side = min(cores, len(ks), max(1, PIXELS_IN_FLIGHT // picture.area))
        threads, is_scored = cores // side_by_side, min(picture.width, picture.height) >= SMALLEST_SIDE
        scorer, srgb_original = Scorer(original, picture.gamut, threads), in_srgb(original, picture.gamut)

        def measure_row(k: int) -> Row:
            chosen = best_file(image, settings, threads, k, ordered[image])
            pixels = chosen.encoding.shown(image)
            pixels = pixels if picture.is_long else Stream.of(pixels)  # painted once, for all the figures
            srgb = in_srgb(pixels, picture.gamut)
            scores = scorer.scores(pixels) if chosen.scores.is_estimate else chosen.scores
            result = measure(image, chosen._replace(scores=scores), settings, threads)
            may_be_advised = image is not sample and not result.kept and scores.grade >= LOOKS_RIGHT
            if may_be_advised and scorer.subject_score(pixels) >= LOOKS_RIGHT:
                good[k] = result
            if visit:
                visit(k, image, chosen.encoding)
            return Row(
                k=k,
                wcss=result.wcss,
                bytes=len(result.data),
                ratio=result.ratio,
                raw_ratio=result.raw_ratio,
                psnr=result.psnr,
                ssim=ssim(srgb_original, srgb, threads),
                delta_e=delta_e(srgb_original, srgb, threads),
                ssimulacra2=scores.whole if is_scored else None,
                silhouette=_at(k, choices.get("silhouette"))[0],
                calinski_harabasz=_at(k, choices.get("calinski-harabasz"))[0],
                gap=_at(k, choices.get("gap"))[0],
                gap_se=_at(k, choices.get("gap"))[1],
                kept=result.kept is not None,
                colors=result.colors,
                palette=_with_shares(result.palette, pixels, threads),
            )

        return parallel_map(measure_row, ks, side_by_side)

    if sample:
        # An exact file is coded in another way than a reduced one, so the last of each is made both ways.
        parts: dict[bool, Row] = {}
        for k in reversed(ks):
            [part] = measure_rows(sample, [k], None)
            parts.setdefault(part.psnr is None, part)
            if part.psnr is not None:
                break
        wholes = {is_exact: measure_rows(image, [part.k], visit)[0] for is_exact, part in parts.items()}
        rows, share = list(wholes.values()), sample.picture.area / image.picture.area
        for row in measure_rows(sample, [k for k in ks if all(k != whole.k for whole in rows)], visit):
            like = row.psnr is None and True in parts
            rows.append(_estimate(row, parts[like], wholes[like], share, image))
        rows.sort(key=lambda row: row.k)
    else:
        rows = measure_rows(image, ks, visit)
    if searched := _search(image, settings, cores, visit):
        good[None] = searched
    best = min((k for k in (*ks, None) if k in good), key=lambda k: len(good[k].data), default=None)
    auto = count.auto() if choices and choices["elbow"].doubt != "too few values" else None
    dominant = None if auto is None else next((k for k in ks if k >= auto), None)
    groups = count.groups(auto) if auto and dominant else Palette(())
    return Sweep(
        tuple(rows), choices, dominant, count.basis, image.picture.source_bytes, groups, good.get(best), best
    )


def _search(image: PreparedImage, settings: Settings, threads: int, visit: Visit | None) -> Result | None:
    """Return what `convert --quality 80` writes with these settings, unless that is the original or fails."""
    options = copy(settings.options)
    options.quality = LOOKS_RIGHT
    settings = settings._replace(options=options)
    try:
        chosen = best_file(image, settings, threads)
    except TargetError:
        return None
    if chosen.kept:
        return None
    result = measure(image, chosen, settings, threads)
    if visit:
        visit(None, image, chosen.encoding)
    return replace(result, palette=_with_shares(result.palette, chosen.encoding.shown(image), threads))


def _estimate(row: Row, part: Row, whole: Row, share: float, image: PreparedImage) -> Row:
    """Return a sample's row as an estimate for the image.

    One k was made both ways, and its bytes and its loss tell how the `part` stands to the `whole`.
    """
    scale = 1 / share if part.kept or whole.kept else whole.bytes / part.bytes
    size, score = row.bytes if row.kept else round(row.bytes * scale), row.ssimulacra2
    if score is not None and part.psnr is not None and whole.psnr is not None and part.quality < 100:
        score = round(100 - (100 - score) * (100 - whole.quality) / (100 - part.quality), 1)
    ratio, raw_ratio = (image.picture.source_bytes or image.raw_bytes) / size, image.raw_bytes / size
    return replace(row, bytes=size, ratio=ratio, raw_ratio=raw_ratio, ssimulacra2=score, is_estimate=True)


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
