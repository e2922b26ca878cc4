"""The `palette` command."""

from __future__ import annotations

from typing import Any, get_args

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
from quantize.errors import ArgumentError, InputError
from quantize.options.table import PaletteKeywords
from quantize.options.values import BINARY_PALETTE_FORMATS, EXTRACTED_COLORS, MAX_COLORS, PaletteFormat, Sort


@click.command(
    cls=Command,
    examples=[
        ("quantize palette photo.jpg", "Show six colours and their shares"),
        ("quantize palette photo.jpg -k 8 -o photo.gpl", "Save eight for GIMP"),
        ("quantize palette photos/ -o table.csv", "Make one table for a folder"),
    ],
    groups={
        "Everyday options": "--colors --output --ignore-background --theme --force",
        "Output": "--format --sort --masks",
        "Choosing the colours": "--ignore --palette --lock --shared-palette --bits",
        "Input": "--exclude --crop --resize --fit --filter --background --max-pixels",
        **KMEANS,
        "Running": RUNNING,
    },
)
@click.option(
    "-o",
    "--output",
    type=click.Path(readable=False, allow_dash=True),
    help="Write to this file or folder, or - for standard output. Default: show swatches on the terminal.",
)
@click.option(
    "--format",
    type=click.Choice(get_args(PaletteFormat), case_sensitive=False),
    metavar="FORMAT",
    help=f"Write one of {', '.join(get_args(PaletteFormat))}. Default: the suffix of -o, or json.",
)
@click.option(
    "--sort",
    type=click.Choice(get_args(Sort), case_sensitive=False),
    default="share",
    metavar="ORDER",
    help="Sort by share (the default), lightness or hue.",
)
@click.option(
    "--theme",
    is_flag=True,
    help="Make a light and a dark theme from the image's hues.",
)
@click.option(
    "--masks",
    type=click.Path(readable=False),
    metavar="DIR",
    help="Also write a black and white mask for each colour.",
)
@image_option("colors", f"Find 1 to {MAX_COLORS} colours, or let auto choose. Default: {EXTRACTED_COLORS}.")
@image_option("palette", "Pick from this catalogue, such as a list of threads.")
@shared_options(PaletteKeywords, without=["palette"])
@shared_palette_option
def palette(
    inputs: tuple[str, ...],
    output: str | None,
    format: str | None,
    sort: Sort,
    theme: bool,
    masks: str | None,
    force: bool,
    exclude: tuple[str, ...],
    shared_palette: bool,
    as_json: bool,
    quiet: bool,
    **values: Any,
) -> int:
    """Show or save the main colours of images, with the share of each.

    An INPUT is an image, a folder of images, a video, or - for standard input.
    """
    # Imported here, so that the help needs no NumPy.
    from quantize.batch.globs import Globs
    from quantize.batch.inputs import Search
    from quantize.batch.palettes import Outputs, plan_destination
    from quantize.cli.palette_run import PaletteRun
    from quantize.options.resolving import resolve_extraction

    options = to_options(**values)
    settings = resolve_extraction(options)
    destination = plan_destination(output, format, masks)
    if destination.piped and as_json:
        raise ArgumentError("--json and the palette file cannot share standard output; name a file with -o")
    if destination.piped and destination.format in BINARY_PALETTE_FORMATS:
        refuse_binary_on_terminal()
    console = Console(as_json=as_json, quiet=quiet)
    found = console.find_inputs(inputs, Search(Globs(exclude)))
    found = [item for item in found if not destination.is_earlier_output(item)]
    if not found:
        raise InputError(f"no images in {', '.join(inputs)} outside the output folders")
    is_one_file = not shared_palette and (destination.piped or destination.file)
    # A folder gives a table even when it holds one image, so that a script can rely on the columns.
    is_table = is_one_file and destination.format == "csv" and (len(found) > 1 or found[0].in_folder)
    if len(found) > 1 and is_one_file and not is_table:
        raise ArgumentError(
            f"{len(found)} palettes go into one file only as .csv; "
            "name a folder with -o, or use --shared-palette"
        )
    outputs = Outputs(destination, found, force, values["palette"], theme)
    run = PaletteRun(console, outputs, settings, sort, options.threads)
    (run.together if shared_palette else run.tabulate if is_table else run.each)(found)
    return console.status
