"""How much metadata is read, so that a small file cannot cost much time or memory, or make a large one."""

from __future__ import annotations

MOST_TEXT = 8 << 20  # bytes of text in one file, once inflated; also of the blocks that are copied
MOST_INFLATED = 8 << 20  # bytes of a profile; those for print reach 4 MB
MOST_BLOCKS = 1000  # texts and comments in one file; also blocks that are copied
MOST_PACKET = 2 << 20  # bytes of EXIF, and of XMP
MOST_DEPTH = 64  # of XMP's elements
MOST_CREDIT = 4096  # characters

# Compressed text may grow by this factor. Short text is often mostly padding, so a file has spare bytes too.
MOST_GROWTH, SPARE_GROWTH = 50, 128 << 10
