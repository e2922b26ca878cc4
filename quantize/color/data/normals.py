"""Normal maps, whose colours are directions."""

from __future__ import annotations

from quantize.color.data.sample import Sample


def is_normal_map(sample: Sample) -> bool:
    x, y, z = sample.values[:3] - 128
    is_centred = all(16 * int(each.sum()) ** 2 < len(each) * int((each * each).sum()) for each in (x, y))
    is_free = 4 * int((x * y).sum()) ** 2 < int((x * x).sum()) * int((y * y).sum())
    return is_centred and is_free and bool((z > 0).mean() > 0.95)
