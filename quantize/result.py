"""What a conversion gives back."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import IO, TYPE_CHECKING

from quantize.errors import ArgumentError, OutputError
from quantize.model import Palette
from quantize.options.values import FORMATS, IMAGE_FORMATS, Format
from quantize.support.storage import write_atomically
from quantize.support.suffixes import format_named

if TYPE_CHECKING:
    from PIL import Image


@dataclass(frozen=True, eq=False)
class Result:
    """An encoded image and its measurements."""

    data: bytes = field(repr=False)
    format: Format
    width: int
    height: int
    frames: int
    colors: int  # entries in the palette; for true colour and a kept original, its distinct colours
    palette: Palette = field(repr=False)  # empty if those are more than 256
    input_bytes: int  # the file's size; for pixels from memory, `raw_bytes`
    raw_bytes: int  # 3 a pixel, 4 with alpha
    wcss: float
    psnr: float | None  # None when no pixel changed
    ssimulacra2: float = 100  # the score
    is_estimate: bool = False  # of the score, which is then within 3 points
    kept: str | None = None  # why `data` is the original, if it is
    notes: tuple[str, ...] = ()

    @property
    def ratio(self) -> float:
        return self.input_bytes / len(self.data)

    @property
    def raw_ratio(self) -> float:
        return self.raw_bytes / len(self.data)

    @property
    def image(self) -> Image.Image:
        """`data`, opened by Pillow, and turned upright if it is a kept original that says so."""
        from PIL import ExifTags, Image, ImageOps

        if self.format not in IMAGE_FORMATS:
            raise ArgumentError(f'a .{self.format} file is no image; format="bmp" has the same pixels')
        image = Image.open(BytesIO(self.data))
        # `getexif` alone would also obey XMP, and an eXIf after the pixels. Browsers obey neither.
        leading = Image.Exif()
        leading.load(image.info.get("exif", b"") if self.kept else b"")
        if leading.get(ExifTags.Base.Orientation, 1) == 1:
            return image
        image.getexif()  # settles on the leading block, before loading meets another
        return ImageOps.exif_transpose(image)

    def _repr_html_(self) -> str:
        from quantize.display import notebook
        from quantize.display.figures import COLUMNS, colours, size_text

        size = f"{self.width} \N{MULTIPLICATION SIGN} {self.height}"
        title = f"{size} {self.format.upper()}, {colours(self.colors)}"
        figures = {"Size": size_text(len(self.data))}
        figures |= {c.title: c.text(self) for c in COLUMNS if getattr(self, c.field, None) is not None}
        notes = [f"The original is kept: {self.kept}", *self.notes] if self.kept else self.notes
        is_image = self.format in IMAGE_FORMATS
        return (
            (notebook.picture(self.data, self.format, title, self.width) if is_image else "")
            + notebook.paragraph("; ".join([title, *notes]))
            + notebook.table(figures, [figures.values()])
            + notebook.swatches(self.palette.hex, None)
        )

    def save(self, path: str | os.PathLike[str] | IO[bytes], format: str | None = None) -> None:
        """Write `data` to a path atomically, replacing any file that is there, or to an open binary file.

        Nothing is encoded here, so a `format` is only checked, as the name's suffix is.
        """
        name = path if isinstance(path, str | os.PathLike) else getattr(path, "name", None)
        suffix = format_named(name) if isinstance(name, str | os.PathLike) else None
        for asked in (suffix, format and format.lower()):
            if asked not in (None, self.format) and (asked, self.format) != ("apng", "png"):
                other = f"end the name in .{self.format}" if asked == suffix else "that is not written"
                advice = "choose it with convert's format=" if asked in FORMATS else other
                raise ArgumentError(f"this result is {self.format}, not {asked}; {advice}")
        if isinstance(path, str | os.PathLike):
            write_atomically(Path(path), self.data)
            return
        try:
            path.write(self.data)
        except (AttributeError, TypeError):
            raise ArgumentError('save takes a path, or a file that is open with "wb"') from None
        except (OSError, ValueError) as error:  # a closed file raises the second
            raise OutputError(f"the open file cannot be written ({error})") from error
