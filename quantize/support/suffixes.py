"""Which names promise a file in some format. Any other, such as `out.v2`, may be a folder's."""

from __future__ import annotations

import os

BINARY_SUFFIXES = frozenset(
    {
        *("png", "apng", "gif", "webp", "jpg", "jpeg", "jpe", "jfif", "tif", "tiff", "bmp", "dib", "avif"),
        *("heic", "heif", "hif", "jp2", "j2k", "jpx", "jxl", "jxr"),
        *("qoi", "tga", "pcx", "dds", "ktx", "ktx2"),
        *("pbm", "pgm", "ppm", "pnm", "pam", "xbm", "xpm", "wbmp", "ico", "icns", "cur", "mng", "exr", "hdr"),
        *("psd", "psb", "xcf", "kra", "ora", "aseprite", "dng", "cr2", "cr3", "nef", "arw", "npy", "npz"),
        *("pdf", "ps", "eps", "ai", "svg", "svgz", "emf", "wmf", "doc", "docx", "odt", "pptx", "xls", "xlsx"),
        *("mp4", "m4v", "mov", "webm", "mkv", "avi", "mpg", "mpeg", "ogv", "wmv"),
        *("zip", "tar", "gz", "tgz", "bz2", "xz", "zst", "7z", "rar", "ase", "aco", "act", "bin"),
    }
)
TEXT_SUFFIXES = frozenset(
    {
        *("txt", "md", "htm", "html", "xml", "json", "jsonl", "yaml", "yml", "toml", "csv", "tsv"),
        *("css", "scss", "sass", "less", "hex", "gpl", "pal", "h"),
    }
)


def format_named(path: str | os.PathLike[str]) -> str | None:
    """Return the suffix, without its dot, if it is a format's. A folder, or a name ending in /, has none."""
    suffix = os.path.splitext(path)[1][1:].lower()
    is_known = suffix in BINARY_SUFFIXES or suffix in TEXT_SUFFIXES
    return suffix if is_known and not os.path.isdir(path) else None
