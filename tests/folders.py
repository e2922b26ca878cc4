"""Small files to run commands on, and what a folder holds afterwards."""

import os
from pathlib import Path

import numpy as np
from PIL import Image


def photo(path, seed=0, size=(64, 48), format=None, **settings):
    """Save a noisy gradient, which has thousands of colours and gets smaller with 256."""
    width, height = size
    rng = np.random.default_rng(seed)
    across, down = np.meshgrid(np.linspace(0, 1, width), np.linspace(0, 1, height))
    corners = rng.uniform(60, 80, (2, 3))
    pixels = across[..., None] * corners[0] + down[..., None] * corners[1]
    pixels += rng.uniform(0, 30, (height, width, 1))
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.astype(np.uint8)).save(path, format, **settings)
    return path


def contents(folder="."):
    """Every file below `folder`, hidden ones too, by its relative path."""
    files = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files if path.is_file()}
