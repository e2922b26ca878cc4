"""Where one photo's time goes, on one core, beside what any such program must spend."""

import sys
import time
from collections import defaultdict
from statistics import mean

import deflate
from PIL import Image

from common import corpus_files, median_runs, print_table
from quantize.options.resolving import resolve
from quantize.options.table import Options
from quantize.pipeline.choose import Chosen
from quantize.pipeline.kinds.photo import Photo
from quantize.pipeline.measure import measure
from quantize.pipeline.planning import make_plan
from quantize.pipeline.prepare import prepare


def time_stages(path, settings, times):
    def timed(stage, function, *arguments):
        start = time.perf_counter()
        value = function(*arguments)
        times[stage].append(1000 * (time.perf_counter() - start))
        return value

    image = timed("Decode and count colours", prepare, path, "png", settings, 1)
    photo = Photo(image, make_plan(image, settings), None, 1, {})
    palette = timed("Fit", photo.palette, trial := photo.default())
    made = timed("Remap and compress", photo.encode, trial, palette)
    timed("Measure", measure, image, Chosen(made), settings, 1)
    timed("pillow", Image.open(path).load)
    timed("deflate", deflate.zlib_compress, next(iter(made.frames)).indices.tobytes(), 1)


def main(scratch):
    times = {effort: defaultdict(list) for effort in ("default", "fast")}
    for path in corpus_files("photos"):
        for effort, taken in times.items():
            time_stages(path, resolve(Options(effort=effort)), taken)
    floor = {
        "Decode and count colours": f"{mean(times['fast'].pop('pillow')):.1f} (Pillow, to decode)",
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
