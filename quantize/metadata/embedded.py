"""What a file says about itself, gathered from wherever its format keeps it."""

from __future__ import annotations

import struct
import zlib
from contextlib import suppress
from dataclasses import dataclass, field

from quantize.metadata import exif, limits, xmp
from quantize.metadata.containers import GIF_COMMENT, gif_extension_data
from quantize.metadata.exif import Tags
from quantize.model import Metadata, Text
from quantize.options.values import MetadataPolicy

AUTHOR, COPYRIGHT, COMMENT, XMP = "Author", "Copyright", "Comment", "XML:com.adobe.xmp"
PNG_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
IPTC_CREDITS = {b"\x02\x50": AUTHOR, b"\x02\x74": COPYRIGHT}  # by record and dataset
IPTC_RESOURCE = b"8BIM\x04\x04\0\0"  # Photoshop's wrapping of IPTC, up to its length
METRES_AN_INCH = 0.0254

# XMP lies in a GIF unsplit; the falling ramp leads a reader of sub-blocks to the end from anywhere.
GIF_XMP_HEAD, GIF_XMP_TAIL = b"!\xff\x0bXMP DataXMP", bytes([1, *range(255, -1, -1), 0])
GIF_IPTC = (b"!\xff\x0bMGKIPTC0000", b"!\xff\x0bMGK8BIM0000")  # as ImageMagick stores it

TOO_MUCH_TEXT = f"over {limits.MOST_TEXT >> 20} MiB of text"
MOST_DPI = 400_000  # above this it is junk, and no longer fits an EXIF fraction


@dataclass
class Embedded:
    """Metadata as found, before any policy."""

    dpi: tuple[float, float] | None = None
    text: list[Text] = field(default_factory=list)
    exif: bytes | None = None
    xmp: bytes | None = None
    orientation: int = 1  # EXIF's code for the turn that the stored pixels need
    _texts_met: int = 0
    _text_room: int = limits.MOST_TEXT
    _spare_growth: int = limits.SPARE_GROWTH
    _text_excess: str | None = None
    _has_leading_exif: bool = False

    def add_exif(self, block: bytes) -> None:
        if found := exif.bare(block):
            self.exif = found
            code = exif.read_tags(found).get(exif.ORIENTATION)
            self.orientation = code if isinstance(code, int) and 1 <= code <= 8 else 1

    def add_text(self, keyword: str, value: str) -> None:
        if self._admits(len(value)):
            self._add(Text(keyword, value))

    def add_comment(self, comment: bytes) -> None:
        if self._admits(len(comment)) and (text := from_comment(comment)).value:
            self._add(text)

    def add_iptc(self, records: bytes) -> None:
        start = 0
        while records[start : start + 1] == b"\x1c":
            end = start + 5 + int.from_bytes(records[start + 3 : start + 5])
            if keyword := IPTC_CREDITS.get(records[start + 1 : start + 3]):
                self.add_text(keyword, to_text(records[start + 5 : end]))
            start = end

    def add_wrapped_iptc(self, block: bytes) -> None:
        self.add_iptc(block.split(IPTC_RESOURCE, 1)[1][4:] if IPTC_RESOURCE in block else block)

    def add_png_chunk(self, kind: bytes, data: bytes, is_late: bool = False) -> None:
        """Add a chunk's metadata. As in browsers, only the first eXIf before the pixels turns them."""
        if kind == b"eXIf" and not self._has_leading_exif:
            if is_late:
                self.exif = exif.bare(data) or self.exif
            else:
                self.add_exif(data)
                self._has_leading_exif = True
        elif kind == b"pHYs" and data[8:] == b"\1":
            across, down = struct.unpack_from(">II", data)
            self.dpi = across * METRES_AN_INCH, down * METRES_AN_INCH
        elif kind in PNG_TEXT_CHUNKS and self._admits(len(data)):
            keyword, _, value = data.partition(b"\0")
            if kind == b"zTXt":
                value = self._inflate(value[1:])
            elif kind == b"iTXt":
                is_packed, value = value[:1] == b"\1", value[2:].split(b"\0", 2)[-1]
                value = self._inflate(value) if is_packed else value
            if 0 < len(keyword) < 80 and value:
                self._add(Text(keyword.decode("latin-1"), to_text(value), (kind, data)))

    def add_gif_block(self, block: bytes) -> None:
        if block.startswith(GIF_COMMENT):
            self.add_comment(gif_extension_data(block))
        elif block.startswith(GIF_XMP_HEAD) and block.endswith(GIF_XMP_TAIL):
            self.xmp = block[len(GIF_XMP_HEAD) : -len(GIF_XMP_TAIL)]
        elif block.startswith(GIF_IPTC):
            self.add_wrapped_iptc(gif_extension_data(block)[block[2] :])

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
        in_xmp, xmp_excess = self._read_xmp()
        author, rights = (
            credit[: limits.MOST_CREDIT].strip() or None for credit in self._credits(tags, in_xmp)
        )
        if policy == "default":
            return Metadata(dpi, author, rights)
        has_exif = self.exif is not None and len(self.exif) <= limits.MOST_PACKET
        return Metadata(
            dpi,
            author,
            rights,
            text=tuple(text for text in self.text if text.keyword.title() not in (AUTHOR, COPYRIGHT)),
            exif=exif.without_orientation(self.exif) if self.exif and has_exif else None,
            xmp=None if xmp_excess else self.xmp,
        )

    def excess(self, policy: MetadataPolicy) -> list[str]:
        """Return a phrase for each thing past a limit, from which `policy` might have carried more."""
        if policy == "none":
            return []
        in_xmp, xmp_excess = self._read_xmp()
        phrases = [self._text_excess, xmp_excess]
        credits = self._credits(exif.read_tags(self.exif) if self.exif else {}, in_xmp)
        if max(map(len, credits)) > limits.MOST_CREDIT:
            phrases.append(f"a credit of over {limits.MOST_CREDIT} characters")
        if policy == "all" and len(self.exif or b"") > limits.MOST_PACKET:
            phrases.append(f"EXIF of over {limits.MOST_PACKET >> 20} MiB")
        return [phrase for phrase in phrases if phrase]

    def notes(self, policy: MetadataPolicy) -> list[str]:
        return [f"metadata was not read in full: {phrase}" for phrase in self.excess(policy)]

    def _read_xmp(self) -> tuple[tuple[str, str], str | None]:
        """Return its credits, and the limit that it is past."""
        try:
            return xmp.credits(self.xmp) if self.xmp else ("", ""), None
        except xmp.ExcessError as error:
            return ("", ""), str(error)

    def _credits(self, tags: Tags, in_xmp: tuple[str, str]) -> list[str]:
        credits = []
        for keyword, tag, last in zip(
            (AUTHOR, COPYRIGHT), (exif.ARTIST, exif.COPYRIGHT), in_xmp, strict=True
        ):
            values = dict.fromkeys(value for key, value, _ in self.text if key.title() == keyword and value)
            credits.append("; ".join(values) or exif_text(tags.get(tag)) or last)
        return credits

    def _admits(self, size: int) -> bool:
        """Count a text against the limits, and return whether it is within them."""
        self._texts_met += 1
        if self._texts_met > limits.MOST_BLOCKS:
            self._text_excess = f"over {limits.MOST_BLOCKS} texts or comments"
        elif size > self._text_room:
            self._text_excess = TOO_MUCH_TEXT
        else:
            self._text_room -= size
            return True
        return False

    def _inflate(self, packed: bytes) -> bytes:
        in_proportion = limits.MOST_GROWTH * len(packed)
        most, stream = min(in_proportion + self._spare_growth, self._text_room), zlib.decompressobj()
        try:
            data = stream.decompress(packed, most + 1)
        except zlib.error:
            return b""
        if len(data) > most:
            is_full = most == self._text_room
            self._text_excess = TOO_MUCH_TEXT if is_full else "text that inflates out of all proportion"
            return b""
        self._text_room -= len(data)
        self._spare_growth -= max(len(data) - in_proportion, 0)
        return data if stream.eof else b""

    def _add(self, text: Text) -> None:
        if text.keyword == XMP:
            self.xmp = text.value.encode()
        elif text.keyword.startswith("Raw profile type "):
            self._add_raw_profile(text.keyword.split()[-1].lower(), text.value)
        else:
            self.text.append(text)

    def _add_raw_profile(self, name: str, value: str) -> None:
        """Add a block as ImageMagick writes it: its name, its length, then lines of hex."""
        with suppress(ValueError, IndexError):
            block = bytes.fromhex(value.split(maxsplit=2)[2])
            if name in ("exif", "app1") and not self.exif:
                self.exif = exif.bare(block)  # no browser turns a picture by it
            elif name == "xmp":
                self.xmp = block
            elif name in ("iptc", "8bim"):
                self.add_wrapped_iptc(block)


def from_comment(comment: bytes) -> Text:
    """Return a GIF's or JPEG's comment as text. It has no keyword, so its first word tells a credit."""
    text = to_text(comment)
    keyword, _, value = text.partition(": ")
    if keyword in (AUTHOR, COPYRIGHT):
        return Text(keyword, value)
    return Text(COPYRIGHT if text.lower().startswith(("copyright", "©", "(c)")) else COMMENT, text)


def inflate(packed: bytes) -> bytes:
    """Return a zlib stream's contents; nothing if it is damaged or is past the limit."""
    stream = zlib.decompressobj()
    with suppress(zlib.error):
        data = stream.decompress(packed, limits.MOST_INFLATED)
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


def exif_dpi(tags: Tags) -> tuple[float, float] | None:
    across, down = tags.get(exif.X_RESOLUTION, 0), tags.get(exif.Y_RESOLUTION, 0)
    unit = tags.get(exif.RESOLUTION_UNIT, exif.INCH)
    if isinstance(across, bytes) or isinstance(down, bytes) or unit not in (exif.INCH, exif.CENTIMETRE):
        return None
    units_an_inch = 1.0 if unit == exif.INCH else 100 * METRES_AN_INCH
    return _plausible((across * units_an_inch, down * units_an_inch))


def _plausible(dpi: tuple[float, float] | None) -> tuple[float, float] | None:
    # Writers that know no resolution put 0 or 1.
    return dpi if dpi and all(1 < value < MOST_DPI for value in dpi) else None
