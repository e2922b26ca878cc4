"""The pages that `--document` converts, in the order in which they are read."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from quantize.batch.failure import Failure, attempt
from quantize.batch.inputs import Input
from quantize.batch.naming import natural_order, numbered_page
from quantize.read.decode import tiff_pages


def as_pages(inputs: Sequence[Input]) -> list[Input]:
    """Return an input for each page. The order is kept, but in a folder or a series 2 comes before 10."""
    series = (sorted(items, key=_place) for _, items in groupby(inputs, _series))
    return [page for items in series for item in items for page in _pages_of(item)]


def _series(item: Input) -> str:
    """Return what is common to the files of a folder, or to those whose names differ only in numbers."""
    return (
        item.name.removesuffix(item.relative)
        if item.in_folder
        else re.sub("[0-9]+", "0", os.path.splitext(item.name)[0])
    )


def _place(item: Input) -> list[list[str | int]]:
    return list(map(natural_order, os.path.splitext(item.name)[0].split(os.sep)))


def _pages_of(item: Input) -> list[Input]:
    pages = [] if item.problem else attempt(partial(tiff_pages, item.file))
    if isinstance(pages, Failure):
        return [replace(item, problem=pages.reason)]
    return [
        replace(
            item, relative=numbered_page(item.relative, number, len(pages)), page=(page.directory, page.title)
        )
        for number, page in enumerate(pages, 1)
    ] or [item]
