"""Draw docs/images/crops.png: parts of two sample images at 2x, as each tool leaves it. Needs pngquant."""

import os
import subprocess
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import quantize

ROOT = Path(__file__).resolve().parents[2]
CROPS = {"chart.png": (365, 30, 480, 120), "chelsea.png": (130, 95, 245, 185)}
CAPTION, GAP = 30, 6


def compare(source, box):
    original = source.read_bytes()
    files = {
        "original": original,
        "pngquant": subprocess.check_output(
            [os.environ.get("PNGQUANT", "pngquant"), "--strip", "-"], input=original
        ),
        "quantize": quantize.convert(source).data,
        "--effort best": quantize.convert(source, effort="best").data,
    }
    width, height = 2 * (box[2] - box[0]), 2 * (box[3] - box[1])
    strip = Image.new("RGB", (len(files) * (width + GAP) - GAP, height + CAPTION), "white")
    for number, (name, data) in enumerate(files.items()):
        crop = Image.open(BytesIO(data)).convert("RGB").crop(box)
        left = number * (width + GAP)
        strip.paste(crop.resize((width, height), Image.Resampling.NEAREST), (left, 0))
        caption = f"{name}, {len(data) / 1000:.1f} kB"
        ImageDraw.Draw(strip).text((left + 2, height + 5), caption, "black", ImageFont.load_default(16))
    return strip


if __name__ == "__main__":
    strips = [compare(ROOT / "sample_images" / name, box) for name, box in CROPS.items()]
    Image.fromarray(np.vstack(strips)).save(ROOT / "docs/images/crops.png", optimize=True)
