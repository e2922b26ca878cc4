"""Which reader a file needs, from its first bytes. Only that reader's modules are imported.

The list is closed, so none of Pillow's plugins that start another program (EPS) can be reached.
"""

from __future__ import annotations

import re
from importlib import import_module
from typing import IO

from quantize.errors import InputError
from quantize.model import VIDEO
from quantize.read.base import Reader

# By the name of FFmpeg's demuxer. None of these formats makes it open another file.
VIDEO_SIGNATURES = {
    "mov": rb"....(ftyp|moov|mdat|wide|free)",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "yuv4mpegpipe": rb"YUV4MPEG2 ",
    "avi": rb"RIFF....AVI ",
}
SIGNATURES = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"RIFF....WEBP",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "avif": rb"....ftyp(....){0,8}avi[fs]",
    "heic": rb"....ftyp(....){0,8}(hei[cxms]|hev[cxms]|mif1)",
    "bmp": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    # One channel, or at most 8 bits: Pillow turns the white of deeper colour into black.
    # FFmpeg overstates the depth in `ihdr`, so the codestream's counts too.
    "jpeg2000": rb"(\0\0\0\x0cjP  .*?ihdr.{9}|(\0\0\0\x0cjP  .*?jp2c)?\xff\x4f\xff\x51.{37})"
    rb"(\x01|.[\0-\x07])",
    "pnm": rb"P[1-6f]\s",
    "qoi": rb"qoif",
    "dds": rb"DDS \x7c",
    VIDEO: b"|".join(VIDEO_SIGNATURES.values()),
    "pcx": rb"\x0a[\0\x02\x03\x05]\x01[\x01\x02\x04\x08]",
    # TGA has no signature, so it comes last, known by a plausible type and depth.
    "tga": rb".\0[\x02\x03\x0a\x0b].{13}[\x01\x08\x10\x18\x20]|.\x01[\x01\x09].{13}\x08",
}
OWN_READERS = {
    "png": ("png", "PngReader"),
    "jpeg": ("jpeg", "JpegReader"),
    "gif": ("gif", "GifReader"),
    "webp": ("webp", "WebpReader"),
    "tiff": ("tiff", "TiffReader"),
    "bmp": ("bmp", "BmpReader"),
    "jpeg2000": ("jpeg2000", "Jpeg2000Reader"),
    "avif": ("heif", "AvifReader"),
    "heic": ("heif", "HeicReader"),
}
PILLOW_PLUGINS = {"pnm": "Ppm"}  # where the name is not the format's own

NOT_READ = {
    rb"%!PS|\xc5\xd0\xd3\xc6": "PostScript is not a raster format; export it as PNG",
    rb"%PDF": "PDF is not a raster format; export it as PNG",
    rb".*<svg": "SVG is not a raster format; export it as PNG",
    rb"\xff\x0a|\0\0\0\x0cJXL ": "JPEG XL is not read; export it as PNG",
    rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51": "JPEG 2000 in colour of over 8 bits is not read; export it as PNG",
    rb"#EXTM3U|ffconcat ": "playlists are not read; name the video itself",
    rb"8BPS": "Photoshop documents are not read; export this one as PNG",
    rb"\0\0\x01\0": "ICO is not read; export one size as PNG",
    rb"version https://git-lfs": "this is a Git LFS pointer and not the image; run git lfs pull",
    rb".PNG": "the PNG signature is damaged, as happens in a transfer as text",
    rb"\Z": "the file is empty",
}
HEAD_SIZE = 512  # reaches past an XML declaration


def identify(stream: IO[bytes]) -> str:
    stream.seek(0)
    head = stream.read(HEAD_SIZE)
    for format, signature in SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return format
    for signature, reason in NOT_READ.items():
        if re.match(signature, head, re.DOTALL):
            raise InputError(reason)
    raise InputError("not an image in a known format")


def open_reader(stream: IO[bytes], format: str) -> Reader:
    stream.seek(0)
    if format in OWN_READERS:
        module, name = OWN_READERS[format]
        reader: Reader = getattr(import_module(f"{__package__}.{module}"), name)(stream)
        return reader
    from quantize.read.pillow import PillowReader

    # The plugin's class and not `Image.open`, which would apply Pillow's limit on size.
    plugin = PILLOW_PLUGINS.get(format, format.title())
    return PillowReader(
        getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")(stream), format
    )
