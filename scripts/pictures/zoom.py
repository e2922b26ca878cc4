"""Make docs/images/zoom.gif, as the example in docs/make-a-gif.md does."""

from pathlib import Path

from PIL import Image

import quantize

ROOT = Path(__file__).resolve().parents[2]

if __name__ == "__main__":
    cup = Image.open(ROOT / "sample_images" / "coffee.png")
    frames = [cup.crop((9 * n, 6 * n, 600 - 9 * n, 400 - 6 * n)) for n in (0, 1, 2, 3, 4, 3, 2, 1)]
    quantize.convert(frames, fps=8, resize="160x120", fit="cover").save(ROOT / "docs" / "images" / "zoom.gif")
