"""What a scrubbed copy is given back, of the blocks that it dropped."""

from __future__ import annotations

from dataclasses import replace

from quantize.metadata import exif
from quantize.metadata.blocks import exif_tags
from quantize.metadata.embedded import Embedded, exif_text
from quantize.model import Metadata
from quantize.options.values import MetadataPolicy


def lost_fields(found: Embedded, left: Embedded, policy: MetadataPolicy) -> Metadata:
    """Return the fields to be carried that went out with a dropped block."""
    # The pixels stay as stored, so the two resolutions must not change places.
    wanted, present = replace(found, orientation=1).carried(policy), left.carried(policy)
    return Metadata(
        dpi=None if present.dpi else wanted.dpi,
        author=None if present.author else wanted.author,
        copyright=None if present.copyright else wanted.copyright,
    )


def small_exif(lost: Metadata, found: Embedded) -> bytes:
    """Return a block with only the orientation and what is in `lost`; nothing if it would be empty."""
    tags, stored = exif_tags(lost), exif.read_tags(found.exif) if found.exif else {}
    for tag in (exif.ARTIST, exif.COPYRIGHT):
        if tags.get(tag) == exif_text(stored.get(tag)).encode():
            tags[tag] = stored[tag]  # Latin-1 would be longer as UTF-8
    if found.orientation != 1:
        tags[exif.ORIENTATION] = found.orientation
    return exif.with_tags(None, tags)
