"""The credits, resolution and orientation that a scrubbed copy gets back after their blocks are dropped."""

from __future__ import annotations

from dataclasses import replace

from quantize.metadata import exif
from quantize.metadata.blocks import exif_tags
from quantize.metadata.embedded import COMMENT, Embedded, exif_text, from_comment
from quantize.model import Metadata
from quantize.options.values import MetadataPolicy


def is_carried_comment(comment: bytes, policy: MetadataPolicy) -> bool:
    """Whether a comment names the author or the copyright, and `policy` carries those."""
    return policy == "default" and from_comment(comment).keyword != COMMENT


def lost_fields(found: Embedded, left: Embedded, policy: MetadataPolicy) -> Metadata:
    """Return the fields to be carried that went out with a dropped block."""
    # The pixels stay as stored, so the two resolutions must not change places.
    wanted, present = replace(found, orientation=1).carried(policy), left.carried(policy)
    return Metadata(
        dpi=None if present.dpi else wanted.dpi,
        author=None if present.author else wanted.author,
        copyright=None if present.copyright else wanted.copyright,
    )


def small_exif(lost: Metadata, found: Embedded, size: tuple[int, int] | None = None) -> bytes:
    """Return a block with only the orientation and what is in `lost`; nothing if it would be empty.

    Given the picture's `size`, it also keeps the tags by which browsers show the picture at another.
    """
    tags, stored = exif_tags(lost), exif.read_tags(found.exif) if found.exif else {}
    for tag in (exif.ARTIST, exif.COPYRIGHT):
        if tags.get(tag) == exif_text(stored.get(tag)).encode():
            tags[tag] = stored[tag]  # Latin-1 would be longer as UTF-8
    if found.orientation != 1:
        tags[exif.ORIENTATION] = found.orientation
    if size and found.exif and (shown := exif.shown_size(found.exif, size)):
        tags |= {tag: stored[tag] for tag in (exif.X_RESOLUTION, exif.Y_RESOLUTION, exif.RESOLUTION_UNIT)}
        return exif.with_pixel_size(tags, shown)
    return exif.with_tags(None, tags)
