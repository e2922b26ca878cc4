"""Small images on which quantizers visibly fail."""

import numpy as np
from PIL import Image

SIZE = 256
Y, X = np.indices((SIZE, SIZE)) / (SIZE - 1)
RADIUS = np.hypot(X - 0.5, Y - 0.5)
RED = (220, 20, 30)
BADGE = np.s_[40:52, 180:192]
PANELS = [(245, 245, 245), (52, 120, 200), (90, 160, 110), (40, 44, 52)]


def levels(values):
    return np.rint(values).clip(0, 255).astype(np.uint8)


def scene():
    """Smooth blues, greens and sands with no red in them."""
    ripple = 18 * np.sin(X * 19) * np.cos(Y * 13)
    return levels(np.dstack([30 + 150 * Y * X + ripple, 70 + 130 * X + ripple, 230 - 190 * Y + ripple]))


def product_shot(background=(255, 255, 255)):
    """A product with a soft shadow on a flat background."""
    shadow = (1 - np.hypot(X - 0.54, Y - 0.56) / 0.48).clip(0, 1)[..., None]
    return np.where(RADIUS[..., None] < 0.3, scene(), levels(np.array(background) * (1 - 0.43 * shadow)))


def accent(color=RED):
    """A badge on 0.2% of the picture."""
    pixels = scene()
    pixels[BADGE] = color
    return pixels


def opaque_core():
    return np.dstack([scene(), levels(255 * (0.48 - RADIUS) / 0.14)])


def flat_areas():
    pixels = scene()
    for n, color in enumerate(PANELS):
        pixels[192:, n * 64 : n * 64 + 64] = color
    return pixels


def few_colours():
    """200 opaque colours in ramps one level apart."""
    step, band = (X * 49).round(), (Y * 3).round().astype(int)
    return levels(
        np.array([(206, 206, 206), (0, 0, 0), (20, 90, 180), (200, 60, 40)])[band] + step[..., None]
    )


def few_colours_alpha():
    """200 colours in a faint-to-solid shadow."""
    alpha = np.array([1, 4, 16, 128, 255])[(Y * 4).round().astype(int)]
    step = (X * 39).round()
    return levels(np.dstack([20 + step, 90 + step, 180 - step, alpha]))


def photo_crop(samples, name="coffee.png", side=192):
    pixels = np.array(Image.open(samples / name).convert("RGB"))
    return pixels[80 : 80 + side, 120 : 120 + side]
