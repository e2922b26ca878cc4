"""Making what EXIF, XMP and text say about the pixels true of the picture that is written."""

from __future__ import annotations

import re
from dataclasses import replace

from quantize.metadata import exif, xmp
from quantize.model import Metadata, Picture

SRGB, UNCALIBRATED = 1, 0xFFFF  # EXIF's colour spaces; the second means "see the profile"

# Each by its tag and its name in XMP.
WIDTHS = {0x0100: "tiff:ImageWidth", 0xA002: "exif:PixelXDimension"}
HEIGHTS = {0x0101: "tiff:ImageLength", 0xA003: "exif:PixelYDimension"}
COLOR_SPACE = {0xA001: "exif:ColorSpace"}
OUTDATED = {
    0x0102: "tiff:BitsPerSample",
    0x0103: "tiff:Compression",
    0x0106: "tiff:PhotometricInterpretation",
    0x0115: "tiff:SamplesPerPixel",
    0x012D: "tiff:TransferFunction",
    0x013E: "tiff:WhitePoint",
    0x013F: "tiff:PrimaryChromaticities",
    0x8773: "photoshop:ICCProfile",
    0x9214: "exif:SubjectArea",
    0xA005: "exifEX:InteroperabilityIndex",  # where cameras say Adobe RGB
    0xA214: "exif:SubjectLocation",
    0xA500: "exifEX:Gamma",
}
OTHERS_IN_XMP = {"tiff:Orientation": 1, "photoshop:ColorMode": None, "xmp:Thumbnails": None}

# ImageMagick repeats each tag as PNG text, in its older releases under names of their own.
_REPEATED_AS_TEXT = re.compile(
    r"(?i)(exif|tiff|photoshop):(thumbnail:.*|Orientation|ExifImage(Width|Length)|{})".format(
        "|".join(name.split(":")[1] for name in (WIDTHS | HEIGHTS | COLOR_SPACE | OUTDATED).values())
    )
)


def refreshed(picture: Picture) -> Metadata:
    """Return the picture's metadata with its own size and colour space, and no thumbnail of another."""
    metadata, tags, properties = picture.metadata, dict[int, int | None](), dict(OTHERS_IN_XMP)
    if not (metadata.text or metadata.exif or metadata.xmp):
        return metadata
    for fields, value in (
        (WIDTHS, picture.width),
        (HEIGHTS, picture.height),
        (COLOR_SPACE, UNCALIBRATED if picture.gamut else SRGB),
        (OUTDATED, None),
    ):
        tags |= dict.fromkeys(fields, value)
        properties |= dict.fromkeys(fields.values(), value)
    return replace(
        metadata,
        text=tuple(text for text in metadata.text if not _REPEATED_AS_TEXT.fullmatch(text.keyword)),
        exif=metadata.exif and exif.with_numbers(exif.without_thumbnail(metadata.exif), tags),
        xmp=metadata.xmp and xmp.with_values(metadata.xmp, properties),
    )
