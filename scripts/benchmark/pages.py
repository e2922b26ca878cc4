"""Pages against noteshrink's bytes, and what tesseract reads of made pages whose text is known."""

import os
import subprocess
import sys
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.filters import threshold_sauvola

import quantize
from common import QUANTIZE, corpus, median_runs, print_table

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests"))
from written_pages import BLACK, BLUE, PENCIL, YELLOW, Sheet, captured, in_chalk, on_table, prose

# A page's bytes in the PDFs that noteshrink publishes.
NOTESHRINK = {"notesA1.jpg": 130_500, "notesB1.jpg": 165_500, "graph-paper-ink-only.jpg": 35_032}
SEEDS, ROUNDS = (11, 12), 3


def sizes(scratch):
    rows = []
    for name, theirs in NOTESHRINK.items():
        command = [*QUANTIZE, "convert", corpus() / "scans" / name, "--document", "-j1", "-o", "page.pdf"]
        before = sum(os.times()[2:4])
        (run,) = median_runs([command], scratch, ROUNDS)
        seconds = (sum(os.times()[2:4]) - before) / ROUNDS
        ours = (scratch / "run" / "page.pdf").stat().st_size
        figures = (
            f"{theirs:,}",
            f"{ours:,}",
            f"{ours / theirs:.2f}",
            f"{seconds:.1f}",
            f"{run.megabytes:.0f}",
        )
        rows.append([f"`{name}`", *figures])
    print_table(["Page", "noteshrink", "Our PDF", "Ratio", "Processor seconds", "MB"], rows)


def written(text, letters, color=BLACK, font="DejaVuSerif.ttf", has_back=False, is_marked=False):
    """Return the top third of an A4 page, whose 10-point letters have so many pixels."""
    sheet = Sheet(60 * letters, 28 * letters, letters, font)
    if has_back:
        sheet.show_through("\n".join(prose(0, 15, 18)), 0.2)
    for line in range(0, 12, 3) if is_marked else ():
        sheet.fill(
            (8 * letters, letters * (3 + 1.63 * line), 30 * letters, letters * (4.3 + 1.63 * line)), YELLOW
        )
    sheet.write((4 * letters, 3 * letters), text, color)
    return sheet.image


PAGES = {
    "Scan, 300 dpi, show-through": lambda text: captured(written(text, 42, has_back=True), falloff=0.1),
    "Scan, 100 dpi": lambda text: captured(written(text, 14), falloff=0.1, blur=0.4),
    "Highlighter": lambda text: captured(written(text, 28, is_marked=True), blur=0.8),
    "Pencil": lambda text: captured(written(text, 28, PENCIL, "DejaVuSans.ttf"), noise=5),
    "Phone, shadow and table": lambda text: captured(
        on_table(written(text, 24), 1), shadow=0.6, blur=1, noise=5
    ),
    "Dim and blurred": lambda text: captured(written(text, 24), (130, 115, 90), 0.5, blur=1.3, noise=5),
    "Whiteboard with glare": lambda text: captured(
        written(text, 32, BLUE, "DejaVuSans.ttf"), (190,) * 3, glare=0.8, blur=1
    ),
    "Chalk": lambda text: captured(in_chalk(written(text, 32, font="DejaVuSans.ttf")), glare=0.2, noise=6),
}


def sauvola(image):
    grey = np.asarray(image.convert("L"))
    return Image.fromarray(grey > threshold_sauvola(grey, 31, 0.2, 128))


def words_read(image, text, scratch):
    """The percentage of the words that tesseract gets right."""
    image.convert("RGB").save(scratch / "page.ppm")
    command = ["tesseract", scratch / "page.ppm", "-", "--psm", "6"]
    read = subprocess.check_output(
        command, stderr=subprocess.DEVNULL, env=os.environ | {"OMP_THREAD_LIMIT": "1"}
    )
    matcher = SequenceMatcher(None, text.split(), read.decode().split(), autojunk=False)
    return 100 * sum(block.size for block in matcher.get_matching_blocks()) / len(text.split())


def reading(scratch):
    rows = []
    for name, make in PAGES.items():
        shares = []
        for text in ("\n".join(prose(seed, 12, 15)) for seed in SEEDS):
            page = make(text)
            ours = (quantize.convert(page, document=True, palette=palette).image for palette in (None, "bw"))
            shares.append([words_read(image, text, scratch) for image in (page, sauvola(page), *ours)])
        rows.append([name, *(f"{share:.1f}" for share in np.mean(shares, axis=0))])
    means = np.mean([list(map(float, row[1:])) for row in rows], axis=0)
    rows.append(["All", *(f"{mean:.1f}" for mean in means)])
    print_table(["Words read, %", "Original", "Sauvola", "`--document`", "With `--palette bw`"], rows)


def main(scratch):
    sizes(scratch)
    reading(scratch)
