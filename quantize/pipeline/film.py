"""Quantizing an animation: holding it steady, giving its frames palettes, and merging equal ones."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

from quantize.arrays import Bytes
from quantize.color.alpha import threshold_alpha
from quantize.metrics.film_meter import FilmMeter
from quantize.model import Frame, IndexedFrame, Palette
from quantize.options.settings import Goal, Stages
from quantize.pipeline.candidate import Candidate
from quantize.pipeline.palettes import changes_palette
from quantize.pipeline.prepare import PreparedImage
from quantize.remap.dither import Remapper
from quantize.remap.film import remap_film
from quantize.remap.merging import frames_to_write
from quantize.remap.spool import Spool
from quantize.support.parallel import ahead
from quantize.write.formats import Packing


def quantize_film(
    image: PreparedImage,
    palette: Palette,
    table: Palette,
    lossy: float,
    goal: Goal,
    stages: Stages,
    threads: int,
) -> Candidate:
    """`table` is `palette` with any clear entry that the format takes. It suits the animation as a whole."""
    remapper = Remapper(image.histogram, table, stages.remapping, threads)
    meter, spool = FilmMeter(image.picture), Spool()
    sources: deque[Bytes] = deque()

    def frames() -> Iterator[Frame]:
        for frame in ahead(image.reference.frames, threads if image.picture.is_long else 1):
            sources.append(frame.pixels)
            keeps_alpha = image.picture is image.reference
            yield frame if keeps_alpha else Frame(threshold_alpha(frame.pixels), frame.duration)

    def seen(frames: Iterable[IndexedFrame]) -> Iterator[IndexedFrame]:
        for frame in frames:
            meter.see(sources.popleft(), frame)
            yield frame

    indexed = remap_film(
        frames(),
        remapper,
        lossy=lossy,
        steadiness=lossy or goal.steadiness,
        frame_count=len(image.picture.frames),
        frame_pixels=image.picture.width * image.picture.height,
        cost_model=image.format.cost_model,
        stores_table=image.format.table_room is not None,
        scene_fitting=stages.scene_fitting if changes_palette(image, goal, stages) else None,
    )
    packing = Packing(stages.effort, False, not remapper.dithers, threads)
    written, numbers = frames_to_write(spool.record(seen(ahead(indexed, threads))), goal.is_guarded), count()
    data = image.format.write(
        image.picture, (frame for frame, _ in zip(written, numbers, strict=False)), packing
    )
    made = Candidate(data, palette, spool, is_exact=False, meter=meter, frame_count=next(numbers))
    if not changes_palette(image, goal, stages):
        return made
    first = next(iter(spool)).palette
    return replace(made, palette=first if len(meter.colors) == len(first) else Palette(()), overall=palette)
