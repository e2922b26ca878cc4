"""The folder of `convert --review`, and the pictures that each job puts there."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from quantize.batch.comparison import Comparison, compare
from quantize.batch.destination import Destination, checked_folder
from quantize.batch.inputs import PAGES_MARK, PIPE
from quantize.color.gamut import in_srgb
from quantize.errors import ArgumentError, OutputError
from quantize.pipeline.candidate import Encoding
from quantize.pipeline.prepare import PreparedImage
from quantize.support.storage import clear_leftovers, holds, write_output
from quantize.write.preview import WebPicture, thumbnail

PICTURES = "pictures"
THUMBNAIL_SIDE = 112
MARK_TEXT = b"quantize wrote this folder. It takes no input from here, and leaves it out of mirrors.\n"
_PICTURE_NAME = re.compile(r"[0-9a-f]{24}\.(png|gif|webp)")


class Reviewed(NamedTuple):
    """What a job tells of its pictures, by their names in the folder for them."""

    thumbnail: str
    comparison: Comparison

    @property
    def pictures(self) -> tuple[str, ...]:
        return self.thumbnail, *self.comparison.before, *self.comparison.after


def check_review_folder(name: str, destination: Destination) -> None:
    """Refuse a folder that holds somebody else's files, or that would be mixed up with the results."""
    if name in ("", PIPE):
        raise ArgumentError("a review is several files, so --review must name a folder")
    folder = Path(os.path.realpath(checked_folder("--review", name)))
    for option, other in (("-o", destination.output), ("--masks", destination.masks)):
        if other not in (None, PIPE) and Path(os.path.realpath(str(other))).is_relative_to(folder):
            raise ArgumentError(
                f"{option} {other} would lie in the review; give --review a folder of its own"
            )
    if destination.keep_format and folder.is_relative_to(os.path.realpath(str(destination.folder))):
        raise ArgumentError(f"--review {name} would be published with the mirror; name a folder outside it")
    with suppress(OSError):
        if not (folder / PAGES_MARK).is_file() and any(folder.iterdir()):
            raise ArgumentError(f"--review {name} holds files that are no review; name a new or empty folder")


def open_review(folder: Path) -> None:
    """Make the folder. An earlier review stays whole until this one is finished."""
    if (folder / PICTURES).is_symlink():
        raise OutputError(f"{folder / PICTURES} is a link, and nothing is written through one; remove it")
    write_output(folder / PAGES_MARK, MARK_TEXT, force=True)
    write_output(folder / PICTURES / PAGES_MARK, MARK_TEXT, force=True)
    if not os.path.lexists(folder / ".gitignore"):
        write_output(folder / ".gitignore", b"*\n")


def capture(image: PreparedImage, encoding: Encoding, review: str) -> Reviewed:
    """Write the pictures of one result, which must be done before its original is replaced."""
    folder = Path(review, PICTURES)
    if not (folder / PAGES_MARK).is_file():
        raise OutputError(f"cannot see {folder}; a review on a cluster needs a shared file system")

    def store(picture: WebPicture) -> str:
        if not holds(path := folder / picture_name(picture), picture.data):
            write_output(path, picture.data, force=True)
        return path.name

    first = in_srgb(image.reference.pixels, image.reference.gamut).first
    return Reviewed(store(thumbnail(first, THUMBNAIL_SIDE)), compare(image, encoding, store))


def picture_name(picture: WebPicture) -> str:
    """Name a picture by its bytes, so that no two jobs or runs disagree about a file."""
    return f"{sha256(picture.data).hexdigest()[:24]}.{picture.format}"


def remove_stale_pictures(folder: Path, wanted: Collection[str]) -> None:
    """Remove the pictures that an earlier run left in a folder, and no file of another name."""
    clear_leftovers(folder)
    with suppress(OSError):
        for path in list(folder.iterdir()):
            if _PICTURE_NAME.fullmatch(path.name) and path.name not in wanted:
                with suppress(OSError):
                    path.unlink()
