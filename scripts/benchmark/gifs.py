"""Animated GIFs beside `gifsicle -O3 --colors`, both starting from the same 256-colour GIF."""

import subprocess
from io import BytesIO

import numpy as np
from PIL import Image, ImageSequence

import quantize
from common import corpus_files, print_table
from quantize.metrics.scorer import Scorer

FRAMES, SIZE = 12, (384, 256)


def pan(photo, _):
    return [photo.crop((8 * n, 3 * n, 8 * n + SIZE[0], 3 * n + SIZE[1])) for n in range(FRAMES)]


def sprite(photo, icon):
    frames = [photo.resize(SIZE) for _ in range(FRAMES)]
    for n, frame in enumerate(frames):
        frame.paste(icon, (20 * n, 60 + 5 * n), icon)
    return frames


def scroll(screen, _):
    return [screen.crop((100, 100 + 20 * n, 100 + SIZE[0], 100 + 20 * n + SIZE[1])) for n in range(FRAMES)]


def to_gif(frames):
    sheet = Image.new("RGB", (SIZE[0], SIZE[1] * FRAMES))
    for n, frame in enumerate(frames):
        sheet.paste(frame, (0, n * SIZE[1]))
    palette, file = sheet.quantize(256, kmeans=1), BytesIO()
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(file, "GIF", save_all=True, append_images=rest, duration=80, loop=0)
    return file.getvalue()


def describe(source, data):
    frames = [
        [np.array(f.convert("RGBA")) for f in ImageSequence.Iterator(Image.open(BytesIO(gif)))]
        for gif in (source, data)
    ]
    return f"{len(data) / 1000:.0f} kB, {Scorer(frames[0]).score(frames[1]):.1f}"


def main(scratch):
    photos, icon = corpus_files("photos"), Image.open(corpus_files("icons")[5]).resize((96, 96))
    scenes = {
        "Pan over a photo": pan(Image.open(photos[6]).convert("RGB"), icon),
        "Icon over a still photo": sprite(Image.open(photos[22]).convert("RGB"), icon),
        "Scrolling screen": scroll(Image.open(corpus_files("screens")[4]).convert("RGB"), icon),
    }
    rows = []
    for name, frames in scenes.items():
        source = to_gif(frames)
        for colors in (128, 32):
            outputs = [quantize.convert(source, colors=colors, lossy=lossy).data for lossy in (None, 0)]
            for more in ([], ["--dither"], ["--lossy=30"]):
                command = ["gifsicle", "-w", "-O3", "--colors", str(colors), *more]
                outputs.append(subprocess.check_output(command, input=source))
            rows.append([name, colors, *(describe(source, data) for data in outputs)])
    head = ["quantize", "with `--lossy 0`", "gifsicle", "with `--dither`", "with `--lossy=30`"]
    print_table(["Size, score", "Colours", *head], rows)
