"""The page of `convert --review`: what it says of each file, and of the run."""

from __future__ import annotations

import glob
import os
from collections import Counter
from pathlib import Path
from typing import Any

from quantize.batch.destination import Destination, Job
from quantize.batch.inputs import Input
from quantize.batch.jobs import Outcome
from quantize.batch.review import PICTURES, check_review_folder, open_review, remove_stale_pictures
from quantize.cli.shell import quoted
from quantize.cli.terminal import printable
from quantize.display.figures import change_text, colours, size_text
from quantize.report.rendering import render
from quantize.support.storage import clear_leftovers, write_output


class ReviewPage:
    """Gathers the outcomes of a run, whose jobs write the pictures themselves."""

    def __init__(self, folder: str, destination: Destination) -> None:
        check_review_folder(folder, destination)
        self._folder, self._destination = Path(folder), destination
        self._files: list[dict[str, Any]] = []
        self._pictures: set[str] = set()
        self._statuses: Counter[str] = Counter()
        self._before = self._after = 0
        open_review(self._folder)

    def add(self, job: Job, outcome: Outcome) -> None:
        figures, reviewed, sizes = outcome.figures, outcome.reviewed, outcome.sizes
        self._statuses[outcome.status] += 1
        if sizes:
            self._before, self._after = self._before + sizes[0], self._after + sizes[1]
        if job.copy == "bytes" and outcome.status != "failed":  # it is no image
            return
        notes = filter(None, [outcome.reason, *(figures.notes if figures else ())])
        file: dict[str, Any] = {
            "name": printable(job.input.name),
            "status": outcome.status,
            "notes": list(map(printable, notes)),
            "exclude": _exclusion(job.input),
        }
        if job.output not in (None, job.input.name):
            file["output"] = printable(job.output)
        if sizes:
            file |= {
                "bytes": sizes,
                "sizes": " → ".join(map(size_text, sizes)),
                "change": change_text(*sizes),
            }
        if figures and reviewed:
            score, is_exact = figures.ssimulacra2, figures.psnr is None
            file |= {
                "score": 101 if is_exact else round(score, 3),  # so that it sorts after any loss
                "scoreText": "exact"
                if is_exact
                else f"~{score:.0f}"
                if figures.is_estimate
                else f"{score:.1f}",
                "colours": colours(figures.colors),
                "thumbnail": reviewed.thumbnail,
                "comparison": reviewed.comparison._asdict(),
            }
            self._pictures.update(reviewed.pictures)
        self._files.append(file)

    def write(self) -> str:
        """Replace the folder's review by this one, and return the line that says where it is."""
        page = render(
            "review.html",
            files=self._files,
            pictures=PICTURES,
            statuses=self._statuses,
            before=self._before,
            after=self._after,
            destination=self._destination,
        )
        write_output(path := self._folder / "index.html", page, force=True)
        clear_leftovers(self._folder)
        remove_stale_pictures(self._folder / PICTURES, self._pictures)
        return f"Review: {printable(path)}"


def _exclusion(item: Input) -> str | None:
    """Return the option that leaves out this file alone. A pattern that starts with a dot matches whole."""
    if item.data is not None or item.frames:
        return None
    path = os.path.normpath(item.name)
    return f"--exclude {quoted(glob.escape(os.path.join(os.curdir, path)))}"
