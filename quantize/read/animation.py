"""Whole frames from the patches that GIF, APNG and WebP store, as browsers play them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from quantize.arrays import Bytes
from quantize.model import Box, Frame
from quantize.read.base import Header, StoredPatch
from quantize.read.samples import Table, ToSrgb
from quantize.updates import Update

Read = Callable[[StoredPatch], Bytes]
Paint = Callable[[StoredPatch, Bytes], Bytes]  # returns what a patch makes of the part that lies under it


def compose(header: Header, patches: Sequence[StoredPatch], read: Read) -> Iterator[Frame]:
    """Put together the pixels that `read` gives."""
    for shown, duration in _whole(header, patches, read, np.zeros(4, np.uint8), _blend):
        yield Frame(shown, duration)


def compose_indices(
    header: Header, patches: Sequence[StoredPatch], read: Read, table: Table, to_srgb: ToSrgb | None
) -> Iterator[Frame]:
    """Put together the indices that `read` gives, for patches that `stay_in` the table."""
    alphas = table.entries()[:, 3]

    def blend(under: Bytes, indices: Bytes) -> Bytes:
        return np.where(alphas.take(indices), indices, under)

    for shown, duration in _whole(header, patches, read, np.array(alphas.argmin(), np.uint8), blend):
        yield table.paint(shown, to_srgb, duration)


def compose_updates(header: Header, patches: Sequence[StoredPatch], paint: Paint) -> Iterator[Update]:
    """Yield only the part of each frame that its patch, or the disposal of the one before, has touched."""
    for canvas, box, duration in _play(header, patches, paint, np.zeros(4, np.uint8)):
        yield Update(box, canvas[box.area].copy(), duration)


def stay_in(table: Table, header: Header, patches: Sequence[StoredPatch]) -> bool:
    """Whether whole frames show only entries: no blend of two, and no bare canvas without a clear one."""
    alphas = set(table.alphas[:256])
    if alphas - {0, 255} and any(patch.blends for patch in patches[1:]):
        return False
    is_bare = True
    for patch in patches if 0 not in alphas else ():
        if is_bare and patch.box != (0, 0, header.height, header.width):
            return False
        is_bare = patch.afterwards == "clear" or (is_bare and patch.afterwards == "restore")
    return True


def _whole(
    header: Header,
    patches: Sequence[StoredPatch],
    read: Read,
    clear: Bytes,
    blend: Callable[[Bytes, Bytes], Bytes],
) -> Iterator[tuple[Bytes, float]]:
    def paint(patch: StoredPatch, under: Bytes) -> Bytes:
        part = read(patch)[: under.shape[0], : under.shape[1]]
        return blend(under, part) if patch.blends and patch is not patches[0] and part.size else part

    if len(patches) == 1 and patches[0].box == (0, 0, header.height, header.width):
        yield read(patches[0]), 0
        return
    for canvas, _, duration in _play(header, patches, paint, clear):
        yield canvas.copy(), duration


def _play(
    header: Header, patches: Sequence[StoredPatch], paint: Paint, clear: Bytes
) -> Iterator[tuple[Bytes, Box, float]]:
    """Yield the one canvas after each patch, with the box that has changed and the duration.

    The canvas starts clear, and patches are cut off at its edge.
    """
    canvas = np.full((header.height, header.width, *clear.shape), clear)
    disposed: Box | None = Box.of(canvas)
    for patch in patches:
        under, box = canvas[patch.box.area], patch.box.overlap(Box.of(canvas))
        left_behind = under.copy() if patch.afterwards == "restore" else clear
        under[...] = paint(patch, under)
        yield canvas, (box or disposed or Box(0, 0, 1, 1)).joined(disposed), patch.duration
        disposed = None
        if patch.afterwards != "keep":
            under[...], disposed = left_behind, box


def _blend(under: Bytes, pixels: Bytes) -> Bytes:
    from PIL import Image

    return np.asarray(Image.alpha_composite(Image.fromarray(under), Image.fromarray(pixels)))
