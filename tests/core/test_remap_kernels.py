import zlib
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import quantize
from faults import opaque_core, photo_crop
from quantize import _core
from quantize.model import play
from quantize.options.resolving import resolve
from quantize.pipeline.keywords import make_options
from quantize.pipeline.planning import make_plan
from quantize.pipeline.prepare import prepare
from quantize.pipeline.search import search
from quantize.remap import strips
from read_back import frames_of

SHAPES = [(1, 1), (1, 300), (300, 1), (3, 2), (17, 31), (9, 700)]


@settings(max_examples=60)
@given(
    st.integers(0, 10_000),
    st.integers(0, 9000),
    st.sampled_from([0.0, 0.3, 1.0]),
    st.sampled_from([1.05, 2, 9]),
)
def test_deflate_writer_is_read_back_by_zlib(seed, count, copy_share, skew):
    random, plain, tokens = np.random.default_rng(seed), bytearray(), []
    for _ in range(count):
        if plain and random.random() < copy_share:
            length, distance = (
                int(random.integers(3, 259)),
                int(random.integers(1, min(len(plain), 32768) + 1)),
            )
            plain += (plain[-distance:][:length] * length)[:length]
            tokens += [length, distance]
        else:
            plain.append(random.zipf(skew) % 256)
            tokens += [0, plain[-1]]
    tokens, cut = np.array(tokens, np.uint16), count // 2 * 2
    pieces = (
        _core.write_deflate(tokens[:cut], False).tobytes() + _core.write_deflate(tokens[cut:], True).tobytes()
    )
    assert zlib.decompress(pieces, -15) == plain


def rendered(pixels, **keywords):
    options = make_options(**keywords)
    image = prepare(pixels, options.format, settings := resolve(options), 2)
    made = search(image, make_plan(image, settings), 2, {})[-1].encoding
    return SimpleNamespace(data=made.data, pixels=np.stack([frame.pixels for frame in play(made.frames)]))


@pytest.mark.parametrize("format", ["png", "gif"])
@pytest.mark.parametrize("colors", [2, 3, 11, 249])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_second_decoder_shows_the_indices_that_were_chosen(level, format, colors, shape):
    pixels = np.resize(opaque_core()[90:160], (*shape, 4))
    indexed = rendered(pixels, format=format, colors=colors, lossy=70)
    assert np.array_equal(frames_of(indexed.data), indexed.pixels)


@pytest.mark.parametrize("format", ["png", "gif"])
@pytest.mark.parametrize("colors", [4, 256])
@pytest.mark.parametrize("lossy", [0, 40])
def test_long_streams_in_several_strips_decode(monkeypatch, samples, format, colors, lossy):
    monkeypatch.setattr(strips, "STRIP_PIXELS", 120_000)
    indexed = rendered(samples / "coffee.png", format=format, colors=colors, lossy=lossy)
    assert np.array_equal(frames_of(indexed.data), indexed.pixels)


def test_rows_wider_than_deflates_window_decode():
    pixels = np.resize(opaque_core()[100:140, :, :3], (3, 70_000, 3))
    indexed = rendered(pixels)
    assert np.array_equal(frames_of(indexed.data), indexed.pixels)


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"colors": 16},
        {"colors": 2},
        {"lossy": 0},
        {"plain": True},
        {"effort": "best"},
        {"format": "gif"},
        {"quality": 60},
        {"dither": "blue-noise", "colors": 7},
        {"palette": "gameboy"},
    ],
    ids=str,
)
def test_bytes_do_not_depend_on_vector_level_or_jobs(monkeypatch, samples, keywords):
    monkeypatch.setattr(strips, "STRIP_PIXELS", 4000)
    monkeypatch.setattr(strips, "FEWEST_STRIP_ROWS", 32)
    before = _core.vector_level()
    for pixels in (photo_crop(samples, side=96), opaque_core()[::2, ::2]):
        expected = quantize.convert(pixels, jobs=1, **keywords)
        assert _core.use_vector_level("portable")
        try:
            found = quantize.convert(pixels, jobs=3, **keywords)
        finally:
            _core.use_vector_level(before)
        assert (found.data, found.wcss) == (expected.data, expected.wcss)
