"""Pages whose contents are known, spoilt as scanners and phones spoil them."""

from io import BytesIO
from pathlib import Path
from random import Random

import matplotlib
import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
SAMPLES = Path(__file__).resolve().parent.parent / "sample_images"
BLACK, BLUE, RED, GREEN, PENCIL = (35, 35, 40), (40, 60, 170), (205, 45, 50), (30, 135, 80), (175, 175, 178)
YELLOW, PINK, RULING = (255, 245, 110), (255, 170, 205), (150, 180, 230)
WORDS = """mix the liquid in a jar with 2.5 grams of salt and wait until it is quite clear then weigh 0.75
litres again before noon if the first figure differs by 1.8 percent write it down while light still
falls inside"""


def prose(seed, lines, words):
    random = Random(seed)
    return [" ".join(random.choices(WORDS.split(), k=words)) for _ in range(lines)]


class Sheet:
    """White paper, on which each ink darkens what is under it. Lengths are in pixels."""

    def __init__(self, width, height, letters=28, font="DejaVuSans.ttf"):
        self.image = Image.new("RGB", (width, height), "white")
        self.font = ImageFont.truetype(FONTS / font, letters)

    def mark(self, color, draw):
        """Call `draw` with an ImageDraw, and return the mask of what it drew."""
        mask = Image.new("L", self.image.size)
        draw(ImageDraw.Draw(mask))
        self.image.paste(ImageChops.multiply(self.image, Image.new("RGB", mask.size, color)), mask=mask)
        return np.asarray(mask) > 200

    def write(self, place, text, color=BLACK):
        return self.mark(
            color, lambda pen: pen.text(place, text, 255, self.font, spacing=self.font.size * 0.7)
        )

    def fill(self, box, color):
        return self.mark(color, lambda pen: pen.rectangle(box, 255))

    def rule(self, gap, color=RULING, width=2):
        rows = range(gap, self.image.height, gap)
        return self.mark(color, lambda pen: [pen.line((0, y, self.image.width, y), 255, width) for y in rows])

    def show_through(self, text, strength=0.17):
        back = Sheet(*self.image.size, self.font.size)
        back.write((self.font.size, self.font.size * 2), text, (round(255 * (1 - 1.6 * strength)),) * 3)
        back = back.image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        self.image = ImageChops.multiply(
            self.image, back.filter(ImageFilter.GaussianBlur(self.font.size / 16))
        )

    def paste_photo(self, box, name="chelsea.png"):
        with Image.open(SAMPLES / name) as photo:
            self.image.paste(photo.convert("RGB").resize((box[2] - box[0], box[3] - box[1])), box)


def captured(image, paper=(236, 230, 215), falloff=0.3, shadow=0, glare=0, blur=0.6, noise=3, seed=0):
    """Return the image in uneven light, with a lens's blur, a sensor's noise and a JPEG's loss."""
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(blur)), np.float32)
    y, x = np.meshgrid(
        *(np.linspace(0, 1, n, dtype="f") for n in pixels.shape[:2]), indexing="ij", sparse=True
    )
    light = (1 - falloff * (x * x + y) / 2) * (1 - shadow * np.clip((x + y / 2 - 0.9) * 30, 0, 1))
    pixels *= light[..., None] * np.float32(paper) / 255
    pixels += (255 - pixels) * glare * np.exp(-((x - 0.4) ** 2 + (y - 0.35) ** 2) / 0.015)[..., None]
    pixels += noise * np.random.default_rng(seed).standard_normal((*pixels.shape[:2], 1), np.float32)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file := BytesIO(), "JPEG", quality=88)
    return Image.open(file)


def on_table(image, degrees=3):
    """Return the page lying askew on wood."""
    width, height = (round(side * 1.16) for side in image.size)
    grain = np.random.default_rng(1).integers(0, 45, (height // 8, 6, 1)) + np.array([110, 70, 35])
    table = Image.fromarray(grain.astype(np.uint8)).resize((width, height))
    page = image.convert("RGBA").rotate(degrees, Image.Resampling.BICUBIC, expand=True)
    table.paste(page, ((width - page.width) // 2, (height - page.height) // 2), page)
    return table


def in_chalk(image):
    """Return the page as chalk on a green board."""
    cover = 1 - np.asarray(image, np.float32) / 255
    return Image.fromarray((np.float32([45, 75, 60]) * (1 - cover) + 250 * cover).astype(np.uint8))


def notes(scale=1.0, ruling=RULING, photo=True):
    """Return a page with a little of everything, 1240 pixels wide at a scale of 1."""

    def at(*lengths):
        return tuple(round(length * scale) for length in lengths)

    sheet = Sheet(*at(1240, 1000, 30))
    if ruling:
        sheet.rule(*at(51), ruling, *at(2))
    sheet.show_through("\n".join(prose(1, 18, 12)))
    sheet.fill(at(290, 112, 700, 150), YELLOW)
    sheet.fill(at(90, 520, 380, 558), PINK)
    sheet.write(at(90, 64), "\n".join(prose(2, 5, 11)))
    sheet.write(at(90, 370), "\n".join(prose(3, 2, 10)), BLUE)
    sheet.write(at(90, 522), "Do not heat it above 37.5 degrees", BLACK)
    sheet.write(at(90, 625), "Important", RED)
    sheet.write(at(400, 625), "ok", GREEN)
    sheet.write(at(90, 727), "in pencil: is it 1.25 or 12.5?\nask again on Friday", PENCIL)
    if photo:
        sheet.paste_photo(at(700, 570, 1150, 870))
    return sheet.image
