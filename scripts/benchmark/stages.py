"""Where one photo's time goes, on one core, beside what any such program must spend."""

import sys
import time
from collections import defaultdict
from statistics import mean

import deflate
from PIL import Image

from common import corpus_files, median_runs, print_table
from quantize.color.histogram import count_colors
from quantize.options import Options
from quantize.pipeline import Subject, choose_palette, measure
from quantize.read.decode import decode
from quantize.write.encode import encode


def time_stages(path, options, times):
    def timed(stage, function, *arguments, **keywords):
        start = time.perf_counter()
        value = function(*arguments, **keywords)
        times[stage].append(1000 * (time.perf_counter() - start))
        return value

    picture = timed("Decode", decode, path, max_pixels=options.max_pixels)
    histogram = timed("Count colours", count_colors, picture.pixels)
    palette = timed("Fit", choose_palette, histogram, options)
    indexed = timed("Remap and compress", encode, picture, histogram, palette, "png", options)
    timed(
        "Measure", measure, Subject(picture, histogram, "png", path, picture.pixels, False), indexed, options
    )
    timed("pillow", Image.open(path).load)
    timed("deflate", deflate.zlib_compress, indexed.indices.tobytes(), 1)


def main(scratch):
    times = {effort: defaultdict(list) for effort in ("default", "fast")}
    for path in corpus_files("photos"):
        for effort, taken in times.items():
            time_stages(path, Options(effort=effort, jobs=1), taken)
    floor = {
        "Decode": f"{mean(times['fast'].pop('pillow')):.1f} (Pillow)",
        "Remap and compress": f"{mean(times['fast'].pop('deflate')):.1f} (libdeflate, level 1)",
    }
    modules = ["quantize.cli.main, quantize.cli.convert, quantize.batch.converting", "numpy, click, deflate"]
    commands = [
        ["env", "OPENBLAS_NUM_THREADS=1", sys.executable, "-c", f"import {names}"] for names in modules
    ]
    ours, bare = (f"{1000 * run.seconds:.0f}" for run in median_runs(commands, scratch, 15))
    rows = [["Start and imports, once", ours, ours, f"{bare} (Python, NumPy, click)"]]
    for stage in times["fast"]:
        rows.append([stage, *(f"{mean(taken[stage]):.1f}" for taken in times.values()), floor.get(stage, "")])
    print_table(["Milliseconds a photo", "Default", "`--effort fast`", "Floor"], rows)
