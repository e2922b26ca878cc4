"""Whole commands, start-up included, in turns with pngquant on all cores."""

from common import PNGQUANT, QUANTIZE, corpus, corpus_files, median_runs, print_table, tiled

ROUNDS = 7
ON_ALL_CORES = (
    'printf "%s\\n" "$@" | RAYON_NUM_THREADS=1 xargs -P "$(nproc)" -n1 "$0" $COLORS --force --ext -out.png'
)


def compare(scratch, work, paths, variants, rounds=ROUNDS, colors=None):
    links = [
        scratch / f"{path.parent.name}-{path.name}" for path in paths
    ]  # pngquant writes beside its input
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


def main(scratch):
    photos, large = corpus_files("photos"), scratch / "large.png"
    tiled(6144, 4096).save(large)
    graphics = sorted(corpus().glob("graphics/*/*.png"))
    rows = [
        *compare(scratch, "The 100 graphics", graphics, ["", "--quality 85"], 3),
        *compare(scratch, "The 24 photos", photos, ["", "--effort fast", "--lossy 0"]),
        *compare(scratch, "The 24 photos, 64 colours", photos, [""], 3, colors=64),
        *compare(scratch, "The 24 photos, 16 colours", photos, [""], 3, colors=16),
        *compare(scratch, "One 25 MP image", [large], ["", "--format webp"], 3),
        *compare(scratch, "One photo", photos[3:4], [""]),
    ]
    print_table(["Work", "Options", "quantize", "pngquant", "Speed / pngquant's"], rows)

    rows = []
    tasks = ["--effort best", "--quality 75", "--quality 50", "--max-size 100kB", "--max-size 30kB"]
    for task in [*(f"convert {options}" for options in tasks), "report"]:
        commands = [[*QUANTIZE, *task.split(), photo, "-o", "out"] for photo in photos[::4]]
        seconds = sorted(run.seconds for run in median_runs(commands, scratch, 1))
        rows.append([f"`{task}`", f"{seconds[0]:.1f} to {seconds[-1]:.1f} s"])
    print_table(["One photo (range of six)", "Time"], rows)
