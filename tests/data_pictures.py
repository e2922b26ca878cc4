"""Makers of pictures that are data, and of ordinary ones that resemble them. Each gives 8-bit RGBA."""

import numpy as np
from PIL import Image

SIDE = 96


def rgba(*channels):
    """Stack three or four channels, each an array or one level."""
    planes = np.broadcast_arrays(*channels, 255)[:4]
    return np.rint(np.dstack(planes)).clip(0, 255).astype(np.uint8)


def cloud(cell, seed=0, side=SIDE):
    """Smooth noise of about unit size, whose hills are `cell` pixels wide."""
    coarse = np.random.default_rng([seed, cell]).normal(size=(side // cell + 2,) * 2).astype(np.float32)
    return np.asarray(Image.fromarray(coarse).resize((side, side), Image.BICUBIC), float)


def scene(bases=(130, 115, 100), alpha=255, side=SIDE):
    """Like a photograph: the channels share their detail."""
    light = 30 * cloud(32, 9, side) + 14 * cloud(10, 9, side) + 7 * cloud(3, 9, side)
    return rgba(*(base + light + 14 * cloud(24, seed, side) for seed, base in enumerate(bases)), alpha)


def hidden_scene():
    """A packed texture whose fourth map is 0 throughout."""
    return scene(alpha=0)


def hedge():
    """An ordinary sprite of six greens, which go on under its holes."""
    random = np.random.default_rng(0)
    greens = random.integers((20, 70, 10), (70, 150, 50), (6, 3))[random.integers(0, 6, (32, 32))]
    return rgba(*greens.transpose(2, 0, 1), 255 * (random.random((32, 32)) > 0.35))
