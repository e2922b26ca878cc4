"""From the settings and an image to its plan. Every default that depends on the image is decided here."""

from __future__ import annotations

from math import inf

from quantize.color.pixel_art import MOST_DRAWN
from quantize.model import Palette
from quantize.options.constraints import retouching_of
from quantize.options.effort import PRESETS
from quantize.options.resolving import dither_of, remapping_of, usual_lossy
from quantize.options.settings import DIFFUSED_BY_LOSSY_STEP, Settings
from quantize.options.values import DEFAULT_LOSSY, MAX_COLORS, Count
from quantize.palette.monotonic import MOST_MONOTONIC, ROW_BEFORE
from quantize.pipeline.guards import GOOD_SCORE, guards_for, reduces_by_default
from quantize.pipeline.kinds import recognise
from quantize.pipeline.palettes import completed, fewest_colors, most_colors
from quantize.pipeline.plan import Dials, Plan
from quantize.pipeline.prepare import PreparedImage
from quantize.pipeline.solver import Goal
from quantize.pipeline.true_color_plan import true_color_for
from quantize.read.decode import probe


def make_plan(image: PreparedImage, settings: Settings, colors: Count | None = None) -> Plan:
    """Return the plan for an image. `colors` stands for that option, in a row of a sweep."""
    options, fitting, histogram = settings.options, settings.fitting, image.histogram
    colors = colors or options.colors
    has_target = options.quality is not None or options.max_size is not None
    least_score = GOOD_SCORE if settings.is_guarded else settings.floor or None
    goal = Goal(least_score if options.quality is None else options.quality, options.max_size)

    palette = (
        completed(Palette(settings.palette), histogram, image.pinned) if settings.palette else Palette(())
    )
    most = len(palette) or most_colors(histogram, colors, settings, image.pinned)
    fewest = len(palette) or min(fewest_colors(histogram, fitting.lock, image.pinned), most)
    has_room = len(histogram) <= most and not image.is_footage
    is_moved = has_room and fitting.allowed.is_confined  # its colours need only be moved to allowed ones
    is_exact = (
        palette.holds(histogram) if palette else len(histogram) <= most and _holds_all(image, settings, most)
    )

    guards, (lossy, most_lossy) = guards_for(image, settings, colors), _lossy(image, settings)
    keeps_look = reduces_by_default(image, settings, colors) and not guards.why_exact
    is_exact = is_exact and not keeps_look
    lossy = min(options.lossy or 0, most_lossy) if is_moved or (is_exact and not image.is_footage) else lossy
    is_steadied = options.lossy != 0 and not (options.plain or is_moved or settings.is_guarded)
    chooses_colors = colors is None and options.lossy != 0 and not is_exact
    drops_frames = has_target and options.fps is None and not (settings.is_guarded or options.despeckle)
    dials = Dials(fewest, most, lossy, most_lossy, chooses_colors, drops_frames)

    may_dither = not (is_moved and len(histogram) <= MOST_DRAWN)
    remapping = remapping_of(options, options.effort, may_dither)
    is_fitted = not (palette or fitting.allowed.is_confined)
    is_free = colors in (None, MAX_COLORS) and not (palette or remapping.is_by_choice)
    can_gain = image.picture.is_animated and not (histogram.has_alpha or len(histogram) <= most)
    changes_palette = (
        image.format.changes_palette and is_free and can_gain and len(fitting.lock) < MAX_COLORS // 2
    )
    is_ordered = colors is not None and (most <= MOST_MONOTONIC or most in ROW_BEFORE)
    is_refitted = is_fitted and remapping.dither == "auto" and not changes_palette
    return Plan(
        kinds=recognise(image, settings),
        goal=goal,
        has_target=has_target,
        ceiling=_ceiling(image)
        if colors is None and options.lossy in (None, DEFAULT_LOSSY) and not has_target
        else None,
        dials=dials,
        guards=guards,
        is_exact=is_exact,
        true_color=true_color_for(image, settings, colors, guards, may_lose=most_lossy == inf),
        keeps_look=keeps_look,
        palette=palette,
        fitting=fitting,
        orders_wcss=is_fitted and is_ordered and not (options.plain or options.effort == "best"),
        refits=PRESETS[options.effort].refits * is_refitted,
        remapping=remapping,
        draft_remapping=remapping_of(options, "default", may_dither),
        steadiness=DEFAULT_LOSSY * (is_steadied and options.quality is None),
        changes_palette=changes_palette,
        retouching=retouching_of(options),
        effort=options.effort,
    )


def _holds_all(image: PreparedImage, settings: Settings, most: int) -> bool:
    """Whether a fitted palette will have every colour of an image that has no more than it does."""
    if settings.fitting.allowed.is_confined:
        return False
    return len({*settings.fitting.lock, *Palette.from_array(image.histogram.colors).colors}) <= most


def _ceiling(image: PreparedImage) -> int | None:
    """Return the bytes of a GIF that is being made smaller. The shades of resampling could outweigh that."""
    picture = image.picture
    if not (picture.is_resized and picture.source_format == image.format.name == "gif"):
        return None
    source = probe(image.source)
    return picture.source_bytes if picture.width * picture.height < source.width * source.height else None


def _lossy(image: PreparedImage, settings: Settings) -> tuple[float, float]:
    """Return the level of `lossy` for an image that has to be reduced, and the most for a target."""
    options = settings.options
    if not image.format.is_compressed:  # only the number of colours changes its size
        return 0, 0
    is_open = options.lossy is None and dither_of(options) in DIFFUSED_BY_LOSSY_STEP
    return usual_lossy(options), inf if is_open else usual_lossy(options)
