"""Running the `palette` command over its inputs, and showing what comes of each."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from quantize.batch.failure import Failure
from quantize.batch.inputs import Input
from quantize.batch.palettes import Outputs
from quantize.batch.runner import run_each
from quantize.batch.shared import sum_histograms
from quantize.cli.swatches import palette_table, theme_table
from quantize.cli.terminal import Console, printable, write_to_stdout
from quantize.model import Histogram, Palette
from quantize.options.settings import Extraction
from quantize.options.values import Sort
from quantize.palette.extraction import count_visible, palette_of
from quantize.palette.files.text_writers import color_records
from quantize.palette.theme import make_theme

Value = TypeVar("Value")


@dataclass(frozen=True)
class PaletteRun:
    console: Console
    outputs: Outputs
    settings: Extraction
    sort: Sort
    threads: int

    def each(self, inputs: Sequence[Input]) -> None:
        def work(item: Input, threads: int) -> tuple[Palette, dict[str, object], list[str]]:
            palette = palette_of(self._count(item, threads), self.settings, self.sort, threads)
            saved = self.outputs.save_palette(palette, item)
            return palette, saved, self.outputs.save_masks(palette, item, self.settings, threads)

        for item, (palette, saved, masks) in self._successes(work, inputs):
            self._show(item, item.name, palette, saved, masks)

    def tabulate(self, inputs: Sequence[Input]) -> None:
        """Write one table, with a row for each input and colour."""

        def work(item: Input, threads: int) -> tuple[Palette, list[str]]:
            palette = palette_of(self._count(item, threads), self.settings, self.sort, threads)
            return palette, self.outputs.save_masks(palette, item, self.settings, threads)

        done = 0
        for item, (palette, masks) in self._successes(work, inputs):
            self.outputs.add_to_table(palette, item)
            done += 1
            if not self.outputs.destination.piped:
                self._show(item, item.name, palette, {}, masks)
        if done and (saved := self.outputs.save_table(write_to_stdout)):
            self.console.say(printable(_images(done) + _arrow(saved)))

    def together(self, inputs: Sequence[Input]) -> None:
        def segment(item: Input, threads: int) -> list[str]:
            return self.outputs.save_masks(palette, item, self.settings, threads)

        def fail(item: Input, failure: Failure) -> None:
            self.console.failure(item.name, failure.reason)
            del counted[item]

        counted = dict.fromkeys(inputs)
        total = sum_histograms(self._run(self._count, inputs), fail)
        if total is None:
            return
        palette = palette_of(total, self.settings, self.sort, self.threads)
        fields = {"inputs": [item.name for item in counted], **self.outputs.save_palette(palette, None)}
        segmented = self._successes(segment, list(counted) if self.outputs.destination.masks else [])
        masks = [path for _, paths in segmented for path in paths]
        self._show(None, _images(len(counted)), palette, fields, masks)

    def _count(self, item: Input, threads: int) -> Histogram:
        return count_visible(
            item.source, self.settings, threads, lambda note: self.console.warn(f"{item.name}: {note}")
        )

    def _run(
        self, work: Callable[[Input, int], Value], inputs: Sequence[Input]
    ) -> Iterator[tuple[Input, Value | Failure]]:
        values = run_each(work, inputs, self.threads, self.settings.reading.max_pixels)
        return self.console.track(values, len(inputs))

    def _successes(
        self, work: Callable[[Input, int], Value], inputs: Sequence[Input]
    ) -> Iterator[tuple[Input, Value]]:
        for item, value in self._run(work, inputs):
            if isinstance(value, Failure):
                self.console.failure(item.name, value.reason)
            else:
                yield item, value

    def _show(
        self, item: Input | None, title: str, palette: Palette, fields: dict[str, object], masks: list[str]
    ) -> None:
        record = {"input": item and item.name, "colors": color_records(palette), **fields}
        if "output" in fields:
            title += _arrow(fields)
        if masks:
            record["masks"] = masks
            title += f", masks in {self.outputs.destination.masks}"
        if self.outputs.destination.piped:
            write_to_stdout(self.outputs.encode(palette, item))
        elif self.outputs.as_themes:
            theme = make_theme(palette)
            text = "\n".join([printable(title), *theme_table(theme)])
            self.console.result(record | {"theme": theme._asdict()}, text)
        else:
            self.console.result(record, "\n".join([printable(title), *palette_table(palette)]))


def _images(count: int) -> str:
    return f"{count} image{'s' * (count > 1)}"


def _arrow(saved: dict[str, object]) -> str:
    return f" -> {saved['output']}" + " (up to date)" * (saved["status"] == "skipped")
