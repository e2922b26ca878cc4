"""Photos: bytes and scores against the figures recorded for pngquant 3.0.3."""

import json
import subprocess
from statistics import geometric_mean, mean

from PIL import Image

import quantize
from common import PNGQUANT, butteraugli, corpus, corpus_files, on_all_cores, print_table, score

BOTH_SETS = [{}, {"effort": "best"}, {"colors": 64}, {"colors": 16}]
SETTINGS = {"photos": [*BOTH_SETS, {"effort": "fast"}, {"lossy": 0}], "vivid": BOTH_SETS}


def measure(path, keywords):
    original, result = Image.open(path), quantize.convert(path, jobs=1, metadata="none", **keywords)
    distance = 0 if "colors" in keywords else butteraugli(original, result.image)
    return len(result.data), score(original, result.image), distance


def pngquant_distance(path, scratch):
    subprocess.run([PNGQUANT, "--strip", "-o", scratch / path.name, path], check=True)
    return butteraugli(Image.open(path), Image.open(scratch / path.name))


def main(scratch):
    recorded = json.loads((corpus() / "pngquant-3.0.3.json").read_text())
    peer = {(corpus() / row["file"], row["colors"]): row for row in recorded}
    rows = []
    for kind, settings in SETTINGS.items():
        paths = corpus_files(kind)
        peer_distance = mean(on_all_cores(pngquant_distance, paths, [scratch] * len(paths)))
        for keywords in settings:
            sizes, scores, distances = zip(
                *on_all_cores(measure, paths, [keywords] * len(paths)), strict=True
            )
            theirs = [peer[path, keywords.get("colors", 256)] for path in paths]
            share = geometric_mean(size / row["bytes"] for size, row in zip(sizes, theirs, strict=True))
            gains = [ours - row["ssimulacra2"] for ours, row in zip(scores, theirs, strict=True)]
            distance = f"{mean(distances) / peer_distance:.2f}" if any(distances) else ""
            options = " ".join(f"--{name} {value}" for name, value in keywords.items())
            figures = f"{share:.3f}", f"{mean(scores):.1f}", f"{mean(gains):+.1f}", f"{min(gains):+.1f}"
            rows.append([kind, f"`{options}`" if options else "defaults", *figures, distance])
    head = ["Set", "Options", "Bytes / pngquant's", "Mean score", "Against pngquant", "Worst image"]
    print_table([*head, "Butteraugli / pngquant's"], rows)
