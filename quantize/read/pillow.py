"""Any image that Pillow has opened: a caller's, or a file in a format with no reader of its own here."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from PIL import Image, ImageMode

from quantize.arrays import Bytes
from quantize.metadata.embedded import Embedded
from quantize.model import Frame, Storage
from quantize.read import samples
from quantize.read.base import Decoded, Header, Request
from quantize.read.color import ColorTags
from quantize.read.samples import Model, Table, ToSrgb

LOSSY = ("JPEG", "MPO", "AVIF", "HEIF")
IPTC_RESOURCE = 0x0404
# `info` mixes a PNG's text with Pillow's own entries, so without the file only these are known to be text.
PNG_KEYWORDS = ("Title", "Author", "Description", "Copyright", "Creation Time", "Software", "Comment")


class PillowReader:
    """Reads a still. With no `format`, the image is the caller's, and is left unchanged."""

    def __init__(self, image: Image.Image, format: str | None = None) -> None:
        self.image, self.notes = image, list[str]()
        self.header = Header(format, *image.size)
        self.storage = storage(image)

    def read(self, request: Request) -> Decoded:
        image, notes = self.image, self.notes
        image.load()
        return Decoded(
            lambda to_srgb: [read_frame(image, to_srgb, notes)],
            color_tags(image),
            embedded(image),
            notes,
            storage=self.storage,
            table=table(image),
        )


def storage(image: Image.Image) -> Storage:
    """Say how an image is stored. Until it is loaded, its `tile` tells more of that than its mode."""
    decoder, _, _, arguments = next(iter(getattr(image, "tile", ())), ("", None, 0, None))
    depth = 1 if image.mode == "1" else 8 * np.dtype(ImageMode.getmode(image.mode).typestr).itemsize
    if packed := re.search(r"'P;([124])", repr(arguments)):
        depth = int(packed[1])
    elif image.format == "PPM" and image.mode not in ("1", "F"):
        depth = 16 if image.mode == "I" or (isinstance(arguments, tuple) and arguments[-1] > 255) else 8
    is_lossy = decoder == "bcn" or image.format in LOSSY
    if image.mode in ("P", "PA"):
        return Storage("indexed", depth, is_lossy=is_lossy)
    return Storage("grey" if _is_grey(image) else "color", depth, is_lossy=is_lossy)


def table(image: Image.Image) -> Table | None:
    key = image.info.get("transparency")
    if image.mode in ("1", "L"):
        found = Table.of_greys(1 if image.mode == "1" else 8)
        key = min(key, 1) if image.mode == "1" and isinstance(key, int) else key
    elif image.mode == "P" and (image.palette is None or image.palette.mode != "CMYK"):
        has_alpha = image.palette is not None and image.palette.mode == "RGBA"
        alphas = bytes((image.getpalette("RGBA") or [])[3::4]) if has_alpha else b""
        found = Table(bytes(image.getpalette() or []), key if isinstance(key, bytes) else alphas)
    else:
        return None
    return found.with_key(key if isinstance(key, int) else None)


def _is_grey(image: Image.Image) -> bool:
    return image.mode in ("1", "L", "LA", "La", "F") or image.mode.startswith("I")


def color_tags(image: Image.Image) -> ColorTags:
    info = image.info
    model: Model = "cmyk" if image.mode == "CMYK" else "grey" if _is_grey(image) else "rgb"
    if image.mode == "LAB":
        return ColorTags()
    if "icc_profile" in info and info["icc_profile"] != b"":
        return ColorTags(model, profile=info["icc_profile"] or b"")  # Pillow gives None for a damaged one
    if nclx := info.get("nclx_profile"):
        return ColorTags(model, code_points=(nclx["color_primaries"], nclx["transfer_characteristics"]))
    if "srgb" in info or not isinstance(info.get("gamma"), float):
        return ColorTags(model)
    return ColorTags(model, gamma=info["gamma"], chromaticity=info.get("chromaticity"))


def embedded(image: Image.Image) -> Embedded:
    info: dict[Any, Any] = image.info
    found = Embedded()
    is_made_up = image.format in ("JPEG", "MPO") and not info.get("jfif_unit")  # Pillow puts 72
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


def read_frame(image: Image.Image, to_srgb: ToSrgb | None, notes: list[str]) -> Frame:
    image.load()
    duration = float(image.info.get("duration", 0))
    if colors := table(image):
        return colors.paint(np.asarray(image).astype(np.uint8), to_srgb, duration)
    pixels = np.empty((image.height, image.width, 4), np.uint8)
    if image.mode == "F" or image.mode.startswith("I"):
        grey, key = np.asarray(image), image.info.get("transparency")
        has_range = image.mode.startswith("I;16") or (image.format, image.mode) == ("PPM", "I")
        black, white = (0, 0xFFFF) if has_range else samples.guess_range(grey, notes)
        for rows in samples.strips(pixels):
            alpha = (grey[rows] != key) * np.uint16(0xFFFF) if isinstance(key, int) else None
            pixels[rows] = samples.to_rgba(samples.deepen(grey[rows, :, None], black, white), to_srgb, alpha)
    else:
        for rows in samples.strips(pixels):
            pixels[rows] = _copy_strip(image, rows)
        samples.in_srgb(pixels, to_srgb)
    return Frame(pixels, duration)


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
