"""Binding all pages of a run into one PDF."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from quantize.batch.destination import UP_TO_DATE, Destination, Job
from quantize.batch.existing import check_existing
from quantize.batch.failure import Failure, attempt
from quantize.batch.inputs import PIPE, Input
from quantize.batch.jobs import Outcome
from quantize.batch.records import record_of, remember
from quantize.batch.saving import save
from quantize.errors import ArgumentError
from quantize.options.table import Options
from quantize.support.storage import clear_leftovers
from quantize.write.pdf import Pdf


class Binding:
    """Makes one PDF of all the inputs. Each page is a job that hands back a PNG."""

    def __init__(
        self,
        pages: Sequence[Input],
        destination: Destination,
        options: Options,
        palette_file: str | None,
        shares_palette: bool,
    ) -> None:
        if options.format or destination.masks:
            raise ArgumentError(
                f"-o {destination.output} cannot go with --{'format' if options.format else 'masks'}"
            )
        files = tuple(dict.fromkeys(page.name for page in pages if page.data is None))
        piped = next((page.data for page in pages if page.data is not None), None)
        whole = Job(Input(pages[0].name, "", data=piped, frames=files), destination.output, is_named=True)
        (self._whole,) = check_existing([whole], destination, options, palette_file, shares_palette)
        self._destination = destination
        self.jobs = [Job(page, PIPE, "png", skip=self._whole.skip) for page in pages]
        self.page_destination = Destination(PIPE, review=destination.review)

    def bind(self, converted: Iterable[tuple[Job, Outcome]]) -> Iterator[tuple[Job, Outcome]]:
        """Write the PDF unless a page failed, and then yield what became of each page."""
        pdf, pages = Pdf(), []
        for job, outcome in converted:
            if outcome.piped is not None:
                pdf.add_page(outcome.piped)
            pages.append((replace(job, output=self._whole.output), replace(outcome, piped=None)))
        failed = [(job, outcome) for job, outcome in pages if outcome.status == "failed"]
        if failed:
            changes: bool | Failure = Failure("not written, since it would lack a page")
        else:
            changes = self._whole.needs_work and attempt(partial(self._save, pdf))
        if isinstance(changes, Failure):
            yield from failed
            yield Job(Input(str(self._whole.output), "")), Outcome("failed", changes.reason)
            return
        for job, outcome in pages:
            unchanged = replace(outcome, status="skipped", reason=job.skip or UP_TO_DATE, changes=False)
            yield job, outcome if changes else unchanged

    def _save(self, pdf: Pdf) -> bool:
        whole, contents, writes = self._whole, pdf.contents(), self._destination.writes
        if writes:
            clear_leftovers(whole.target.parent)
        changes = save(whole, contents, {}, self._destination)
        if whole.fingerprint and writes:
            remember(whole, record_of(whole, contents, {}))
        return changes
