"""The lines and JSON objects of `convert`."""

from __future__ import annotations

import os
from collections import Counter
from math import inf
from typing import Any, get_args

from quantize.batch.destination import Destination, Job
from quantize.batch.jobs import Figures, Outcome, Status
from quantize.cli.terminal import Console, format_size, printable, write_to_stdout


def show_outcome(console: Console, job: Job, outcome: Outcome, destination: Destination) -> None:
    if outcome.status == "failed":
        console.failure(job.input.name, str(outcome.reason), output=None)
        return
    if outcome.piped is not None:
        write_to_stdout(outcome.piped)
    line = printable(_line(job, outcome)) if _is_listed(outcome, destination) else None
    console.result(_record(job, outcome, destination), line)


def _is_listed(outcome: Outcome, destination: Destination) -> bool:
    """Whether a file gets a line and counts in the total's bytes."""
    return outcome.changes or not (destination.check or destination.update)


class Summary:
    """The last line: how many files ended how, the bytes of those measured, and the lowest score."""

    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self.changes = 0
        self._statuses: Counter[Status] = Counter()
        self._before = self._after = 0
        self._lowest: tuple[Figures, str] | None = None

    def add(self, name: str, outcome: Outcome) -> None:
        self._statuses[outcome.status] += 1
        self.changes += outcome.changes
        figures, sizes = outcome.figures, outcome.sizes
        if sizes and _is_listed(outcome, self._destination):
            self._before += sizes[0]
            self._after += sizes[1]
            lowest = self._lowest[0].ssimulacra2 if self._lowest else inf
            if figures and figures.psnr is not None and figures.ssimulacra2 < lowest:
                self._lowest = figures, name

    def __str__(self) -> str:
        counts = [f"{self._statuses[name]} {name}" for name in get_args(Status) if self._statuses[name]]
        title = "Total" if self._destination.writes else "Total (dry run)"
        if self._destination.check:
            failed = self._statuses["failed"]
            title, counts = "Check", [f"{self.changes} of {self._statuses.total()} would change"]
            counts += [f"{failed} failed"] if failed else []
        parts = [f"{title}: {', '.join(counts)}"]
        if self._after:
            parts.append(_sizes(self._before, self._after))
        if self._lowest and self._statuses.total() > 1:
            parts.append(f"lowest {_score(self._lowest[0])} in {printable(self._lowest[1])}")
        return "  ".join(parts)


def _record(job: Job, outcome: Outcome, destination: Destination) -> dict[str, Any]:
    record = {"input": job.input.name, "output": job.output, "status": outcome.status}
    figures = vars(outcome.figures).copy() if outcome.figures else {}
    figures |= zip(("input_bytes", "output_bytes"), outcome.copied_bytes or (), strict=False)
    folder = job.masks.folder if job.masks else ""
    optional = {
        "notes": figures.pop("notes", None) or None,
        "reason": outcome.reason,
        "masks": [os.path.join(folder, name) for name in outcome.masks] or None,
        "dry_run": not destination.writes or None,
        "would_change": outcome.changes if destination.check else None,
    }
    return record | figures | {key: value for key, value in optional.items() if value is not None}


def _line(job: Job, outcome: Outcome) -> str:
    parts = [job.input.name if job.output in (None, job.input.name) else f"{job.input.name} -> {job.output}"]
    if outcome.figures is not None:
        parts += _measures(outcome.figures, is_original=outcome.status == "kept")
    if outcome.copied_bytes and job.copy != "bytes":
        parts.append(_sizes(*outcome.copied_bytes))
    if job.masks and outcome.masks:
        parts.append(f"{len(outcome.masks)} mask{'s' * (len(outcome.masks) > 1)} in {job.masks.folder}")
    if outcome.reason is not None:
        parts.append(f"{outcome.status}: {outcome.reason}")
    elif outcome.status == "copied":
        parts.append(outcome.status)
    return "  ".join(parts)


def _measures(figures: Figures, is_original: bool) -> list[str]:
    parts = [_sizes(figures.input_bytes, figures.output_bytes)]
    if not is_original:
        # WCSS judges the palette alone, so it is 0 where only the lossy step changed pixels.
        wcss = [f"WCSS {figures.wcss:,.0f}"] * (figures.wcss >= 1)
        parts = [f"{figures.colors} colour{'s' * (figures.colors != 1)}", *parts, *wcss, _score(figures)]
    notes = [*figures.notes, *["larger than the input"] * (figures.ratio < 1)]
    return [*parts, f"({'; '.join(notes)})"] if notes else parts


def _score(figures: Figures) -> str:
    if figures.psnr is None:
        return "exact"
    return f"score ~{figures.ssimulacra2:.0f}" if figures.is_estimate else f"score {figures.ssimulacra2:.1f}"


def _sizes(before: int, after: int) -> str:
    return f"{format_size(before)} -> {format_size(after)}  ratio {before / after:.2f}"
