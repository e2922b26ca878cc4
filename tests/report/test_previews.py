from base64 import b64decode
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from quantize.report import previews

BUDGET = 60_000


@pytest.mark.parametrize(
    ("shape", "ks", "is_reduced"),
    [
        ((1300, 300), [2, 256], True),
        ((60, 90), range(2, 30), True),
        ((1, 20_000), [2], True),
        ((40, 60), [2], False),
    ],
)
def test_noise_stays_within_the_budget_at_one_size(monkeypatch, shape, ks, is_reduced):
    monkeypatch.setattr(previews, "BUDGET", BUDGET)
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 4), np.uint8)
    made = previews.Previews(noise, list(ks))
    for k in ks:
        made.add(k, noise[0, :k][noise[..., 0] % min(k, shape[1], 255)])
    views = made.views().values()
    wholes, close_ups = (
        [b64decode(getattr(v, name).partition(",")[2]) for v in views] for name in ("whole", "close_up")
    )
    assert sum(map(len, wholes + close_ups)) <= BUDGET
    [size], [_] = ({Image.open(BytesIO(data)).size for data in files} for files in (wholes, close_ups))
    assert (size != shape[::-1]) == is_reduced != all(view.exact for view in views)
