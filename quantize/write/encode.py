"""Remapping frame by frame for each format, and storing only what changes."""

from __future__ import annotations

import numpy as np

from quantize import _core
from quantize.model import Bytes, Histogram, Indexed, Palette, Picture
from quantize.options import CLEAR, MAX_COLORS, Format, Options
from quantize.remap.dither import Held, Remapper
from quantize.remap.patches import Box, Frame, same_color
from quantize.remap.rate_aware import LossyRemapper
from quantize.write import gif, png


def encode(
    picture: Picture, histogram: Histogram, palette: Palette, format: Format, options: Options
) -> Indexed:
    # A fitted animation takes a clear entry for its unchanged pixels, if that makes the indices no wider.
    room = {"png": 1 << png.bit_depth(len(palette)), "gif": MAX_COLORS, "webp": 0}[format]
    has_spare = (
        picture.frames > 1 and options.palette is None and len(palette) < room and not histogram.has_alpha
    )
    table = Palette((*palette.colors, CLEAR)) if has_spare and palette.clear_index is None else palette
    encoder = Encoder(picture, Remapper(histogram, table, options))
    data = {"png": encoder.png, "gif": encoder.gif, "webp": encoder.webp}[format]()
    return Indexed(encoder.shown, palette, data)


class Encoder:
    """Each method returns a file and leaves the indices that it shows in `shown`."""

    def __init__(self, picture: Picture, remapper: Remapper) -> None:
        self.picture, self.table, self.options = picture, remapper.palette, remapper.options
        self.plain, self.lossy = remapper, LossyRemapper(remapper, picture.width * picture.height)
        self.whole = Box(0, 0, picture.height, picture.width)
        self.shown = np.empty(picture.pixels.shape[:3], np.uint8)

    def png(self) -> bytes:
        return png.png_file(
            self.picture, self.table, [self._png_frame(n) for n in range(self.picture.frames)]
        )

    def webp(self) -> bytes:
        from quantize.write.webp import encode_webp

        # WebP's compression is near enough to deflate's to profit from the same repeats.
        for number, pixels in enumerate(self.picture.pixels):
            held = self._unchanged(number)
            self.shown[number] = (
                self._parse(pixels, held)[0] if self.lossy.is_on else self.plain.remap(pixels, held)
            )
        return encode_webp(self.table.paint(self.shown), self.picture, self.options.effort)

    def gif(self) -> bytes:
        gif.check_size(self.picture)
        return gif.gif_file(self.picture, self.gif_frames())

    def gif_frames(self) -> list[Frame]:
        clear, frames = self.table.clear_index, list[Frame]()
        visible = (self.picture.pixels[..., 3] > 0) | (clear is None)
        for number, pixels in enumerate(self.picture.pixels):
            # A frame can only paint. For a pixel to turn clear, the frame before it must erase its own box.
            vanishing = visible[number] & ~visible[min(number + 1, len(visible) - 1)]
            box, held = self.whole, self._settled(number)
            if number and held is not None:
                showing = held == self.shown[number - 1]
                if frames[-1].is_erased:
                    showing[frames[-1].box.area] = False
                showing |= ~visible[number]
                box, self.shown[number] = Box.around(~showing | vanishing), held
                held = (held if clear is None else held + showing * np.int16(_core.MAY_SKIP))[box.area]
            bits = gif.root_bits(len(self.table))
            self.shown[number][box.area], data = self.lossy.for_lzw(pixels[box.area], held, bits, clear or 0)
            frames.append(Frame(box, self.table, data, is_erased=bool(vanishing.any())))
        return frames

    def _unchanged(self, number: int) -> Held | None:
        """A pixel that is as it was in the last frame keeps its index, so that nothing shimmers."""
        if number == 0:
            return None
        same = same_color(self.picture.pixels[number], self.picture.pixels[number - 1])
        return np.where(same, self.shown[number - 1], np.int16(-1))

    def _settled(self, number: int) -> Held | None:
        """The indices of a frame that are known before it is compressed: without a lossy step, all."""
        pixels, held = self.picture.pixels[number], self._unchanged(number)
        if not self.lossy.is_on:
            return self.plain.remap(pixels, held).astype(np.int16)
        return self.plain.hold_flat(pixels, held) if number else None

    def _png_frame(self, number: int) -> Frame:
        pixels, clear = self.picture.pixels[number], self.table.clear_index
        held = self._settled(number) if number else None
        if held is None:
            self.shown[number], data = self._deflate(pixels, None)
            return Frame(self.whole, self.table, data)
        changed = held != self.shown[number - 1]
        box, self.shown[number] = Box.around(changed), held
        pixels, held, changed = pixels[box.area], held[box.area], changed[box.area]
        indices, data = self._deflate(pixels, held)
        is_over = False
        if clear is not None and not changed.all() and (pixels[changed, 3] == 255).all():
            patch, patch_data = self._deflate(pixels, np.where(changed, held, np.int16(clear)))
            if len(patch_data) < len(data) and (self.table.array[patch[changed], 3] == 255).all():
                indices, data, is_over = np.where(changed, patch, indices), patch_data, True
        self.shown[number][box.area] = indices
        return Frame(box, self.table, data, is_over=is_over)

    def _parse(self, pixels: Bytes, held: Held | None) -> tuple[Bytes, Bytes, list[Bytes]]:
        depth = png.bit_depth(len(self.table))
        stream, pieces = self.lossy.for_deflate(pixels, held, depth)
        return png.unpack_rows(stream[:, 1:], depth, pixels.shape[1]), stream, pieces

    def _deflate(self, pixels: Bytes, held: Held | None) -> tuple[Bytes, bytes]:
        """Return indices and their zlib stream."""
        preset, depth = self.options.preset, png.bit_depth(len(self.table))
        if not self.lossy.is_on:
            indices = self.plain.remap(pixels) if held is None else held.astype(np.uint8)
            # Dither is noise to a filter. Exact images get more care: nothing else can make them smaller.
            level = preset.repack_level if self.plain.is_exact else preset.deflate_level
            return indices, png.compress_rows(png.pack_rows(indices, depth), level, not self.plain.dithers)
        indices, stream, pieces = self._parse(pixels, held)
        return indices, png.wrap_deflate(pieces, stream)
