"""The files of a mirror that are not converted."""

from __future__ import annotations

from io import BytesIO
from pathlib import Path

from quantize.batch.destination import Job
from quantize.errors import InputError, OutputError, TargetError
from quantize.model import VIDEO
from quantize.options.settings import Reading, Settings
from quantize.read.decode import decode, explained
from quantize.read.identify import identify
from quantize.support.storage import Contents, Copy
from quantize.write.formats import output_format


def loses_transparency(job: Job, settings: Settings) -> bool:
    """Whether the input has alpha, its format is written without, and no option says what becomes of it."""
    reading = settings.reading
    has_key = not all(color[3] for color in (*settings.fitting.lock, *settings.palette))
    if output_format(job.format).is_compressed or reading.background or has_key:
        return False
    from quantize.metadata.bmp_header import has_undeclared_alpha

    pixels = decode(job.input.source, max_pixels=reading.max_pixels).pixels.first
    return bool(pixels[..., 3].min() < 255) or has_undeclared_alpha(Path(job.input.name).read_bytes())


def contents_of_copy(job: Job, settings: Settings) -> tuple[Contents, str | None]:
    """Return what the copy holds, and for an image, why it is not converted."""
    from quantize.metadata.scrub import scrub

    path = Path(job.input.name)
    if job.copy == "bytes":
        return _plain_copy(path, settings.reading), None
    data = path.read_bytes()
    format, most = identify(BytesIO(data)), settings.options.max_size
    reason = f"{format.upper()} is not written{'' if job.copy else ' with transparency'}"
    if (editing := settings.reading.editing).changes_size:
        change = "cropped" if editing.crop else "resized"
        raise OutputError(f"{reason}, so it cannot keep its format and be {change}")
    with explained(format):
        data = scrub(data, format, settings.reading.metadata)
    if most is not None and len(data) > most:
        raise TargetError(f"{reason}, and a copy of {len(data)} bytes does not fit in {most}")
    return data, reason


def _plain_copy(path: Path, reading: Reading) -> Copy:
    """Return the copy of a file that is no image. Only a video changes, by losing its location."""
    from quantize.metadata.scrub_video import location_patches

    with open(path, "rb") as file:  # also so that an error is laid to the input
        try:
            is_video = identify(file) == VIDEO
        except InputError:
            is_video = False
        if is_video and reading.editing.crop:  # a copy would publish what was to be cut away
            raise OutputError("video is not written, so it cannot keep its format and be cropped")
        with explained(VIDEO):
            return Copy(path, location_patches(file) if is_video and reading.metadata != "all" else ())
