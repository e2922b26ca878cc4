"""What is allowed for one image. It is made once, and all that follows obeys it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from quantize.model import Palette
from quantize.options.constraints import Retouching
from quantize.options.settings import Fitting, Remapping
from quantize.options.values import Effort
from quantize.pipeline.guards import Guards
from quantize.pipeline.solver import Goal


class Dials(NamedTuple):
    """How far each dial of a trial may be turned."""

    fewest_colors: int
    most_colors: int
    lossy: float  # of the default file
    most_lossy: float
    chooses_colors: bool  # the default file may have fewer than the most colours
    drops_frames: bool


class TrueColor(NamedTuple):
    """Which files of a still may do without a table."""

    exact: bool = False  # the source's pixels, where the original would be kept
    competes: bool = False  # and wherever else they are the smaller
    reduced: bool = False  # those of a palette
    rounded: bool = False  # those of the ladder of precision
    same_values: bool = False  # the source's as a program reads them, although the guards keep the original
    keeps_hidden: bool = False  # an exact file has the colours under alpha 0
    marks: tuple[bytes, ...] = ()  # blocks by which a later run knows a rounded file


@dataclass(frozen=True)
class Plan:
    kinds: dict[
        str, float
    ]  # how far the image is of each; they add up to 1, and one of 0 serves only targets
    goal: Goal
    has_target: bool  # else the goal is only a floor under the default file
    ceiling: int | None  # bytes; if the default file has more, one that fits competes with it
    dials: Dials
    guards: Guards
    is_exact: bool  # the most colours hold every pixel as it is
    true_color: TrueColor
    keeps_look: bool  # it is a finished animation, whose default file is the smallest that looks the same

    palette: Palette  # if not empty, it is used whole and none is fitted
    fitting: Fitting
    orders_wcss: bool  # the palette of the most colours has no higher WCSS than a smaller one would
    refits: int  # times that a palette is moved to suit the indices of a draft
    remapping: Remapping
    draft_remapping: Remapping
    steadiness: float  # the level of `lossy` at which frames are held still where that step is off
    changes_palette: bool  # from frame to frame
    retouching: Retouching
    effort: Effort
