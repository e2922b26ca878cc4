from types import SimpleNamespace

import numpy as np
import pytest

from quantize.report.previews import BUDGET, Previews
from quantize.sweeping import DEFAULT_KS


@pytest.mark.parametrize(
    ("shape", "ks"), [((1300, 1500), DEFAULT_KS), ((200, 300), range(1, 257)), ((1, 20_000), [2])]
)
def test_noise_stays_within_each_share_of_the_budget(shape, ks):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 4), np.uint8)
    previews = Previews(noise, list(ks))
    previews.add(SimpleNamespace(k=2, delta_e=1), noise)
    shares = 24 + sum(1 + np.log2(ks))
    for views, share in [(previews.original, 24), (previews.by_k[2], 2)]:
        assert len(views.whole) + len(views.close_up) <= 4 / 3 * BUDGET * share / shares + 60
    assert not previews.by_k[2].exact
