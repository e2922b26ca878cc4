"""Draw the pictures of docs/panels-and-games.md from the sample images."""

import re
import sys

from PIL import Image, ImageDraw

import quantize
from palettes import FOLDER, ROOT, SAMPLES, row, sample

sys.path.append(str(ROOT / "tests"))
from dashboards import MEASURED, drawn_dashboard


def converted(image, *choices):
    return [(caption, quantize.convert(image, **keywords).image) for caption, keywords in choices]


def epaper():
    image, inks = sample("coffee.png", 190), {"palette": "epaper7"}
    return row([("", image), *converted(image, ("epaper7", inks), ("--space rgb", inks | {"space": "rgb"}))])


def dashboard():
    image = drawn_dashboard()
    return row(
        [("", image), *converted(image, ("bw", {"palette": "bw"}), ("measured", {"palette": MEASURED}))]
    )


def sprite():
    small = quantize.convert(SAMPLES / "logo.png", resize="24x24", colors=16, background="white").image
    large = small.convert("RGB").resize((144, 144), Image.Resampling.NEAREST)
    choices = ("-k 10", {"colors": 10}), ("--bits 333", {"bits": 333})
    panels = [("", large), *converted(large, *choices)]
    return row([(caption, each.resize((288, 288), Image.Resampling.NEAREST)) for caption, each in panels])


def bits():
    choices = [
        (f"--bits {bits} -k {k}", {"bits": bits, "colors": k})
        for bits, k in ((565, 16), (444, 256), (332, 256))
    ]
    return row(converted(sample("astronaut.png", 240), *choices))


def bleed():
    sprite = Image.new("RGBA", (30, 20))
    draw = ImageDraw.Draw(sprite)
    draw.ellipse((2, 3, 15, 16), "gold")
    draw.polygon([(13, 17), (27, 17), (21, 2)], "skyblue")
    panels = []
    for caption, image in converted(sprite, ("default", {}), ("--bleed", {"bleed": True})):
        # Channel by channel, as a graphics card does it. Pillow would weigh colours by their alpha.
        channels = [
            each.resize((300, 200), Image.Resampling.BILINEAR) for each in image.convert("RGBA").split()
        ]
        page = Image.new("RGBA", (300, 200), "white")
        panels.append((caption, Image.alpha_composite(page, Image.merge("RGBA", channels))))
    return row(panels)


def threads():
    guide = (ROOT / "docs" / "panels-and-games.md").read_text("utf-8")
    image = sample("astronaut.png", 96)
    picks = {"palette": re.findall(r"(?m)^\d+,\w+,([0-9a-f]{6})$", guide), "colors": 8}
    choices = ("--dither none", picks | {"dither": "none"}), ("--despeckle 3", picks | {"despeckle": 3})
    panels = [("", image), *converted(image, *choices)]
    return row([(caption, each.resize((288, 288), Image.Resampling.NEAREST)) for caption, each in panels])


def poster():
    choices = [("-k 4", {}), ("--dither none", {"dither": "none"}), ("--despeckle 40", {"despeckle": 40})]
    panels = converted(SAMPLES / "chelsea.png", *((text, more | {"colors": 4}) for text, more in choices))
    return row([(caption, image.crop((90, 40, 380, 290))) for caption, image in panels])


def main():
    for draw in (epaper, dashboard, sprite, bits, bleed, threads, poster):
        quantize.convert(draw(), lossy=0).save(FOLDER / f"panels-{draw.__name__}.png")


if __name__ == "__main__":
    main()
