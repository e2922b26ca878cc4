import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from image_files import read
from quantize import OutputError
from quantize.model import Frame, Metadata, Palette, Picture
from quantize.support.stream import Stream
from quantize.write.formats import Packing
from quantize.write.webp import FORMAT
from read_back import frames_and_durations, frames_of

PALETTE = Palette(((0, 0, 0, 0), (250, 10, 20, 255), (10, 200, 30, 255), (40, 50, 240, 128), (9, 9, 9, 1)))


def webp(indices, palette=PALETTE, effort="default", **fields):
    frames = Stream.of(map(Frame, palette.array[indices], fields.pop("durations", [40.0] * len(indices))))
    FORMAT.check_size(picture := Picture(frames, indices.shape[2], indices.shape[1], **fields))
    return FORMAT.write_true_color(picture, frames, Packing(effort))


@settings(max_examples=60)
@given(
    arrays(np.uint8, array_shapes(min_dims=3, max_dims=3, max_side=7), elements=st.integers(0, 4)),
    st.sampled_from([Metadata(), Metadata(author="Ann")]),
)
def test_every_frame_comes_back_exactly(indices, metadata):
    frames = frames_of(webp(indices, metadata=metadata))
    assert np.array_equal(frames, PALETTE.array[indices])


@pytest.mark.parametrize("effort", ["fast", "default", "best"])
def test_each_effort_is_lossless(effort):
    indices = np.random.default_rng(0).integers(0, 5, (2, 20, 30), np.uint8)
    assert np.array_equal(frames_of(webp(indices, effort=effort)), PALETTE.array[indices])


def test_equal_frames_stay_frames():
    data = webp(np.ones((3, 8, 8), np.uint8), durations=(10.0, 0.0, 500.0), plays=7)
    assert frames_and_durations(data)[1] == [10, 0, 500]
    assert Image.open(io.BytesIO(data)).info["loop"] == 7


def test_fractional_durations_do_not_drift():
    durations = read(webp(np.ones((30, 2, 2), np.uint8), durations=(1000 / 30,) * 30)).durations
    assert (sum(durations), set(durations)) == (1000, {33, 34})


def test_what_does_not_change_is_not_stored_again():
    indices = np.random.default_rng(0).integers(1, 3, (1, 200, 200), np.uint8).repeat(6, axis=0)
    for number in range(1, 6):
        indices[number:, [number, -number], [number, -number]] ^= 3  # two far corners
    data = webp(indices)
    assert np.array_equal(frames_of(data), PALETTE.array[indices])
    assert len(data) < 1.2 * len(webp(indices[:1]))


def test_a_side_past_the_formats_limit_is_refused():
    assert read(webp(np.ones((1, 1, 16383), np.uint8))).width == 16383
    with pytest.raises(OutputError, match="16383"):
        webp(np.ones((1, 1, 16384), np.uint8))
