import numpy as np
import pytest
from PIL import Image

import quantize
from faults import photo_crop
from read_back import shown


@pytest.mark.parametrize(
    "keywords",
    [
        *({"colors": colors} for colors in (1, 2, 3, 8, 256, "auto")),
        {},
        {"lossy": 100},
        {"quality": 30},
        {"max_size": 2000},
        {"palette": "gameboy"},
        {"plain": True, "colors": 4},
        {"colors": 16, "effort": "best"},
        {"colors": 16, "format": "webp"},
    ],
    ids=str,
)
def test_the_border_stays_exact(samples, tmp_path, keywords):
    pixels = np.zeros((98, 98, 4), np.uint8)
    pixels[1:-1, 1:-1] = np.dstack([photo_crop(samples, side=96) // 2 + 4, np.full((96, 96), 255)])
    pixels[0, 40:42, 3] = pixels[70, 0, 3] = 255
    pixels[-1, 1:3] = (255, 0, 0, 255)
    Image.fromarray(pixels).save(tmp_path / "button.9.png")
    result = quantize.convert(tmp_path / "button.9.png", **keywords)
    differs = (shown(result) != pixels).any(axis=2)
    assert differs.sum() == differs[1:-1, 1:-1].sum() > 0
