"""Whole commands, start-up included, in turns with pngquant on all cores."""

import os
import sys
import time
from io import BytesIO
from pathlib import Path
from statistics import median

import imagequant
from PIL import Image

import quantize
from common import PNGQUANT, QUANTIZE, corpus, corpus_files, median_runs, print_table, tiled

ROUNDS = 7
MOKA = Path(os.environ.get("MOKA", "/usr/share/icons/Moka"))  # Debian's moka-icon-theme
ICONS = 600
ON_ALL_CORES = (
    'printf "%s\\n" "$@" | RAYON_NUM_THREADS=1 xargs -P "$(nproc)" -n1 "$0" $COLORS --force --ext -out.png'
)


def icons():
    """Distinct true-colour icons of 48 pixels. The theme has too few without those for dense screens."""
    found = {}
    for size in ("48x48", "24x24@2x"):
        for path in sorted(path for path in (MOKA / size).rglob("*.png") if not path.is_symlink()):
            with Image.open(path) as image:
                if image.mode in ("RGB", "RGBA"):
                    found.setdefault(path.read_bytes(), path)
    if len(found) < ICONS:
        sys.exit("install moka-icon-theme, or let MOKA name its folder")
    return list(found.values())[:ICONS]


def compare(scratch, work, paths, variants, rounds=ROUNDS, colors=None):
    # pngquant writes beside its input.
    links = [scratch / "-".join(path.parts[-4:]) for path in paths]
    for link, path in zip(links, paths, strict=True):
        if not link.exists():
            link.symlink_to(path)
    count = ["-k", colors] if colors else []
    ours = [[*QUANTIZE, "convert", *links, "-o", "out", *count, *options.split()] for options in variants]
    theirs = ["env", f"COLORS={colors or 256}", "sh", "-c", ON_ALL_CORES, PNGQUANT, *links]
    peer, *runs = median_runs([theirs, *ours], scratch, rounds)
    return [
        [
            work,
            f"`{options}`" if options else "defaults",
            f"{run.seconds:.2f} s, {run.megabytes:.0f} MB",
            f"{peer.seconds:.2f} s, {peer.megabytes:.0f} MB",
            f"{peer.seconds / run.seconds:.2f}x",
        ]
        for options, run in zip(variants, runs, strict=True)
    ]


def from_the_shell(scratch, icon):
    start = ["env", "OPENBLAS_NUM_THREADS=1", sys.executable, "-c", "import numpy, click"]
    floor, ours = median_runs([start, [*QUANTIZE, "convert", icon, "-o", "out.png"]], scratch, 3 * ROUNDS)
    seconds = ours.seconds, floor.seconds, ours.seconds - floor.seconds
    print_table(
        ["One icon from the shell", "Python, NumPy and click", "The rest"], [[f"{s:.3f} s" for s in seconds]]
    )


def with_imagequant(data):
    imagequant.quantize_pil_image(Image.open(BytesIO(data))).save(BytesIO(), "png")


def one_call(work, files):
    """From a PNG's bytes to a PNG's bytes, each file in turns with the peer."""
    taken = {quantize.convert: [], with_imagequant: []}
    for data in files * 3:
        for convert, seconds in taken.items():
            start = time.perf_counter()
            convert(data)
            seconds.append(time.perf_counter() - start)
    ours, peer = map(median, taken.values())
    return [work, f"{1000 * ours:.1f} ms", f"{1000 * peer:.1f} ms", f"{peer / ours:.2f}x"]


def thumbnail(path):
    with Image.open(path) as image:
        image.thumbnail((64, 64))
        image.save(file := BytesIO(), "png")
    return file.getvalue()


def main(scratch):
    photos, large = corpus_files("photos"), scratch / "large.png"
    tiled(6144, 4096).save(large)
    graphics = sorted(corpus().glob("graphics/*/*.png"))
    small, tree = icons(), sorted((corpus() / "tree").rglob("*.png"))
    rows = [
        *compare(scratch, f"{ICONS} icons of 48 pixels", small, ["-j 1", "-j 2", "-j 8"], 3),
        *compare(scratch, f"The tree of {len(tree)} files", tree, ["-j 1", "-j 2", "-j 8"], 3),
        *compare(scratch, "The 100 graphics", graphics, ["", "--quality 85"], 3),
        *compare(scratch, "The 24 photos", photos, ["", "--effort fast", "--lossy 0"]),
        *compare(scratch, "The 24 photos, 64 colours", photos, [""], 3, colors=64),
        *compare(scratch, "The 24 photos, 16 colours", photos, [""], 3, colors=16),
        *compare(scratch, "One 25 MP image", [large], ["", "--format webp"], 3),
        *compare(scratch, "One photo", photos[3:4], [""]),
    ]
    print_table(["Work", "Options", "quantize", "pngquant", "Speed / pngquant's"], rows)

    from_the_shell(scratch, small[0])
    rows = [
        one_call("An icon of 48 pixels", [path.read_bytes() for path in small[::10]]),
        one_call("A thumbnail of 64 pixels", list(map(thumbnail, photos))),
    ]
    print_table(["One library call", "quantize", "imagequant and Pillow", "Speed / imagequant's"], rows)

    rows = []
    tasks = ["--effort best", "--quality 75", "--quality 50", "--max-size 100kB", "--max-size 30kB"]
    for task in [*(f"convert {options}" for options in tasks), "report"]:
        commands = [[*QUANTIZE, *task.split(), photo, "-o", "out"] for photo in photos[::4]]
        seconds = sorted(run.seconds for run in median_runs(commands, scratch, 1))
        rows.append([f"`{task}`", f"{seconds[0]:.1f} to {seconds[-1]:.1f} s"])
    print_table(["One photo (range of six)", "Time"], rows)
