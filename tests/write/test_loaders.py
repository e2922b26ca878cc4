"""Files must suit the loaders that people use, which accept less than the formats allow."""

import ctypes
from ctypes.util import find_library
from io import BytesIO

import av
import numpy as np
import pytest
from PIL import Image

import quantize
from films import crop
from quantize.model import IndexedFrame, Palette, Picture
from quantize.support.stream import Stream
from quantize.write import png
from quantize.write.formats import Packing
from read_back import frames_of


@pytest.fixture(scope="module")
def stb_frames(missing):
    """Gives the frames that stb_image reads from a GIF."""
    stb = ctypes.CDLL(find_library("stb") or missing("stb_image's library is not installed"))
    stb.stbi_load_gif_from_memory.restype = ctypes.POINTER(ctypes.c_uint8)
    stb.stbi_failure_reason.restype = ctypes.c_char_p

    def read(data):
        width, height, count, _ = sizes = [ctypes.c_int() for _ in range(4)]
        pixels = stb.stbi_load_gif_from_memory(data, len(data), None, *map(ctypes.byref, sizes), 4)
        assert pixels, stb.stbi_failure_reason()
        frames = np.ctypeslib.as_array(pixels, (count.value, height.value, width.value, 4)).copy()
        stb.stbi_image_free(pixels)
        return frames

    return read


def ffmpeg_frames(data):
    with av.open(BytesIO(data)) as file:
        return np.stack([frame.to_ndarray(format="rgba") for frame in file.decode(video=0)])


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("keywords", [{"colors": 4, "lossy": 0}, {"colors": 16}, {"colors": 200}], ids=str)
def test_stb_image_reads_a_gif_whose_full_dictionary_goes_on_serving(stb_frames, count, keywords):
    noise = np.random.default_rng(0).integers(0, 256, (count, 220, 300, 3), np.uint8)
    data = quantize.convert(list(noise) if count > 1 else noise[0], format="gif", **keywords).data
    assert np.array_equal(stb_frames(data), frames_of(data))


@pytest.fixture(scope="module")
def sliding(samples):
    frames = np.stack([crop(samples, "coffee.png", 48, 24)] * 3)
    for n, frame in enumerate(frames):
        frame[5:15, 9 + 11 * n : 19 + 11 * n] = crop(samples, "chelsea.png", 10, 10)
    return frames


@pytest.mark.parametrize("is_sticker", [False, True])
@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"colors": 3},
        {"colors": 4},
        {"colors": 16},
        {"colors": 9, "lossy": 0},
        {"colors": 7, "effort": "best"},
        {"colors": 8, "plain": True},
        {"palette": "bw"},
        {"palette": "gameboy", "lossy": 40},
    ],
    ids=str,
)
def test_ffmpeg_plays_an_apng_as_pillow_does(sliding, keywords, is_sticker):
    frames = np.insert(sliding, 3, 255, axis=3)
    frames[:, 5:9, 20:24] *= not is_sticker
    data = quantize.convert(frames, format="png", **keywords).data
    assert np.array_equal(ffmpeg_frames(data), frames_of(data))


def test_ffmpeg_plays_an_exact_apng_of_few_colours(sliding):
    frames = np.insert(sliding // 128 * 255, 3, 255, axis=3)
    first, *rest = map(Image.fromarray, frames)
    first.save(file := BytesIO(), "GIF", save_all=True, append_images=rest, duration=100)
    for source in (frames, file.getvalue()):
        assert np.array_equal(ffmpeg_frames(quantize.convert(source, format="png").data), frames)


def test_ffmpeg_plays_an_apng_of_four_greys(sliding):
    greys = Palette(tuple((level, level, level, 255) for level in range(0, 256, 85)))
    frames = Stream.of(IndexedFrame(frame[..., 1] // 64, greys, 100) for frame in sliding)
    data = png.write(Picture(frames, 48, 24), frames, Packing("fast", is_grey=True))
    assert np.array_equal(ffmpeg_frames(data), greys.paint(sliding[..., 1] // 64))
