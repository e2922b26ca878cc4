"""Building and taking apart image files without the code under test, and short ways to call it."""

import io
import struct
import zlib
from types import SimpleNamespace

import numpy as np
import png
from PIL import Image

from quantize.read.decode import decode
from quantize.remap.exact import on_own_palettes
from quantize.write.formats import Packing, output_format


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
    return writer.write(picture, on_own_palettes(picture.frames), packing)


def still(source):
    (frame,) = read(source).pixels
    return frame


def largest_error(pixels, expected):
    assert pixels.shape == expected.shape
    return np.abs(pixels.astype(int) - expected).max()


def without_hidden(pixels):
    return pixels * (pixels[..., 3:] > 0)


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


def frames_by_pillow(data):
    """Return (frames, height, width, 4) and the durations."""
    frames, durations = [], []
    with Image.open(io.BytesIO(data)) as image:
        for number in range(image.n_frames):
            image.seek(number)
            frames.append(np.asarray(image.convert("RGBA")))
            durations.append(image.info.get("duration"))
    return without_hidden(np.stack(frames)), durations
