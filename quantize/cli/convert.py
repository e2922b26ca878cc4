"""The `convert` command."""

from __future__ import annotations

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from quantize.cli.command import Command
from quantize.cli.options import (
    KMEANS,
    RUNNING,
    image_option,
    shared_options,
    shared_palette_option,
    to_options,
)
from quantize.cli.terminal import Console, refuse_binary_on_terminal
from quantize.errors import ArgumentError
from quantize.options.table import ConvertKeywords


@click.command(
    cls=Command,
    examples=[
        ("quantize convert photos/ -o small/", "Convert a folder"),
        ("quantize convert assets/ --in-place --quality 85", "Shrink files where they are"),
        ("quantize convert site/ -o dist/ --keep-format", "Copy a whole site, with smaller images"),
        ("quantize convert demo.mp4 -o demo.gif --max-size 2MB", "Make a GIF of a video"),
    ],
    groups={
        "Everyday options": "--output --quality --max-size --colors --in-place --force --dry-run --review",
        "Size and quality": "--effort --lossy --dither --dither-strength",
        "Format": "--format --metadata --background --srgb",
        "Resizing": "--resize --fit --filter --crop",
        "Sites and builds": "--keep-format --hidden --exclude --update --skip-existing --check",
        "Animation": "--animate --fps --start --end --duration --speed --max-pause --hold --loop",
        "Choosing the colours": "--palette --lock --shared-palette --bits",
        "Scans, sprites and stencils": "--document --bleed --despeckle --masks",
        **KMEANS,
        "Running": f"--max-pixels --scheduler {RUNNING}",
    },
)
@click.option(
    "-o",
    "--output",
    type=click.Path(readable=False, allow_dash=True),
    help="Write to this file or folder, or - for standard output. "
    "Default: NAME-quantized.EXT beside the input.",
)
@click.option(
    "--in-place",
    is_flag=True,
    help="Replace each input with a smaller file, unless too much would be lost. --force lifts those guards.",
)
@click.option(
    "--masks",
    type=click.Path(readable=False),
    metavar="DIR",
    help="Also write a black and white mask for each colour.",
)
@click.option(
    "--review",
    type=click.Path(readable=False),
    metavar="DIR",
    help="Also write a web page to compare before and after.",
)
@click.option(
    "--keep-format",
    is_flag=True,
    help="Mirror a site: every file goes to -o under its own name and format, and images shrink if they can.",
)
@click.option("--hidden", is_flag=True, help="With --keep-format, mirror hidden files too.")
@click.option("--update", is_flag=True, help="Convert only inputs whose contents or options changed.")
@click.option("--skip-existing", is_flag=True, help="Convert only inputs that have no output.")
@click.option("--check", is_flag=True, help="Write nothing, and exit with 1 if a file would change.")
@click.option("-n", "--dry-run", is_flag=True, help="Show the sizes and scores, but write nothing.")
@image_option("colors")
@click.option("--animate", is_flag=True, help="Join the inputs as the frames of one animation.")
@shared_options(ConvertKeywords, without=["colors"])
@shared_palette_option
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
def convert(
    inputs: tuple[str, ...],
    output: str | None,
    in_place: bool,
    force: bool,
    masks: str | None,
    review: str | None,
    keep_format: bool,
    hidden: bool,
    update: bool,
    skip_existing: bool,
    check: bool,
    dry_run: bool,
    exclude: tuple[str, ...],
    shared_palette: bool,
    animate: bool,
    scheduler: str | None,
    as_json: bool,
    quiet: bool,
    **values: Any,
) -> int:
    """Write images as small indexed PNG, GIF or WebP files.

    An INPUT is an image, a folder of images, a video, or - for standard input.
    """
    # Imported here, so that the help needs no NumPy.
    # NumPy comes first: deep in a chain of imports, Python 3.11 takes 20 ms longer to load it.
    import numpy  # noqa: F401

    from quantize.batch.converting import Local, Workers, convert_all, with_shared_palette
    from quantize.batch.destination import Destination
    from quantize.batch.globs import Globs
    from quantize.batch.inputs import PIPE, Search, identity
    from quantize.batch.outputs import assign_outputs
    from quantize.cli.outcomes import Summary, show_outcome
    from quantize.options.resolving import resolve

    if animate and in_place:
        raise ArgumentError("give --animate or --in-place, not both")
    if keep_format and (in_place or animate or values["format"]):
        other = "--in-place" if in_place else "--animate" if animate else "--format"
        raise ArgumentError(f"give --keep-format or {other}, not both")
    if values["document"] and (animate or keep_format):
        raise ArgumentError(f"give --document or {'--animate' if animate else '--keep-format'}, not both")
    if values["document"] and in_place and not force:
        raise ArgumentError("--document changes how a page looks, so --in-place needs --force")
    if masks and os.path.isdir(masks) and identity(masks) in map(identity, inputs):
        raise ArgumentError(f"--masks {masks} is an input, so its masks would be too; name another folder")
    if output is None and inputs == (PIPE,) and not in_place:
        output = PIPE
    destination = Destination(
        output,
        in_place,
        keep_format,
        masks,
        force,
        skip_existing,
        update,
        dry_run,
        check,
        review and os.path.abspath(review),
    )
    binds = values["document"] and destination.is_pdf
    # A PDF carries no metadata, but a page's size comes from its resolution.
    options = to_options(**values | {"metadata": None} if binds else values)
    if options.palette and shared_palette and not options.has_catalogue:
        raise ArgumentError("give --palette or --shared-palette, not both, unless -k picks from the palette")
    settings = resolve(
        options, in_place=in_place, mirror=keep_format, force=force, shared=shared_palette, masks=bool(masks)
    )
    piped = output == PIPE and not dry_run
    if piped:
        refuse_binary_on_terminal()
    console = Console(as_json=as_json, quiet=quiet, piped=piped)
    folders = tuple(Path(folder) for folder in (destination.folder, masks) if folder)
    search = Search(Globs(exclude), folders, takes_every_file=keep_format, takes_hidden=hidden)
    if animate and inputs != (PIPE,):
        found = console.join_inputs(inputs, search, output)
    else:
        found = console.find_inputs(inputs, search)
    if output is None and not in_place and len(inputs) == 2 and not os.path.lexists(inputs[1]):
        console.warn(f"if {inputs[1]} is meant as the output, put -o before it")
    if options.document and not in_place:
        from quantize.batch.pages import as_pages

        found = as_pages(found)
    binding = None
    if binds:
        from quantize.batch.binding import Binding

        binding = Binding(found, destination, options, values["palette"], shared_palette)
    jobs = (
        binding.jobs
        if binding
        else assign_outputs(found, destination, options, values["palette"], shared_palette)
    )

    summary, page = Summary(destination), None
    if review is not None:
        from quantize.cli.review import ReviewPage

        page = ReviewPage(review, destination)
    with ExitStack() as stack:
        workers: Workers = Local(options.threads, console.show_frames if len(jobs) == 1 else None)
        stack.callback(console.end_frames)
        if scheduler is not None:
            from quantize.batch.distributed import connect

            workers = stack.enter_context(connect(scheduler, console.warn))
        if shared_palette and any(job.needs_work and job.is_converted for job in jobs):
            with console.progress(len(jobs), label="counting colours"):
                jobs, settings = with_shared_palette(
                    jobs, settings, workers, options.threads, console.advance
                )
        converted = convert_all(jobs, settings, binding.page_destination if binding else destination, workers)
        outcomes = console.track(converted, len(jobs))
        for job, outcome in binding.bind(outcomes) if binding else outcomes:
            show_outcome(console, job, outcome, destination)
            summary.add(job.input.name, outcome)
            if page:
                page.add(job, outcome)
    if len(jobs) > 1 or not console.status:
        console.say(str(summary))
    if page:
        console.say(page.write())
    return console.status or int(check and summary.changes > 0)
