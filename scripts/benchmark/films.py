"""What an animation's length costs in memory, and what a limit on its size costs in time."""

import json
import subprocess

from clips import FFMPEG
from common import QUANTIZE, corpus, median_runs, print_table

SECONDS, SHARES = (6, 60), (0.6, 0.25, 0.08)


def memory(scratch):
    rows = []
    for seconds in SECONDS:
        video, output = scratch / f"{seconds}.mp4", scratch / f"{seconds}.gif"
        source = ["-stream_loop", "-1", "-i", corpus() / "clips" / "bunny.mp4", "-t", str(seconds)]
        subprocess.run([*FFMPEG, *source, "-vf", "scale=640:360", "-preset", "ultrafast", video], check=True)
        subprocess.run(
            [*FFMPEG, "-i", video, "-f", "image2pipe", "-c:v", "ppm", scratch / "pipe"], check=True
        )
        piped = ["sh", "-c", f'cat "{scratch}/pipe" | "$@"', "sh", *QUANTIZE, "convert", "-", "-o", "out.gif"]
        runs = median_runs([[*QUANTIZE, "convert", video, "-o", output], piped], scratch, 1)
        cells = [f"{run.megabytes:.0f} MB, {run.seconds:.1f} s" for run in runs]
        rows.append([f"{seconds} s", f"{output.stat().st_size / 1e6:.1f} MB", *cells])
    print_table(["640x360, 12 frames a second", "Output", "From MP4", "From a pipe"], rows)


def budgets(scratch):
    rows = []
    for clip in sorted((corpus() / "clips").glob("*.mp4")):
        command = [*QUANTIZE, "convert", clip, "-o", scratch / "out.gif", "--force"]
        (usual,) = median_runs([command], scratch, 1)
        size, cells = (scratch / "out.gif").stat().st_size, []
        for limit in (round(size * share) for share in SHARES):
            limited = [*command, "--max-size", limit, "--json"]
            (run,) = median_runs(
                [["sh", "-c", f'"$@" > "{scratch}/json" || true', "sh", *limited]], scratch, 1
            )
            row = json.loads((scratch / "json").read_text())
            found = "does not fit"
            if row["status"] != "failed":
                found = f"{row['output_bytes'] / limit:.0%}, {row['frames']} frames, {row['ssimulacra2']:.0f}"
            cells.append(f"{found}, {run.seconds / usual.seconds:.1f}x")
        rows.append([clip.stem, *cells])
    print_table(
        ["Limit used, frames, score, time", *(f"{share:.0%} of the default" for share in SHARES)], rows
    )


def main(scratch):
    memory(scratch)
    budgets(scratch)
