"""`quantize.convert`."""

from __future__ import annotations

import os
from typing import Any

from quantize.conversion import convert_source
from quantize.errors import InputError
from quantize.keywords import make_options
from quantize.model import Result
from quantize.read.decode import Source


def convert(source: Source, **options: Any) -> Result:
    """Quantize a path, a file's bytes, a PIL image or an array, and encode it in memory.

    The keywords are the command's options: `colors`, `lossy`, `effort`, `quality`, `max_size`,
    `palette`, `lock`, `dither`, `format` and the other fields of `quantize.options.Options`.
    """
    settings = make_options(**options)
    try:
        return convert_source(source, settings)
    except InputError as error:
        if isinstance(source, str | os.PathLike):
            error.args = (f"{os.fspath(source)}: {error}",)
        raise
