"""A still without a table: its own pixels, or those of a reduced file."""

from __future__ import annotations

from dataclasses import replace

from quantize.arrays import Bytes
from quantize.color.histogram import count_colors
from quantize.model import Frame, IndexedFrame, Palette, Picture
from quantize.palette.order import in_table_order
from quantize.pipeline.candidate import Encoding
from quantize.pipeline.plan import Plan
from quantize.pipeline.prepare import PreparedImage
from quantize.remap.exact import as_stored, look_up
from quantize.write.formats import OutputFormat, Packing
from quantize.write.png_samples import least_samples

# A finished file takes at least these shares of its estimate and of a quick file. Work stops if that is
# too large already.
LEAST_OF_ESTIMATE, LEAST_OF_QUICK = 0.7, 0.88
MOST_THOROUGH = 1 << 21  # bytes of a quick file, past which the wait is felt


def exact_true_color(image: PreparedImage, plan: Plan, threads: int, limit: float) -> Encoding | None:
    """Store the source's pixels in the fewest bits, or return None unless that is under `limit` bytes."""
    hidden = image.picture.storage.pixels if plan.true_color.keeps_hidden else None
    pixels = image.picture.pixels.first if hidden is None else hidden
    data = _file_under(limit, pixels, image, Packing(plan.effort, threads=threads))
    return Encoding(data, Palette(()), None, is_exact=True) if data else None


def with_same_values(image: PreparedImage, plan: Plan, threads: int, limit: float) -> Encoding | None:
    """Store the source in under `limit` bytes, or return None. Its colour type and any table stay."""
    picture, storage, packing = image.picture, image.picture.storage, Packing(plan.effort, threads=threads)
    is_grey, data = storage.model == "grey", None
    if storage.table and storage.hidden == "none":
        frames = as_stored(picture.frames, storage.table)
        data = image.format.write(picture, frames, packing._replace(is_grey=is_grey))
    elif storage.model != "indexed":
        pixels = picture.pixels.first if storage.pixels is None else storage.pixels
        data = _file_under(limit, pixels, image, packing._replace(model="grey" if is_grey else "color"))
    return Encoding(data, Palette(()), None, is_exact=True) if data and len(data) < limit else None


def without_table(reduced: Encoding, image: PreparedImage, plan: Plan, threads: int) -> Encoding:
    """Return a reduced still in true colour if that is smaller, as it often is for a small icon."""
    pixels, packing = reduced.shown(image).first, Packing(plan.effort, threads=threads)
    if not (data := _file_under(len(reduced.data), pixels, image, packing)):
        return reduced
    # A second run would give these pixels a table anew, and must find nothing to gain by it.
    histogram = count_colors(pixels)
    palette = in_table_order(Palette.from_array(histogram.colors).colors, (), histogram)
    frames = [IndexedFrame(look_up(pixels, palette), palette)]
    data = min(image.format.write(image.picture, frames, packing), data, key=len)
    return replace(reduced, data=data, palette=palette, frames=frames)


def quick_file(pixels: Bytes, picture: Picture, format: OutputFormat, packing: Packing) -> bytes:
    assert format.write_true_color
    return format.write_true_color(picture, [Frame(pixels)], packing._replace(is_thorough=False))


def packed_again(
    quick: bytes, pixels: Bytes, picture: Picture, format: OutputFormat, packing: Packing
) -> bytes:
    """Return a smaller file than the `quick` one of the same pixels, where more time can give one."""
    assert format.write_true_color
    if format.cost_model != "deflate" or (len(quick) > MOST_THOROUGH and packing.effort != "best"):
        return quick
    return min(quick, format.write_true_color(picture, [Frame(pixels)], packing), key=len)


def _file_under(limit: float, pixels: Bytes, image: PreparedImage, packing: Packing) -> bytes | None:
    if LEAST_OF_ESTIMATE * least_samples(pixels, packing.model).estimated_size >= limit:
        return None
    data = quick_file(pixels, image.picture, image.format, packing)
    if LEAST_OF_QUICK * len(data) < limit:
        data = packed_again(data, pixels, image.picture, image.format, packing)
    return data if len(data) < limit else None
