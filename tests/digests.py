"""Hashes of many kinds of output, by which `scripts/test-wheel` compares another system with this one.

Usage: digests.py FOLDER. The inputs are made in FOLDER if it is not there, so both systems read the same.
"""

import hashlib
import shutil
import sys
from pathlib import Path

from PIL import Image

import icc
import quantize
from baselines import SAMPLES, animation
from data_pictures import lavender_sky
from written_pages import captured, notes

OTHER_PATHS = [
    ("chart.png", {"format": "gif"}),
    ("chart.png", {"format": "webp"}),
    ("logo.png", {"quality": 80}),
    ("logo.png", {"resize": "90x"}),
    ("small.png", {"format": "gif"}),
    ("small.png", {"format": "webp"}),
    ("small.png", {"effort": "fast"}),
    ("small.png", {"effort": "best"}),
    ("small.png", {"quality": 70}),
    ("small.png", {"max_size": 9000}),
    ("small.png", {"colors": "auto"}),
    ("small.png", {"colors": 8, "space": "lab"}),
    ("small.png", {"colors": 16, "dither": "blue-noise"}),
    ("small.png", {"palette": "gameboy"}),
    ("small.png", {"resize": "100x"}),
    ("small.png", {"colors": 8, "metric": "manhattan"}),
    ("small.png", {"colors": 12, "bits": "444", "despeckle": 4}),
    ("p3.jpg", {"format": "gif"}),
    ("icon.png", {"effort": "default"}),
    ("sky.png", {"quality": 92}),
    ("page.png", {"document": True}),
    ("animation.png", {"format": "gif"}),
    ("animation.png", {"format": "webp"}),
    ("animation.gif", {"effort": "default"}),
    ("animation.gif", {"lossy": 40}),
]


def make_inputs(folder):
    shutil.copytree(SAMPLES, folder, ignore=shutil.ignore_patterns("*.md"))
    small = Image.open(SAMPLES / "coffee.png").convert("RGB").reduce(3)
    small.save(folder / "small.png")
    small.save(folder / "progressive.jpg", progressive=True, subsampling=2)
    small.save(folder / "lossy.webp")
    small.save(folder / "p3.jpg", icc_profile=icc.rgb_profile(icc.P3))
    small.save(folder / "gamma.png", icc_profile=icc.rgb_profile(icc.SRGB, icc.gamma_curve(1.8)))
    small.save(folder / "table.png", icc_profile=icc.lab_table_profile())
    small.convert("CMYK").save(folder / "cmyk.jpg", icc_profile=icc.cmyk_profile())
    (folder / "animation.png").write_bytes(animation()[0])
    Image.open(folder / "animation.png").save(folder / "animation.gif", save_all=True)
    Image.open(SAMPLES / "logo.png").resize((48, 48)).save(folder / "icon.png")
    Image.fromarray(lavender_sky()).save(folder / "sky.png")
    captured(notes(0.5)).save(folder / "page.png")


def show(data, *words):
    sys.stdout.buffer.write(f"{hashlib.sha256(data).hexdigest()[:16]} {' '.join(words)}\n".encode())


def show_all(folder):
    names = sorted(path.name for path in folder.iterdir())
    for name, keywords in [*((name, {}) for name in names), *OTHER_PATHS]:
        # With `colors`, the original is never the result.
        result = quantize.convert(folder / name, **keywords or {"colors": 256})
        show(result.data, name, *(f"{key}={value}" for key, value in keywords.items()))
    for name in sorted(path.name for path in SAMPLES.glob("*.*g")):
        show(quantize.convert(folder / name).data, name, "by default")
    show(" ".join(quantize.extract_palette(folder / "small.png").hex).encode(), "the palette of small.png")


if __name__ == "__main__":
    inputs = Path(sys.argv[1])
    if not inputs.exists():
        make_inputs(inputs)
    show_all(inputs)
