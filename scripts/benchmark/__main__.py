"""Print the tables of docs/benchmarks.md. Run through scripts/bench, with parts to run or none for all."""

import sys
import tempfile
from importlib import import_module
from pathlib import Path

PARTS = [
    "graphics",
    "tree",
    "sizes",
    "curve",
    "quality_scale",
    "gifs",
    "clips",
    "films",
    "speed",
    "stages",
    "growth",
    "scaling",
    "kmeans",
    "tables",
    "report",
    "palettes",
    "panels",
    "pages",
]

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"unknown part {unknown.pop()}; the parts are {', '.join(PARTS)}")
    for part in sys.argv[1:] or PARTS:
        print(f"## {part}\n", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            import_module(part).main(Path(scratch))
