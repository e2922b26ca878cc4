"""Draw the pictures of the pages on palettes from the sample images."""

from io import BytesIO
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import quantize
from quantize.cli.main import run

ROOT = Path(__file__).resolve().parents[2]
SAMPLES, FOLDER = ROOT / "sample_images", ROOT / "docs" / "images"
HEIGHT, GAP, CAPTION, STRIP = 180, 8, 22, 34


def sample(name, height=HEIGHT):
    image = Image.open(SAMPLES / name).convert("RGB")
    return image.resize((image.width * height // image.height, height), Image.Resampling.LANCZOS)


def row(panels):
    """Put (caption, image) pairs side by side."""
    width = sum(image.width + GAP for _, image in panels) - GAP
    sheet = Image.new("RGB", (width, CAPTION + max(image.height for _, image in panels)), "white")
    left = 0
    for caption, image in panels:
        ImageDraw.Draw(sheet).text((left, 2), caption, "black", ImageFont.load_default(14))
        sheet.paste(image, (left, CAPTION))
        left += image.width + GAP
    return sheet


def with_strips(image, *palettes):
    sheet = Image.new("RGB", (image.width, image.height + STRIP * len(palettes)), "white")
    sheet.paste(image)
    for number, palette in enumerate(palettes):
        top = image.height + STRIP * number
        edges = np.linspace(0, image.width, len(palette) + 1).astype(int).tolist()
        for color, (left, right) in zip(palette.hex, pairwise(edges), strict=True):
            sheet.paste(color, (left, top + 3, right, top + STRIP))
    return sheet


def extracted():
    panels = []
    for name in ("astronaut.png", "rocket.jpg", "chelsea.png"):
        both = [quantize.extract_palette(SAMPLES / name, plain=plain) for plain in (False, True)]
        panels.append((name, with_strips(sample(name), *both)))
    return row(panels)


def segmented():
    image = sample("astronaut.png", 150)
    palette = quantize.extract_palette(image, 4)
    owners = palette.labels(image)
    found = (Image.fromarray(owners == index) for index in range(len(palette)))
    return row([("", image), *zip(palette.hex, found, strict=True)])


def shared():
    with TemporaryDirectory() as scratch:
        for name in ("astronaut.png", "coffee.png", "rocket.jpg"):
            sample(name, 60).save(Path(scratch, name), "png")
        out = Path(scratch, "out")
        run(["convert", scratch, "-o", str(out), "--shared-palette", "-k", "16", "--dither", "none", "-q"])
        mapped = [Image.open(BytesIO(path.read_bytes())) for path in sorted(out.iterdir())]
    palette = quantize.read_palette(mapped[0])
    zoomed = [image.resize((3 * image.width, 3 * image.height), Image.Resampling.NEAREST) for image in mapped]
    return with_strips(row([("", image) for image in zoomed]), palette)


def given():
    image = sample("astronaut.png", 200)
    choices = [("epaper7", "auto"), ("epaper6", "blue-noise"), ("gameboy", "bayer"), ("bw", "atkinson")]
    return row(
        [
            (f"{name}, {dither}", quantize.convert(image, palette=name, dither=dither).image)
            for name, dither in choices
        ]
    )


def main():
    FOLDER.mkdir(exist_ok=True)
    for draw in (extracted, segmented, shared, given):
        quantize.convert(draw(), effort="best").save(FOLDER / f"palettes-{draw.__name__}.png")


if __name__ == "__main__":
    main()
