"""Reading results back with Pillow, and judging them."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageSequence

from quantize.metrics.scorer import Scorer


def without_hidden(pixels):
    return pixels * (pixels[..., 3:] > 0)


def visible_rgba(pixels):
    """An array or a PIL image as RGBA, with hidden colour removed."""
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    return without_hidden(np.array(image.convert("RGBA")))


def frames_and_durations(data):
    """Return (frames, height, width, 4), hidden colour included, and each frame's duration or None."""
    frames, durations = [], []
    with Image.open(BytesIO(data)) as image:
        for frame in ImageSequence.Iterator(image):
            frames.append(np.array(frame.convert("RGBA")))
            durations.append(frame.info.get("duration"))
    return np.stack(frames), durations


def frames_of(data):
    return without_hidden(frames_and_durations(data)[0])


def shown(result):
    return frames_of(result.data)[0]


def distinct(pixels):
    return len(np.unique(np.ascontiguousarray(pixels).view(np.uint32)))


def score(original, result):
    return Scorer([visible_rgba(original)]).score(frames_of(result.data))
