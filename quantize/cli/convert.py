"""The `convert` command."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any, get_args

import click

from quantize.cli.command import Command
from quantize.cli.options import OUTPUT, RUNNING, colors_option, option, shared_options, to_options
from quantize.cli.terminal import Console, refuse_binary_on_terminal
from quantize.errors import ArgumentError
from quantize.options import MAX_COLORS, Format


@click.command(
    cls=Command,
    examples=[
        ("quantize convert photo.png", "Write photo-quantized.png beside the input"),
        ("quantize convert photos/ -o small/ -k 64", "Mirror a folder, with 64 colours an image"),
        ("quantize convert assets/ --in-place", "Replace each file that gets smaller"),
        ("quantize convert photo.jpg -o photo.png --max-size 100kB", "The best file within a size"),
        ("quantize convert demo.mp4 --resize 640x --max-size 2MB", "Make a GIF of a video"),
        (
            "quantize convert photo.jpg --palette epaper7 --resize 800x480 --fit cover -o panel.h",
            "For e-paper",
        ),
        ("quantize convert - < in.png > out.png", "Work in a pipe"),
    ],
)
@option(
    "-o",
    "--output",
    group=OUTPUT,
    type=click.Path(readable=False, allow_dash=True),
    help="A folder; a file, whose suffix picks the format; or - for stdout. Default: NAME-quantized.EXT.",
)
@option("--in-place", group=OUTPUT, is_flag=True, help="Replace each input by a smaller file of its format.")
@option(
    "--format",
    group=OUTPUT,
    type=click.Choice(get_args(Format), case_sensitive=False),
    help="Default: the suffix of -o; else GIF and WebP stay what they are, a film becomes GIF, the rest PNG.",
)
@option("--skip-existing", group=OUTPUT, is_flag=True, help="Skip an input whose output exists.")
@option("-n", "--dry-run", group=OUTPUT, is_flag=True, help="Measure, but write nothing.")
@colors_option(f"{MAX_COLORS}, or as few as a graphic needs")
@shared_options(
    *("force", "metadata"),
    *("select", "palette", "shared_palette", "lock", "plain", "space", "metric", "sample", "seed"),
    *("effort", "lossy", "quality", "max_size", "dither", "dither_strength"),
    *("bits", "bleed", "despeckle"),
    *("resize", "fit", "background", "srgb", "max_pixels"),
    *("animate", "fps", "start", "duration", "loop", "jobs", "as_json", "quiet"),
)
@option("--scheduler", group=RUNNING, metavar="ADDRESS", help="Run on the Dask cluster at this address.")
def convert(
    inputs: tuple[str, ...],
    output: str | None,
    in_place: bool,
    force: bool,
    skip_existing: bool,
    dry_run: bool,
    shared_palette: bool,
    animate: bool,
    scheduler: str | None,
    as_json: bool,
    quiet: bool,
    **values: Any,
) -> int:
    """Write images as small indexed PNG, GIF or WebP files, or as BMP, bare indices or a C header.

    An INPUT is an image, a video, a folder to search, or - for standard input.
    """
    # Imported here, so that the help needs no NumPy.
    from quantize.batch.converting import Threads, Workers, convert_all, with_shared_palette
    from quantize.batch.inputs import PIPE, join_inputs
    from quantize.batch.plan import Destination, plan_jobs
    from quantize.cli.outcomes import Summary, show_outcome
    from quantize.settings import resolve

    if animate and in_place:
        raise ArgumentError("give --animate or --in-place, not both")
    if output is None and inputs == (PIPE,) and not in_place:
        output = PIPE
    destination = Destination(output, in_place, force, skip_existing, dry_run)
    options = to_options(**values)
    if options.palette and shared_palette and not options.has_catalogue:
        raise ArgumentError("give --palette or --shared-palette, not both, unless -k picks from the palette")
    settings = resolve(options, in_place=in_place, force=force, shared=shared_palette)
    piped = output == PIPE and not dry_run
    if piped:
        refuse_binary_on_terminal()
    console = Console(as_json=as_json, quiet=quiet, piped=piped)
    if animate and inputs != (PIPE,):
        found = [join_inputs(inputs)]
    else:
        found = console.find_inputs(inputs, exclude=destination.folder)
    jobs = plan_jobs(found, destination, options.format, values["palette"])

    summary = Summary(dry_run)
    with ExitStack() as stack:
        workers: Workers = Threads(options.threads, console.show_frames if len(jobs) == 1 else None)
        stack.callback(console.end_frames)
        if scheduler is not None:
            from quantize.batch.distributed import connect

            workers = stack.enter_context(connect(scheduler, console.warn))
        if shared_palette and any(job.needs_work for job in jobs):
            with console.progress(len(jobs), label="counting colours"):
                jobs, settings = with_shared_palette(
                    jobs, settings, workers, options.threads, console.advance
                )
        for job, outcome in console.track(convert_all(jobs, settings, destination, workers), len(jobs)):
            show_outcome(console, job, outcome, dry_run)
            summary.add(outcome)
    if len(jobs) > 1 or not console.status:
        console.say(str(summary))
    return console.status
