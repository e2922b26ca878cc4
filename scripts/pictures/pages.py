"""Draw the picture of docs/pages.md from a page that is made up, and spoilt as a phone would."""

import sys

from PIL import Image

import quantize
from palettes import FOLDER, ROOT, row

sys.path.append(str(ROOT / "tests"))
from written_pages import captured, notes, on_table


def main():
    photo = captured(on_table(notes(1.5, ruling=None)), shadow=0.45, blur=0.9)
    panels = [("", photo), ("--document", quantize.convert(photo, document=True).image.convert("RGB"))]
    size = (460, 460 * photo.height // photo.width)
    sheet = row([(caption, image.resize(size, Image.Resampling.LANCZOS)) for caption, image in panels])
    quantize.convert(sheet).save(FOLDER / "pages.png")


if __name__ == "__main__":
    main()
