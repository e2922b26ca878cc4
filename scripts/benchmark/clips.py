"""GIFs of the corpus's clips, beside gifski and ffmpeg's `palettegen`. GIFSKI names gifski's binary."""

import json
import os
import subprocess
from io import BytesIO
from statistics import geometric_mean

import numpy as np
from PIL import Image, ImageSequence

from common import QUANTIZE, corpus, median_runs, print_table
from quantize.metrics.scorer import Scorer

GIFSKI = os.environ.get("GIFSKI", "gifski")
FPS, ROUNDS = 12, 5
FFMPEG = ["ffmpeg", "-v", "error", "-y"]
PALETTEGEN = "split[a][b];[a]palettegen[p];[b][p]paletteuse"


def frames_of(clip, scratch):
    (folder := scratch / clip.stem).mkdir()
    subprocess.run([*FFMPEG, "-i", clip, "-pix_fmt", "rgb24", folder / "%03d.png"], check=True)
    return sorted(folder.iterdir())


def score(frames, data):
    """The mean over every third frame, against what the file shows at the middle of its time."""
    shown, ends = [], [0]
    for frame in ImageSequence.Iterator(Image.open(BytesIO(data))):
        shown.append(np.array(frame.convert("RGBA")))
        ends.append(ends[-1] + frame.info["duration"])
    numbers = range(1, len(frames), 3)
    copies = [shown[np.searchsorted(ends[1:-1], (n + 0.5) * 1000 / FPS, side="right")] for n in numbers]
    return Scorer([np.array(Image.open(frames[n]).convert("RGBA")) for n in numbers]).score(copies)


def bytes_at(curve, points):
    sizes, scores = zip(*sorted(curve, key=lambda pair: pair[1]), strict=True)
    return np.exp(np.interp(points, scores, np.log(sizes)))


def main(scratch):
    sizes, others, ratios = [], [], {}
    for record in json.loads((corpus() / "clips" / "gifski-1.7.1.json").read_text()):
        frames = frames_of(clip := corpus() / "clips" / record["file"], scratch)
        ours = [*QUANTIZE, "convert", *frames, "--animate", "--fps", str(FPS), "-q", "-o"]
        data, png, webp = (
            subprocess.check_output([*ours, "-", "--format", f]) for f in ("gif", "png", "webp")
        )
        pattern = frames[0].with_name("%03d.png")
        ffmpeg = subprocess.check_output(
            [*FFMPEG, "-r", str(FPS), "-i", pattern, "-lavfi", PALETTEGEN, "-f", "gif", "-"]
        )
        shrunk = subprocess.check_output(["gifsicle", "-w", "-O3"], input=data)
        gifski = [GIFSKI, "-q", "--fps", FPS, "-o", "out.gif", *frames]
        own_run, peer_run = median_runs([[*ours, "out.gif"], gifski], scratch, ROUNDS)
        points = score(frames, data)
        ratios.setdefault(record["kind"], []).append(ratio := len(data) / bytes_at(record["curve"], points))
        pairs = [(len(data), points), record["default"], (len(ffmpeg), score(frames, ffmpeg))]
        cells = [f"{size / 1000:.0f} kB, {points:.1f}" for size, points in pairs]
        sizes.append([clip.stem, *cells, f"{ratio:.2f}", f"{peer_run.seconds / own_run.seconds:.2f}x"])
        cells = [f"{len(file) / 1000:.0f} kB, {score(frames, file):.1f}" for file in (png, webp)]
        others.append([clip.stem, f"{len(shrunk) / len(data):.3f}", *cells])
    head = ["quantize", "gifski", "`palettegen`", "Bytes over gifski's at our score", "Speed over gifski's"]
    print_table(["Size, score", *head], sizes)
    print_table(["Clips", head[3]], [[kind, f"{geometric_mean(each):.2f}"] for kind, each in ratios.items()])
    print_table(["Clip", "Bytes after `gifsicle -O3`", "As APNG", "As WebP"], others)
