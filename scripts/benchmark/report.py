"""Processor time of `quantize report` on a 4 MP photo."""

import resource
import subprocess
import time
from statistics import median

from common import QUANTIZE, print_table, tiled
from quantize.options.resolving import resolve
from quantize.options.table import Options
from quantize.pipeline.prepare import prepare
from quantize.pipeline.run import best_file
from quantize.report.sweeping import DEFAULT_KS

SIZE = (2448, 1632)
ROUNDS = 3


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def report_seconds(photo):
    start = children_seconds()
    subprocess.run([*QUANTIZE, "report", photo, "-o", photo.parent / "pages", "--force", "-q"], check=True)
    return children_seconds() - start


def conversion_seconds(photo):
    """What no report can go under: making the file of each row."""
    settings = resolve(Options())
    image, start = prepare(photo, None, settings, 1), time.process_time()
    ordered = {}
    for k in DEFAULT_KS:
        best_file(image, settings, 1, k, ordered)
    return time.process_time() - start


def main(scratch):
    tiled(*SIZE).save(photo := scratch / "photo.jpg", quality=92)
    runs = {
        "`report`": lambda: report_seconds(photo),
        f"Its {len(DEFAULT_KS)} conversions alone": lambda: conversion_seconds(photo),
    }
    rounds = [[run() for run in runs.values()] for _ in range(ROUNDS)]
    medians = map(median, zip(*rounds, strict=True))
    print_table(
        ["A 4 MP photo", "CPU time"], [[name, f"{s:.1f} s"] for name, s in zip(runs, medians, strict=True)]
    )
