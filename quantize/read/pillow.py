"""Any image that Pillow has opened: a caller's, or a file in a format with no reader of its own here."""

from __future__ import annotations

from typing import Any

import numpy as np
from PIL import Image

from quantize.metadata.embedded import Embedded
from quantize.model import Bytes, words
from quantize.read import samples
from quantize.read.base import Decoded, Header, Request
from quantize.read.codec import view_as_image
from quantize.read.color import ColorTags
from quantize.read.samples import Model, Samples

# MPO, TIFF and HEIF also claim to be animated, when they hold previews or pages.
ANIMATED = ("PNG", "GIF", "WEBP", "AVIF")
# The modes that Pillow holds as four bytes a pixel in our order.
FOUR_BYTES = ("RGB", "RGBA", "CMYK")
IPTC_RESOURCE = 0x0404
# `info` mixes a PNG's text with Pillow's own entries, so without the file only these are known to be text.
PNG_KEYWORDS = ("Title", "Author", "Description", "Copyright", "Creation Time", "Software", "Comment")


class PillowReader:
    """Subclasses add what one format needs. An image with `format` None is the caller's, and is only read."""

    def __init__(self, image: Image.Image, format: str | None = None) -> None:
        self.image, self.notes = image, list[str]()
        frames = getattr(image, "n_frames", 1) if image.format in ANIMATED else 1
        self.header = Header(format, *image.size, frames)

    def read(self, request: Request) -> Decoded:
        if self.header.frames == 1:
            return Decoded(self._read_frame()[None], self.embedded(), self.notes)
        _, width, height, count = self.header
        frames, durations, position = np.empty((count, height, width, 4), np.uint8), [], self.image.tell()
        shown = self.image.copy()  # a seek discards whatever the caller has drawn
        try:
            for number in range(count):
                self.image.seek(number)
                frames[number] = self._read_frame()
                durations.append(float(self.image.info.get("duration", 0)))
        finally:
            self.image.seek(position)
            self.image.load()
            self.image.im, self.image.info = shown.im, shown.info
        return Decoded(frames, self.embedded(), self.notes, tuple(durations), self.image.info.get("loop", 0))

    def color_tags(self) -> ColorTags:
        info = self.image.info
        if "icc_profile" in info and info["icc_profile"] != b"":
            return ColorTags(profile=info["icc_profile"] or b"")  # Pillow gives None for a damaged one
        if nclx := info.get("nclx_profile"):
            return ColorTags(code_points=(nclx["color_primaries"], nclx["transfer_characteristics"]))
        if "srgb" in info or not isinstance(info.get("gamma"), float):
            return ColorTags()
        return ColorTags(gamma=info["gamma"], chromaticity=info.get("chromaticity"))

    def embedded(self) -> Embedded:
        info: dict[Any, Any] = self.image.info
        found = Embedded()
        is_made_up = self.image.format in ("JPEG", "MPO") and not info.get("jfif_unit")  # Pillow puts 72
        if isinstance(info.get("dpi"), tuple) and not is_made_up:
            found.dpi = float(info["dpi"][0]), float(info["dpi"][1])
        if isinstance(info.get("exif"), bytes):
            found.add_exif(info["exif"])
        if isinstance(info.get("xmp"), bytes):
            found.xmp = info["xmp"]
        if isinstance(info.get("comment"), bytes):
            found.add_comment(info["comment"])
        found.add_iptc(info.get("photoshop", {}).get(IPTC_RESOURCE, b""))
        for key, value in info.items():
            if isinstance(value, str) and (key in PNG_KEYWORDS or str(key).startswith("Raw profile type ")):
                found.add_text(key, value)
        return found

    def _sample_range(self, grey: Samples) -> tuple[float, float]:
        """Return black and white for samples of more than 8 bits."""
        if self.image.mode.startswith("I;16") or (self.image.format, self.image.mode) == ("PPM", "I"):
            return 0, 0xFFFF
        return samples.guess_range(grey, self.notes)

    def _read_frame(self) -> Bytes:
        image = self.image
        pixels = self._load_into_array()
        model: Model = "cmyk" if image.mode == "CMYK" else "rgb"
        if image.mode in ("1", "L", "LA", "La", "F") or image.mode.startswith("I"):
            model = "grey"
        to_srgb = None if image.mode == "LAB" else self.color_tags().converter(model, self.notes)
        if pixels is not None:
            samples.finish(pixels, to_srgb, has_alpha=image.mode == "RGBA")
            return pixels
        pixels = np.empty((image.height, image.width, 4), np.uint8)
        if image.mode == "F" or image.mode.startswith("I"):
            grey, key = np.asarray(image), image.info.get("transparency")
            black, white = self._sample_range(grey)
            for rows in samples.strips(pixels):
                pixels[rows] = samples.to_rgba(samples.deepen(grey[rows, :, None], black, white), to_srgb)
                if isinstance(key, int):
                    pixels[rows][grey[rows] == key] = 0
            return pixels
        for rows in samples.strips(pixels):
            pixels[rows] = _copy_strip(image, rows)
        samples.finish(pixels, to_srgb, has_alpha=image.mode != "CMYK" and image.has_transparency_data)
        return pixels

    def _load_into_array(self) -> Bytes | None:
        """Load the image, and return its pixels if Pillow could be made to put them in an array of ours."""
        image = self.image
        is_ours = self.header.format is not None and self.header.frames == 1
        if not is_ours or image.mode not in FOUR_BYTES or "transparency" in image.info:
            image.load()
            return None
        # Pillow allocates only if the image has no memory yet, but a plugin is free to swap it.
        pixels, mode = np.zeros((image.height, image.width, 4), np.uint8), image.mode
        image.im = memory = view_as_image(pixels, mode).im
        image.load()
        if image.im is not memory or image.mode != mode:
            return None
        if mode == "RGB" and image.format != "JPEG":  # only libjpeg is sure to set the spare byte
            words(pixels)[...] |= 0xFF000000
        return pixels


def _copy_strip(image: Image.Image, rows: slice) -> Bytes:
    """Return some rows as RGBA, or as CMYK if that is what they are."""
    # Unlike `crop`, this is not subject to Pillow's own limit on size.
    strip = image.transform(
        (image.width, rows.stop - rows.start), Image.Transform.AFFINE, (1, 0, 0, 0, 1, rows.start)
    )
    if strip.mode == "La":
        strip = strip.convert("LA")
    elif strip.mode == "LAB":
        strip = strip.convert("RGB")
    return np.asarray(strip if strip.mode == "CMYK" else strip.convert("RGBA"))
