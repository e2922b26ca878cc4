"""Building and taking apart image files without the code under test, and short ways to call it."""

import io
import struct
import zlib
from itertools import count
from types import SimpleNamespace

import numpy as np
import pillow_heif
import png
import tifffile
from PIL import GifImagePlugin, Image

from quantize.color.histogram import count_colors
from quantize.model import IndexedFrame, Palette
from quantize.palette.order import in_table_order
from quantize.read.decode import decode
from quantize.remap.exact import look_up
from quantize.remap.patches import as_they_are
from quantize.updates import updates_of
from quantize.write.formats import Packing, output_format
from quantize.write.gif import write_exactly


def read(source, **options):
    """A decoded picture, with all its frames in one array."""
    picture = decode(source, **{"max_pixels": 250_000_000, **options})
    pixels, durations, _ = zip(*picture.frames, strict=True)
    whole = {"pixels": np.stack(pixels), "frames": len(pixels), "durations": durations * picture.is_animated}
    return SimpleNamespace(**vars(picture) | whole)


def rewritten(picture, format):
    """A small picture as our writer stores it, pixel for pixel."""
    writer, packing = output_format(format), Packing("fast")
    if picture.is_animated and writer.write_true_color:
        return writer.write_true_color(picture, picture.frames, packing)
    first = picture.pixels.first
    table = in_table_order(Palette.from_array(count_colors(first).colors).colors, ())
    if picture.is_animated:
        return write_exactly(picture, as_they_are(updates_of(picture.frames)), table, has_own_tables=True)
    return writer.write(picture, [IndexedFrame(look_up(first, table), table)], packing)


def still(source):
    (frame,) = read(source).pixels
    return frame


def largest_error(pixels, expected):
    assert pixels.shape == expected.shape
    return np.abs(pixels.astype(int) - expected).max()


def chunks_of(data):
    return [(kind, bytes(payload)) for kind, payload in png.Reader(bytes=data).chunks()]


def from_chunks(chunks):
    file = io.BytesIO()
    png.write_chunks(file, chunks)
    return file.getvalue()


def with_chunks(data, *extra, at=1):
    """Return a PNG with more chunks: after the header, or with `at=-1` after the pixels."""
    chunks = chunks_of(data)
    return from_chunks([*chunks[:at], *extra, *chunks[at:]])


def profile_chunk(profile):
    return b"iCCP", b"name\0\0" + zlib.compress(profile)


def png_header(width, height, depth=8, color_type=6, interlaced=0):
    return b"IHDR", struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, interlaced)


def png_rows(pixels):
    return zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))


def exif_of(tags):
    block = Image.Exif()
    block.update(tags)
    return block.tobytes()


def apng(*patches, default=None, declared=None, delay=(1, 10), color_type=6):
    """A 2x1 animation. Each patch is (pixels, left, disposal, blends)."""
    chunks, sequence = (
        [png_header(2, 1, 8, color_type), (b"acTL", struct.pack(">II", declared or len(patches), 2))],
        count(),
    )
    if default:
        chunks.append((b"IDAT", png_rows(np.uint8([default]))))
    for number, (pixels, left, disposal, blends) in enumerate(patches):
        control = struct.pack(">5I2H2B", next(sequence), len(pixels), 1, left, 0, *delay, disposal, blends)
        data = png_rows(np.uint8([pixels]))
        is_first = number == 0 and not default
        chunks += [
            (b"fcTL", control),
            (b"IDAT", data) if is_first else (b"fdAT", next(sequence).to_bytes(4) + data),
        ]
    return from_chunks([*chunks, (b"IEND", b"")])


def gif(*patches, width=2):
    """One row on a table of red, green, blue and white. Each patch is (indices, left, options)."""
    head = (
        b"GIF89a" + struct.pack("<HHBBB", width, 1, 0x81, 3, 0) + bytes.fromhex("ff0000 00ff00 0000ff ffffff")
    )
    images = (
        GifImagePlugin.getdata(Image.fromarray(np.uint8([row])), (x, 0), **more) for row, x, more in patches
    )
    return head + b"".join(b"".join(image) for image in images) + b";"


def tiff(samples, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, samples, **options)
    return file.getvalue()


def heic(pixels, **options):
    pillow_heif.from_pillow(Image.fromarray(np.asarray(pixels))).save(file := io.BytesIO(), **options)
    return file.getvalue()


def gif_with(data, *blocks):
    """Return a GIF with more blocks before its trailer."""
    return data[:-1] + b"".join(blocks) + b";"
