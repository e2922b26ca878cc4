"""Processor time of `quantize report` on a 4 MP photo and on a six-second 1080p clip, beside `convert`."""

import resource
import subprocess

from common import QUANTIZE, corpus, print_table, tiled

SIZE = (2448, 1632)
LOOPED = ["ffmpeg", "-v", "error", "-stream_loop", "1", "-i"]
FULL_HD = ["-vf", "scale=1920:1080,fps=30", "-preset", "ultrafast", "-crf", "20"]
COMMANDS = (["report"], ["convert"])


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(command, source):
    start = children_seconds()
    subprocess.run(
        [*QUANTIZE, *command, source, "-o", source.parent / "out", "-f", "-q", "-j", "1"], check=True
    )
    return f"{children_seconds() - start:.1f} s"


def main(scratch):
    tiled(*SIZE).save(photo := scratch / "photo.jpg", quality=92)
    subprocess.run(
        [*LOOPED, corpus() / "clips/bunny.mp4", *FULL_HD, clip := scratch / "clip.mp4"], check=True
    )
    sources = {"A 4 MP photo": photo, "A six-second 1080p clip": clip}
    print_table(
        ["CPU time", *(f"`{' '.join(command)}`" for command in COMMANDS)],
        [[name, *(seconds(command, source) for command in COMMANDS)] for name, source in sources.items()],
    )
