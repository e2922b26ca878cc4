"""What a file says about itself, gathered from wherever its format keeps it."""

from __future__ import annotations

import re
import struct
import zlib
from contextlib import suppress
from dataclasses import dataclass, field

from quantize.metadata import exif
from quantize.metadata.containers import GIF_COMMENT, gif_extension_data
from quantize.model import Metadata
from quantize.options import MetadataPolicy

AUTHOR, COPYRIGHT, COMMENT, XMP = "Author", "Copyright", "Comment", "XML:com.adobe.xmp"
PNG_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
IPTC_CREDITS = {b"\x02\x50": AUTHOR, b"\x02\x74": COPYRIGHT}  # by record and dataset
IPTC_RESOURCE = b"8BIM\x04\x04\0\0"  # Photoshop's wrapping of IPTC, up to its length
METRES_AN_INCH = 0.0254

# XMP lies in a GIF unsplit; the falling ramp leads a reader of sub-blocks to the end from anywhere.
GIF_XMP_HEAD, GIF_XMP_TAIL = b"!\xff\x0bXMP DataXMP", bytes([1, *range(255, -1, -1), 0])

MOST_INFLATED = 8 << 20  # bytes of text, or of a profile, in one file; print profiles reach 4 MB
MOST_DPI = 400_000  # above this it is junk, and no longer fits an EXIF fraction


@dataclass
class Embedded:
    """Metadata as found, before any policy."""

    dpi: tuple[float, float] | None = None
    text: list[tuple[str, str]] = field(default_factory=list)
    exif: bytes | None = None
    xmp: bytes | None = None
    orientation: int = 1  # EXIF's code for the turn that the stored pixels need
    _inflated: int = 0

    def add_exif(self, block: bytes) -> None:
        if found := exif.bare(block):
            self.exif = found
            code = exif.read_tags(found).get(exif.ORIENTATION)
            self.orientation = code if isinstance(code, int) and 1 <= code <= 8 else 1

    def add_text(self, keyword: str, value: str) -> None:
        if keyword == XMP:
            self.xmp = value.encode()
        elif keyword.startswith("Raw profile type "):
            self._add_raw_profile(keyword.split()[-1].lower(), value)
        else:
            self.text.append((keyword, value))

    def add_comment(self, comment: bytes) -> None:
        """Add a GIF or JPEG comment. These have no keywords, so credits are known by their first word."""
        text = to_text(comment)
        keyword, _, value = text.partition(": ")
        if keyword in (AUTHOR, COPYRIGHT):
            self.text.append((keyword, value))
        elif text:
            is_notice = text.lower().startswith(("copyright", "©", "(c)"))
            self.text.append((COPYRIGHT if is_notice else COMMENT, text))

    def add_iptc(self, records: bytes) -> None:
        start = 0
        while records[start : start + 1] == b"\x1c":
            end = start + 5 + int.from_bytes(records[start + 3 : start + 5])
            if keyword := IPTC_CREDITS.get(records[start + 1 : start + 3]):
                self.text.append((keyword, to_text(records[start + 5 : end])))
            start = end

    def add_png_chunk(self, kind: bytes, data: bytes) -> None:
        if kind == b"eXIf":
            self.add_exif(data)
        elif kind == b"pHYs" and data[8:] == b"\1":
            across, down = struct.unpack_from(">II", data)
            self.dpi = across * METRES_AN_INCH, down * METRES_AN_INCH
        elif kind in PNG_TEXT_CHUNKS:
            keyword, _, value = data.partition(b"\0")
            packed = value[1:] if kind == b"zTXt" else None
            if kind == b"iTXt":
                is_packed, value = value[:1] == b"\1", value[2:].split(b"\0", 2)[-1]
                packed = value if is_packed else None
            if packed is not None:
                value = inflate(packed, MOST_INFLATED - self._inflated)
                self._inflated += len(value) or MOST_INFLATED // 8  # a failure took time as well
            if 0 < len(keyword) < 80 and value:
                self.add_text(keyword.decode("latin-1"), to_text(value))

    def add_gif_block(self, block: bytes) -> None:
        if block.startswith(GIF_COMMENT):
            self.add_comment(gif_extension_data(block))
        elif block.startswith(GIF_XMP_HEAD) and block.endswith(GIF_XMP_TAIL):
            self.xmp = block[len(GIF_XMP_HEAD) : -len(GIF_XMP_TAIL)]

    def add_webp_chunk(self, kind: bytes, data: bytes) -> None:
        if kind == b"EXIF":
            self.add_exif(data)
        elif kind == b"XMP ":
            self.xmp = data

    def carried(self, policy: MetadataPolicy) -> Metadata:
        """Return what `policy` lets through to an upright output."""
        if policy == "none":
            return Metadata()
        tags = exif.read_tags(self.exif) if self.exif else {}
        dpi = _plausible(self.dpi) or exif_dpi(tags)
        if dpi and self.orientation > 4:
            dpi = dpi[1], dpi[0]
        author = self._credit(AUTHOR, tags.get(exif.ARTIST), "creator")
        rights = self._credit(COPYRIGHT, tags.get(exif.COPYRIGHT), "rights")
        if policy == "default":
            return Metadata(dpi, author, rights)
        return Metadata(
            dpi,
            author,
            rights,
            text=tuple(pair for pair in self.text if pair[0].title() not in (AUTHOR, COPYRIGHT)),
            exif=self.exif and exif.without_orientation(self.exif),
            xmp=self.xmp and re.sub(rb"(tiff:Orientation(?:=[\"']|>))\d", rb"\g<1>1", self.xmp),
        )

    def _credit(self, keyword: str, tag: object, element: str) -> str | None:
        values = dict.fromkeys(value for key, value in self.text if key.title() == keyword and value)
        return "; ".join(values) or exif_text(tag) or _dublin_core(self.xmp or b"", element) or None

    def _add_raw_profile(self, name: str, value: str) -> None:
        """Add a block as ImageMagick writes it: its name, its length, then lines of hex."""
        with suppress(ValueError, IndexError):
            block = bytes.fromhex(value.split(maxsplit=2)[2])
            if name in ("exif", "app1") and not self.exif:
                self.add_exif(block)
            elif name == "xmp":
                self.xmp = block
            elif name in ("iptc", "8bim"):
                self.add_iptc(block.split(IPTC_RESOURCE, 1)[1][4:] if IPTC_RESOURCE in block else block)


def inflate(packed: bytes, most: int = MOST_INFLATED) -> bytes:
    """Return a zlib stream's contents; nothing if it is damaged or holds over `most` bytes."""
    stream = zlib.decompressobj()
    with suppress(zlib.error):
        data = stream.decompress(packed, max(most, 1))
        return data if stream.eof else b""
    return b""


def to_text(data: bytes) -> str:
    """Decode a field that is meant to be ASCII or Latin-1, and in practice is often UTF-8."""
    data = data.replace(b"\0", b" ").strip()
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


def exif_text(value: object) -> str:
    return to_text(value) if isinstance(value, bytes) else ""


def exif_dpi(tags: exif.Tags) -> tuple[float, float] | None:
    across, down = tags.get(exif.X_RESOLUTION, 0), tags.get(exif.Y_RESOLUTION, 0)
    unit = tags.get(exif.RESOLUTION_UNIT, exif.INCH)
    if isinstance(across, bytes) or isinstance(down, bytes) or unit not in (exif.INCH, exif.CENTIMETRE):
        return None
    units_an_inch = 1.0 if unit == exif.INCH else 100 * METRES_AN_INCH
    return _plausible((across * units_an_inch, down * units_an_inch))


def _plausible(dpi: tuple[float, float] | None) -> tuple[float, float] | None:
    # Writers that know no resolution put 0 or 1.
    return dpi if dpi and all(1 < value < MOST_DPI for value in dpi) else None


def _dublin_core(xmp: bytes, element: str) -> str:
    """Return the items of an XMP list such as `dc:creator`; of a notice in several languages, the first."""
    if f":{element}".encode() not in xmp:
        return ""
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(xmp[xmp.find(b"<") : xmp.rfind(b">") + 1])
    except (ElementTree.ParseError, ValueError, LookupError):
        return ""
    name = "{http://purl.org/dc/elements/1.1/}" + element
    items = [text.strip() for node in root.iter(name) for text in node.itertext() if text.strip()]
    items += [node.attrib[name] for node in root.iter() if name in node.attrib]
    return "; ".join(items if element == "creator" else items[:1])
