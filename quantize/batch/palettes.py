"""Where the palettes and masks of a batch go, and writing them there."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from quantize.batch.destination import UP_TO_DATE, checked_folder
from quantize.batch.inputs import PIPE, Input, Originals
from quantize.batch.masks import mask_names, masks_in
from quantize.batch.naming import unique_stems
from quantize.errors import ArgumentError
from quantize.model import Palette
from quantize.options.settings import Extraction
from quantize.options.values import PaletteFormat
from quantize.palette.dominant import coverage, segment
from quantize.palette.extraction import read_picture
from quantize.palette.files.save import encode_palette
from quantize.palette.files.text_writers import TABLE_HEADER, table_rows
from quantize.palette.theme import encode_theme, make_theme
from quantize.support.scratch import Scratch
from quantize.support.storage import Contents, clear_leftovers, read_parts, write_output
from quantize.support.suffixes import BINARY_SUFFIXES, format_named
from quantize.write.masks import encode_mask

SHARED_NAME = "palette"


@dataclass(frozen=True)
class PaletteDestination:
    format: str
    piped: bool = False
    file: Path | None = None
    folder: Path | None = None
    masks: Path | None = None

    def is_earlier_output(self, item: Input) -> bool:
        """Whether a search came upon the image in an output folder below the one that was named."""
        depth = len(Path(item.relative).parts) - 1
        below = [os.path.realpath(parent) for parent in Path(item.name).parents[:depth]]
        return any(folder and os.path.realpath(folder) in below for folder in (self.folder, self.masks))


def plan_destination(output: str | None, format: str | None, mask_folder: str | None) -> PaletteDestination:
    if "" in (output, mask_folder):
        raise ArgumentError(f"--{'output' if output == '' else 'masks'} is empty")
    masks = checked_folder("--masks", mask_folder) if mask_folder else None
    if output is None or output == PIPE:
        return PaletteDestination(format or "json", piped=bool(output or format), masks=masks)
    suffix = os.path.splitext(output)[1].lower().removeprefix(".")
    if not suffix or os.path.isdir(output) or not (format or format_named(output)):
        return PaletteDestination(format or "json", folder=checked_folder("-o", output), masks=masks)
    formats = get_args(PaletteFormat)
    if suffix in formats and format not in (None, suffix):
        raise ArgumentError(f"-o {output} disagrees with --format {format}")
    if suffix not in formats and suffix in BINARY_SUFFIXES:
        raise ArgumentError(
            f"cannot write .{suffix} files; end -o in .{', .'.join(formats)}, or in / for a folder"
        )
    if suffix not in formats and format is None:
        raise ArgumentError(
            f"-o {output} names no format; end it in .{', .'.join(formats)}, or give --format"
        )
    return PaletteDestination(format or suffix, file=Path(output), masks=masks)


class Outputs:
    """Writes files under names that no two inputs share, and never over an input."""

    def __init__(
        self,
        destination: PaletteDestination,
        inputs: Sequence[Input],
        force: bool,
        catalogue: str | None = None,
        as_themes: bool = False,
    ) -> None:
        self.destination = destination
        self.as_themes = as_themes
        self._table = Scratch(TABLE_HEADER)
        self._force = force
        self._stems = unique_stems(inputs)
        self._originals = Originals(inputs, *filter(None, [catalogue]))
        for folder in (destination.file and destination.file.parent, destination.folder, destination.masks):
            if folder is not None:
                clear_leftovers(folder)
        self._old_masks = masks_in(str(destination.masks)) if force and destination.masks else {}

    def encode(self, palette: Palette, item: Input | None) -> bytes:
        """Return the file for an input's palette, or with None for the shared one."""
        encode = encode_theme if self.as_themes else encode_palette
        return encode(palette, self.destination.format, self._name(item))

    def add_to_table(self, palette: Palette, item: Input) -> None:
        self._table.append(table_rows(item.name, make_theme(palette).palette if self.as_themes else palette))

    def save_table(self, pipe: Callable[[bytes], None]) -> dict[str, object]:
        """Write the table to its file or to the pipe, and return what became of a file."""
        if self.destination.file is not None:
            return self._save(self.destination.file, self._table)
        for part in read_parts(self._table):
            pipe(part)
        return {}

    def save_palette(self, palette: Palette, item: Input | None) -> dict[str, object]:
        """Write the palette if a file is wanted, and return what became of it."""
        path = self.destination.file
        if self.destination.folder is not None:
            path = self.destination.folder / f"{self._name(item)}.{self.destination.format}"
        return {} if path is None else self._save(path, self.encode(palette, item))

    def _save(self, path: Path, data: Contents) -> dict[str, object]:
        if self._write(path, data):
            return {"output": str(path), "status": "written"}
        return {"output": str(path), "status": "skipped", "reason": UP_TO_DATE}

    def save_masks(self, palette: Palette, item: Input, settings: Extraction, threads: int) -> list[str]:
        """Write an input's masks if they are wanted, and return their paths in the palette's order."""
        if self.destination.masks is None:
            return []
        paths = [self.destination.masks / name for name in mask_names(self._name(item), palette)]
        picture, fitting = read_picture(item.source, settings, threads), settings.fitting
        layers = [
            (segment(pixels, palette, fitting, threads), coverage(pixels, fitting))
            for pixels in picture.pixels
        ]
        for index, path in enumerate(paths):
            self._write(path, encode_mask((cover * (owners == index) for owners, cover in layers), picture))
        for path in (self.destination.masks / name for name in self._old_masks.get(self._name(item), ())):
            if path not in paths and path not in self._originals:
                path.unlink(missing_ok=True)
        return list(map(str, paths))

    def _name(self, item: Input | None) -> str:
        return SHARED_NAME if item is None else self._stems[item]

    def _write(self, path: Path, data: Contents) -> bool:
        self._originals.protect(path)
        if path == self.destination.file and path.is_symlink():  # which was typed, and so is followed
            path = Path(os.path.realpath(path))
        return write_output(path, data, force=self._force)
