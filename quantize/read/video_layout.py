"""Whether a video file is whole, by its container's own sizes and checksums.

FFmpeg skips what it cannot parse and stops quietly at a cut. Times cannot tell that from a still stretch.
"""

from __future__ import annotations

import os
import struct
from typing import IO

import deflate

from quantize.errors import InputError
from quantize.metadata.containers import TruncatedError, read_exactly, walk_riff

# Matroska's elements (RFC 9559): a segment holds clusters, and those hold the frames.
SEGMENT, CLUSTER, CHECKSUM = 0x18538067, 0x1F43B675, 0xBF
OTHER_ELEMENTS = {
    *(0x1A45DFA3, 0xEC),  # the file's header, and padding
    *(0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1C53BB6B, 0x1941A469, 0x1043A770, 0x1254C367),  # in a segment
    *(0xE7, 0x5854, 0xA7, 0xAB, 0xA3, 0xA0, 0xAF),  # in a cluster
}
UNKNOWN_RIFF_SIZES = (0, 0xFFFFFFFF)
PIECE_SIZE = 1 << 20  # bytes read at a time


def check_whole(file: IO[bytes], demuxer: str) -> bool:
    """Refuse a file that lacks a part. Return whether its header has its size, which one in a pipe lacks."""
    check = {"matroska": _check_matroska, "mov": _check_mov, "avi": _check_avi}.get(demuxer)
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return check(file, size) if check else True


def _check_matroska(file: IO[bytes], end: int) -> bool:
    is_completed, cluster_end = False, None
    while (start := file.tell()) < end:
        kind, _ = _variable_number(file)
        if kind not in OTHER_ELEMENTS and kind not in (SEGMENT, CLUSTER, CHECKSUM):
            raise _damaged(start)
        number, marker = _variable_number(file)
        # A size of all ones is unknown.
        stop = None if number == 2 * marker - 1 else file.tell() + number - marker
        if stop is not None and stop > end:
            raise TruncatedError
        if kind == SEGMENT:
            is_completed, end = stop is not None, stop or end
        elif kind == CLUSTER:
            cluster_end = stop
        elif stop is None:
            raise _damaged(start)
        elif kind == CHECKSUM and cluster_end and stop < cluster_end:
            if int.from_bytes(file.read(4), "little") != _checksum(file, cluster_end):
                raise _damaged(start)
        else:
            file.seek(stop)
    return is_completed


def _variable_number(file: IO[bytes]) -> tuple[int, int]:
    """Read an EBML number. Return it with the bit that marks its length, and that bit alone."""
    first = read_exactly(file, 1)
    if first == b"\0":
        raise _damaged(file.tell() - 1)
    length = 9 - first[0].bit_length()
    return int.from_bytes(first + read_exactly(file, length - 1)), 1 << 7 * length


def _checksum(file: IO[bytes], end: int) -> int:
    checksum = 0
    for start in range(file.tell(), end, PIECE_SIZE):
        checksum = deflate.crc32(file.read(min(PIECE_SIZE, end - start)), checksum)
    return checksum


def _damaged(position: int) -> InputError:
    return InputError(f"the video is damaged after byte {position:,}")


def _check_mov(file: IO[bytes], end: int) -> bool:
    """Check only the boxes that hold the film, since cameras append data of their own."""
    start, kind, is_fragmented = 0, b"", False
    while start + 8 <= end:
        file.seek(start)
        size, kind = struct.unpack(">I4s", file.read(8))
        size = int.from_bytes(file.read(8)) if size == 1 else size or end - start
        if kind in (b"moov", b"moof", b"mdat") and start + size > end:
            raise TruncatedError
        is_fragmented |= kind == b"moof"
        if is_fragmented and not kind.isalnum():
            raise _damaged(start)
        start += max(size, 8)
    if kind == b"moof":  # it lists frames that should follow
        raise TruncatedError
    return True


def _check_avi(file: IO[bytes], end: int) -> bool:
    """Check the lists that hold the frames. The index that follows them is not needed."""
    for kind, size in walk_riff(file, 0, end):
        start = file.tell()
        if size in UNKNOWN_RIFF_SIZES and start == 8:
            return False
        inside = walk_riff(file, start + 4, min(start + size, end)) if kind == b"RIFF" else ()
        if any(name == b"LIST" and file.tell() + length > end for name, length in inside):
            raise TruncatedError
    return True
