"""The frozen values that pass between stages: Picture, Histogram, Palette and IndexedFrame."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import chain
from struct import iter_unpack
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantize.arrays import LEAST_VISIBLE, Bytes, Counts, Labels, Mask, words
from quantize.errors import ArgumentError
from quantize.options.values import Color
from quantize.support.caching import cached_property
from quantize.support.stream import Stream

VIDEO, SEQUENCE = "video", "frames"  # the source formats that are no image file's
HELD_PIXELS = 1 << 24  # an animation of more is read again for each pass
PAINTED_AT_ONCE = 1 << 15  # pixels
Hidden = Literal["none", "color", "data"]
PICTURE = 255  # among a page's indices, a pixel that is neither paper nor ink
FLAT_SHARES = (0.15, 0.25)  # photographs stay under the first unless much of them is burnt out


def ramp(value: float, start: float, end: float) -> float:
    """Return 0 up to `start`, 1 from `end`, and a straight line between them."""
    return min(max((value - start) / (end - start), 0), 1)


def mix(first: float, second: float, share: float) -> float:
    """Return the value that lies a share of the way from one to another."""
    return first * (1 - share) + second * share


def to_hex(color: Color) -> str:
    """Return `#rrggbb`, or `#rrggbbaa` for a colour that is not opaque."""
    return "#" + bytes(color[:3] if color[3] == 255 else color).hex()


class Text(NamedTuple):
    keyword: str
    value: str
    chunk: tuple[bytes, bytes] | None = None  # the kind and payload that a PNG stored it as


@dataclass(frozen=True)
class Metadata:
    """What is carried from an input to its output, after the `metadata` policy was applied."""

    dpi: tuple[float, float] | None = None
    author: str | None = None
    copyright: str | None = None
    text: tuple[Text, ...] = ()  # all but the credits
    exif: bytes | None = None  # a TIFF structure with no "Exif" prefix and no orientation
    xmp: bytes | None = None
    blocks: tuple[bytes, ...] = ()  # whole chunks or extensions of the output's format, to be copied in


class Gamut(NamedTuple):
    """An RGB space that holds colours which sRGB does not."""

    curve: tuple[float, ...]  # the linear light of each of the 256 levels
    to_srgb: tuple[tuple[float, ...], ...]  # a 3 x 3 matrix, from its linear light to sRGB's
    profile: bytes  # ICC: the source's own, or one made from its other tags
    code_points: tuple[int, int] | None = None  # if the source named the space so, as in ITU-T H.273


@dataclass(frozen=True)
class Storage:
    """What a file's samples are, beyond how they look."""

    model: Literal["color", "grey", "indexed"] = "color"
    depth: int = 8  # bits a sample
    # The one table of all frames, in order and in the picture's colours, but a clear entry keeps its RGB.
    # Grey of up to 8 bits with no alpha channel has the table of its levels.
    table: Palette | None = None
    is_converted: bool = False  # colour management changed the stored values
    is_clipped: bool = False  # and some colours lay outside sRGB
    is_hdr: bool = False
    is_lossy: bool = False  # compressed with loss
    # What lies under alpha 0: only black; some colour, such as a matte or an editor's leftovers; or a whole
    # picture, so that alpha is no transparency. A source with a `table` has "none", as its entries keep it.
    hidden: Hidden = "none"
    # A still's upright pixels with those hidden colours, if it has any and they were not converted or edited.
    pixels: Bytes | None = field(default=None, compare=False, repr=False)


class Page(NamedTuple):
    """What was found on a page that was cleaned."""

    indices: Bytes  # (height, width) into `inks`, or PICTURE
    inks: Palette  # the paper, then the washes, the ruling and the pens
    washes: int  # how many are highlighter or pale fills, which lie under writing
    rulings: int
    has_pictures: bool

    @property
    def groups(self) -> tuple[range, range, range]:
        """The indices of the washes, of the ruling and of the pens."""
        ruling, pens = 1 + self.washes, 1 + self.washes + self.rulings
        return range(1, ruling), range(ruling, pens), range(pens, len(self.inks))


class Frame(NamedTuple):
    """All that is on screen at one time."""

    pixels: Bytes  # (height, width, 4), contiguous, straight alpha; alpha 0 is (0, 0, 0, 0)
    duration: float = 0  # milliseconds
    indices: Bytes | None = None  # (height, width) into the picture's `storage.table`, if it has one


@dataclass(frozen=True, eq=False)
class Picture:
    """What a colour-managed viewer shows, upright and in 8 bits. A still is a stream of one frame."""

    frames: Stream[Frame]
    width: int
    height: int
    plays: int = 0  # times an animation is shown; 0 is for ever
    metadata: Metadata = field(default_factory=Metadata)
    source_format: str | None = None  # "png", "jpeg", ...; None for pixels that came from memory
    source_bytes: int | None = None
    notes: tuple[str, ...] = ()  # what the user should know, such as "first of 3 pages"
    storage: Storage = Storage()
    gamut: Gamut | None = None  # None is sRGB
    is_cropped: bool = False
    is_resized: bool = False
    is_retimed: bool = False
    page: Page | None = None  # if it was cleaned
    name: str = ""  # for a format that names its contents

    @property
    def is_edited(self) -> bool:
        """Whether it was cropped, resized, retimed or cleaned, so that the source cannot stand for it."""
        return self.is_cropped or self.is_resized or self.is_retimed or self.page is not None

    @property
    def is_animated(self) -> bool:
        return len(self.frames) > 1

    @property
    def is_long(self) -> bool:
        return self.is_animated and self.area > HELD_PIXELS

    @property
    def area(self) -> int:
        """The pixels of all frames."""
        return self.width * self.height * len(self.frames)

    @property
    def pixels(self) -> Stream[Bytes]:
        return self.frames.map(lambda frame: frame.pixels)

    def changed(self, change: Callable[[Bytes], Bytes]) -> Picture:
        """Return the picture with each frame's pixels put through `change`."""
        frames = self.frames.map(lambda frame: Frame(change(frame.pixels), frame.duration))
        return replace(self, frames=frames, storage=replace(self.storage, table=None, pixels=None)).held()

    def held(self) -> Picture:
        """Return the picture with its frames in memory, unless it is a long animation."""
        return self if self.is_long else replace(self, frames=Stream.of(self.frames))


@dataclass(frozen=True, eq=False)
class Histogram:
    """Distinct colours, in an order that keeps similar ones together."""

    colors: Bytes  # (n, 4)
    counts: Counts  # (n,) pixels of each colour
    flat: Counts  # (n,) those of them that lie inside an area of that one colour
    gamut: Gamut | None = None
    is_sample: bool = False  # of a film, which has other colours too

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, which: NDArray[np.bool_] | NDArray[np.intp]) -> Histogram:
        rows = which.nonzero()[0] if which.dtype == bool else which
        colors = self.colors.take(rows, axis=0)
        return Histogram(colors, self.counts.take(rows), self.flat.take(rows), self.gamut)

    @cached_property
    def pixels(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def _least_alpha(self) -> int:
        return int(self.colors[:, 3].min(initial=255))

    @property
    def has_alpha(self) -> bool:
        return self._least_alpha < 255

    @property
    def has_clear(self) -> bool:
        return self._least_alpha == 0

    @cached_property
    def has_opaque(self) -> bool:
        return not self.has_alpha or bool(self.colors[:, 3].max() == 255)

    @property
    def visible(self) -> Histogram:
        return self._without_clear if self.has_clear else self

    @cached_property
    def _without_clear(self) -> Histogram:
        return self[self.colors[:, 3] > 0]

    @cached_property
    def flatness(self) -> float:
        """From 0 for a photo to 1 where much of the image is flat, as in screenshots, charts and icons."""
        return ramp(int(self.flat.sum()) / max(self.pixels, 1), *FLAT_SHARES)

    @property
    def is_flat(self) -> bool:
        return self.flatness == 1


@dataclass(frozen=True)
class Palette:
    """Colours in table order. An extracted palette also has each one's share of the visible pixels."""

    colors: tuple[Color, ...]
    shares: tuple[float, ...] | None = None
    names: tuple[str, ...] | None = field(default=None, compare=False)  # a file's; "" where it has none
    counts: tuple[int, ...] | None = field(default=None, compare=False)  # pixels, if picked from a catalogue
    # What `labels` calls. Whoever finds or reads the colours supplies it, with the rule for their shares.
    labeller: Callable[[Palette, Any], Labels] | None = field(default=None, compare=False, repr=False)

    @classmethod
    def from_array(cls, colors: Bytes) -> Palette:
        data = colors.astype(np.uint8, copy=False).tobytes()
        palette = cls(tuple(iter_unpack("4B", data)))
        vars(palette)["array"] = np.ndarray(colors.shape, np.uint8, data)  # or it would be made again
        return palette

    def __len__(self) -> int:
        return len(self.colors)

    def __getitem__(self, index: int) -> Color:
        return self.colors[index]

    @cached_property
    def array(self) -> Bytes:
        """The colours as (k, 4) RGBA, read-only."""
        return np.frombuffer(bytes(chain.from_iterable(self.colors)), np.uint8).reshape(-1, 4)

    @cached_property
    def clear_index(self) -> int | None:
        return next((index for index, color in enumerate(self.colors) if color[3] == 0), None)

    def taken(self, entries: NDArray[np.intp]) -> Palette:
        return Palette(tuple(map(self.colors.__getitem__, entries.tolist())))

    def holds(self, histogram: Histogram) -> bool:
        """Whether every colour of an image is an entry."""
        if len(histogram) > len(self):
            return False
        # `np.isin` would import `numpy.ma`, which takes longer than converting an icon.
        return set(words(histogram.colors).tolist()) <= set(words(self.array).tolist())

    def paint(self, indices: Bytes) -> Bytes:
        """Return the (..., 4) pixels that `indices` stand for."""
        entries, pixels = self.array.view(np.uint32).ravel(), np.empty(indices.shape, np.uint32)
        places, out = indices.reshape(-1), pixels.reshape(-1)
        # `take` is three times as quick as indexing, but it widens all its indices to 64 bits.
        for start in range(0, len(places), PAINTED_AT_ONCE):
            part = slice(start, start + PAINTED_AT_ONCE)
            entries.take(places[part], out=out[part], mode="wrap")
        return pixels[..., None].view(np.uint8)

    @property
    def alphas(self) -> bytes:
        """The alphas up to the last that is not opaque, as PNG stores them."""
        return self.array[:, 3].tobytes().rstrip(b"\xff")

    @property
    def hex(self) -> list[str]:
        return [to_hex(color) for color in self.colors]

    @property
    def captions(self) -> list[str]:
        """Each colour's name, or else its hex."""
        return [name or text for name, text in zip(self.names or self.hex, self.hex, strict=True)]

    def labels(self, source: Any) -> Labels:
        """Return each pixel's index in the palette, by the rule that gave `shares`, or -1 if it has no share.

        `source` is an image as `extract_palette` takes it. The shape is (height, width), with the frames
        of an animation in front.
        """
        if self.labeller is None:
            raise ArgumentError("this palette was not extracted or read; pass it through read_palette first")
        return self.labeller(self, source)

    def _repr_html_(self) -> str:
        from quantize.display.notebook import swatches

        return swatches(self.hex, self.shares)


class Box(NamedTuple):
    top: int
    left: int
    height: int
    width: int

    @classmethod
    def around(cls, mask: Mask) -> Box:
        """The least box that holds `mask`. No format stores an empty frame, so at least one pixel."""
        rows, columns = (np.flatnonzero(mask.any(axis=axis)).tolist() or [0] for axis in (1, 0))
        return cls(rows[0], columns[0], rows[-1] + 1 - rows[0], columns[-1] + 1 - columns[0])

    @classmethod
    def of(cls, pixels: NDArray[np.generic]) -> Box:
        return cls(0, 0, *pixels.shape[:2])

    @property
    def area(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def right(self) -> int:
        return self.left + self.width

    def joined(self, other: Box | None) -> Box:
        """Return the least box that holds both."""
        other = other or self
        top, left = min(self.top, other.top), min(self.left, other.left)
        return Box(top, left, max(self.bottom, other.bottom) - top, max(self.right, other.right) - left)

    def overlap(self, other: Box) -> Box | None:
        top, left = max(self.top, other.top), max(self.left, other.left)
        box = Box(top, left, min(self.bottom, other.bottom) - top, min(self.right, other.right) - left)
        return box if box.height > 0 and box.width > 0 else None

    def moved(self, down: int, across: int) -> Box:
        return Box(self.top + down, self.left + across, self.height, self.width)

    def within(self, outer: Box) -> tuple[slice, slice]:
        """Return its area in an array that holds only `outer`."""
        return self.moved(-outer.top, -outer.left).area


class Patch(NamedTuple):
    """The part of a frame that a file stores, compressed."""

    box: Box
    data: bytes
    is_over: bool = False  # APNG and WebP: its clear pixels let the last frame show
    is_erased: bool = False  # GIF: its box is cleared before the next frame
    indices: Bytes | None = None  # those that `data` holds, for a writer with a compression of its own


class IndexedFrame(NamedTuple):
    """A frame on a palette, which may be its neighbour's."""

    indices: Bytes  # (height, width)
    palette: Palette
    duration: float = 0
    is_over: bool = False  # its clear pixels let the last frame show
    patch: Patch | None = None  # if the indices were chosen together with their compression

    def changed_box(self, before: IndexedFrame | None) -> Box:
        """Return a box outside which it shows the same as the frame before."""
        if before and self.is_over:
            return self.patch.box if self.patch else Box.around(self.indices != self.palette.clear_index)
        if before and before.patch and self.patch:
            return self.patch.box.joined(before.patch.box if before.patch.is_erased else None)
        return Box.of(self.indices)

    def shown(self, before: Bytes | None) -> Bytes:
        """Return the pixels on screen, given those of the frame before."""
        pixels = self.palette.paint(self.indices)
        if self.is_over and before is not None:
            np.copyto(words(pixels), words(before), where=words(pixels) < LEAST_VISIBLE)
        return pixels


@dataclass(frozen=True)
class Painted:
    """The pixels of an indexed frame, painted only as rows of them are asked for."""

    frame: IndexedFrame

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.frame.indices.shape, 4)

    def __getitem__(self, rows: slice | Mask) -> Bytes:
        return self.frame.palette.paint(self.frame.indices[rows])


def play(frames: Iterable[IndexedFrame]) -> Iterable[Frame]:
    """Yield what indexed frames put on screen."""
    pixels = None
    for frame in frames:
        yield Frame(pixels := frame.shown(pixels), frame.duration)
