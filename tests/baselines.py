"""The conversions whose bytes and scores are on record. `scripts/baselines` renews the record."""

import json
from concurrent.futures import ProcessPoolExecutor
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

import quantize
from quantize.metrics.scorer import Scorer
from read_back import frames_of, visible_rgba

RECORD = Path(__file__).with_suffix(".json")
SAMPLES = Path(__file__).resolve().parent.parent / "sample_images"
BYTES_TOLERANCE, SCORE_TOLERANCE = 0.01, 0.2

IMAGES = ["astronaut.png", "chart.png", "chelsea.png", "coffee.png", "logo.png", "rocket.jpg", "animation"]
OTHER_PATHS = [
    ("astronaut.png", {"colors": 8}),
    ("chart.png", {"colors": 16}),
    ("chelsea.png", {"colors": 16}),
    ("chelsea.png", {"lossy": 0}),
    ("chelsea.png", {"quality": 70}),
    ("chelsea.png", {"max_size": 30_000}),
    ("coffee.png", {"max_size": 15_000}),
    ("chelsea.png", {"palette": "gameboy"}),
    ("chelsea.png", {"plain": True, "colors": 32}),
    ("logo.png", {"quality": 80}),
    ("logo.png", {"quality": 80, "effort": "best"}),
    ("animation", {"colors": 32, "format": "gif"}),
]
GRID = [
    (image, {"effort": effort, "format": format})
    for image in IMAGES
    for effort in ("fast", "default", "best")
    for format in ("png", "gif", "webp")
]
CASES = {
    " ".join([image, *(f"{name}={value}" for name, value in keywords.items())]): (image, keywords)
    for image, keywords in [*GRID, *OTHER_PATHS]
}


def animation():
    """A cat's eye that slides over a cup, and then a pan."""
    cup, cat = (np.array(Image.open(SAMPLES / name).convert("RGB")) for name in ("coffee.png", "chelsea.png"))
    frames = [cup[80:176, 120 + 3 * max(n - 3, 0) :][:, :144].copy() for n in range(6)]
    for n, frame in enumerate(frames):
        frame[30:62, 10 + 15 * n : 42 + 15 * n] = cat[100:132, 155:187]
    first, *rest = map(Image.fromarray, frames)
    first.save(file := BytesIO(), "PNG", save_all=True, append_images=rest, duration=80)
    return file.getvalue(), np.stack([visible_rgba(frame) for frame in frames])


def measure(case):
    """Return the bytes of a case's file, and the score of what Pillow reads from it."""
    image, keywords = CASES[case]
    if image == "animation":
        source, frames = animation()
    else:
        source = np.array(Image.open(SAMPLES / image).convert("RGBA"))
        frames = visible_rgba(source)[None]
    data = quantize.convert(source, jobs=1, **keywords).data
    return len(data), round(Scorer(frames).score(frames_of(data)), 2)


def departures(case):
    """Return how a case now differs from the record, for better or worse."""
    (size, score), (was_size, was_score) = measure(case), json.loads(RECORD.read_text())[case]
    found = [f"{size} bytes, not {was_size}"] * (abs(size / was_size - 1) > BYTES_TOLERANCE)
    return found + [f"a score of {score}, not {was_score}"] * (abs(score - was_score) > SCORE_TOLERANCE)


def renew():
    before = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    with ProcessPoolExecutor() as pool:
        now = dict(zip(CASES, pool.map(measure, CASES), strict=True))
    for case, (size, score) in now.items():
        if case in before and before[case] != [size, score]:
            print(f"{case}: bytes {size / before[case][0] - 1:+.1%}, score {score - before[case][1]:+.2f}")
    lines = (f"  {json.dumps(case)}: {json.dumps(figures)}" for case, figures in now.items())
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    renew()
