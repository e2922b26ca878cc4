"""A real tree in place beside oxipng and pngquant, and files for which no palette reaches the target."""

import shutil
import subprocess
from io import BytesIO
from statistics import geometric_mean, mean

import oxipng
from PIL import Image

import quantize
from common import PNGQUANT, QUANTIZE, butteraugli, corpus, corpus_files, on_all_cores, print_table

COLOR_TYPE, INDEXED = 25, 3  # a byte of the header
TARGET = 92


def lossless(data):
    return len(oxipng.optimize_from_memory(data, level=2, strip=oxipng.StripChunks.all()))


def peers(path):
    """The bytes after oxipng, and the fewer of those and the same after pngquant."""
    data = path.read_bytes()
    reduced = subprocess.check_output([PNGQUANT, "--strip", "-"], input=data)
    return (exact := lossless(data)), min(exact, lossless(reduced))


def in_place(scratch):
    root, rows = corpus() / "tree", []
    paths = sorted(root.rglob("*.png"))
    theirs = dict(zip(paths, on_all_cores(peers, paths), strict=True))
    plain = [path for path in paths if path.read_bytes()[COLOR_TYPE] != INDEXED]
    for number, options in enumerate(["", "--metadata none"]):
        copy = scratch / str(number)
        for path in paths:
            (copy / path.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy / path.relative_to(root))
        subprocess.run([*QUANTIZE, "convert", copy, "--in-place", "-q", *options.split()], check=True)
        ours = {path: (copy / path.relative_to(root)).stat().st_size for path in paths}
        larger = sum(ours[path] > 1.02 * theirs[path][0] for path in plain)
        ratios = (geometric_mean(ours[path] / theirs[path][1] for path in some) for some in (paths, plain))
        name = f"`{options}`" if options else "defaults"
        rows.append([name, f"{larger} of {len(plain)}", *(f"{ratio:.2f}" for ratio in ratios)])
    head = ["Over 2% larger than oxipng", "Bytes / pngquant + oxipng's", "The same, of those not indexed"]
    print_table(["In place", *head], rows)


def beyond_palettes(path, format):
    """The share of the original's bytes, the score and Butteraugli; or None if a palette will do."""
    image, data = Image.open(path).convert("RGBA"), path.read_bytes()
    if format == "webp":
        image.save(file := BytesIO(), format, lossless=True)
        data = file.getvalue()
    result = quantize.convert(data, quality=TARGET, jobs=1)
    if result.palette:
        return None
    return len(result.data) / len(data), result.ssimulacra2, butteraugli(image, result.image)


def main(scratch):
    in_place(scratch)
    rows = []
    for kind in ("graphics/sprites", "photos"):
        paths = corpus_files(kind)[1::2]
        for format in ("png", "webp"):
            made = on_all_cores(beyond_palettes, paths, [format] * len(paths))
            shares, scores, distances = zip(*filter(None, made), strict=True)
            sizes = f"{geometric_mean(shares):.2f}", f"{max(shares):.2f}"
            name = f"{kind.rpartition('/')[2]}, {format.upper()}"
            rows.append(
                [
                    name,
                    f"{len(shares)} of {len(paths)}",
                    *sizes,
                    f"{mean(scores):.1f}",
                    f"{mean(distances):.2f}",
                ]
            )
    print_table(
        [f"`--quality {TARGET}`", "Files", "Bytes / original's", "Worst", "Score", "Butteraugli"], rows
    )
