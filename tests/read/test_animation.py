import io
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from awkward import RGB, RGBA, encode, rgba, visible_error
from image_files import apng, gif, largest_error, read
from quantize import InputError, model
from quantize.read.decode import decode
from read_back import frames_of

RED, GREEN, BLUE, CLEAR = [255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [0, 0, 0, 0]
KEEP, ERASE, RESTORE = range(3)  # APNG's numbers; GIF's are one higher


def rows(data):
    return read(data).pixels[:, 0].tolist()


def test_a_default_image_outside_the_animation_is_no_frame():
    data = apng(([RED], 1, KEEP, 1), ([GREEN], 0, KEEP, 1), default=[BLUE, BLUE])
    for source in (data, Image.open(io.BytesIO(data))):
        picture = read(source)
        assert picture.pixels[:, 0].tolist() == [[CLEAR, RED], [GREEN, RED]]
        assert (picture.durations, picture.plays) == ((100, 100), 2)


def test_one_frame_behind_a_default_image_is_a_still_of_that_frame():
    picture = read(apng(([RED, GREEN], 0, KEEP, 0), default=[BLUE, BLUE]))
    assert (picture.pixels[:, 0].tolist(), picture.durations) == ([[RED, GREEN]], ())


def test_soft_alpha_blends_over_the_canvas():
    haze = [0, 0, 255, 128]
    frames = rows(apng(([RED, CLEAR], 0, KEEP, 0), ([haze, haze], 0, KEEP, 1), ([haze], 0, KEEP, 0)))
    assert frames[1:] == [[[127, 0, 128, 255], haze], [haze, haze]]


def test_restoring_the_first_frame_clears_it():
    data = apng(([RED, RED], 0, RESTORE, 0), ([GREEN], 0, ERASE, 1), ([BLUE], 1, KEEP, 1))
    assert rows(data) == [[RED, RED], [GREEN, CLEAR], [CLEAR, BLUE]]


@pytest.mark.parametrize(
    ("delay", "duration"), [((1, 30), 1000 / 30), ((5, 0), 50), ((0, 1), 100), ((11, 1000), 11)]
)
def test_apng_delays_are_exact(delay, duration):
    assert read(apng(*[([RED, RED], 0, KEEP, 0)] * 2, delay=delay)).durations == (duration, duration)


def test_missing_frames_are_refused():
    with pytest.raises(InputError, match="truncated"):
        read(apng(([RED, RED], 0, KEEP, 0), declared=3))


def test_a_frame_outside_an_apng_is_refused():
    with pytest.raises(InputError, match="outside"):
        read(apng(([RED, RED], 0, KEEP, 0), ([RED, RED], 1, KEEP, 0)))


def test_an_erased_gif_frame_leaves_transparency_and_not_the_background_colour():
    assert rows(gif(([0, 0], 0, {"disposal": 2}), ([1], 0, {}))) == [[RED, RED], [GREEN, CLEAR]]


def test_a_gif_control_block_applies_to_one_frame():
    data = gif(([0, 1], 0, {"disposal": 2, "transparency": 1, "duration": 70}), ([1], 0, {}), ([2], 1, {}))
    assert rows(data) == [[RED, CLEAR], [GREEN, CLEAR], [GREEN, BLUE]]
    assert read(data).durations == (70, 100, 100)


def test_the_gif_screen_grows_for_the_first_frame_only():
    data = gif(([0, 0], 0, {}), ([1, 2], 1, {}), ([2], 5, {"transparency": 0}), width=1)
    assert rows(data) == [[RED, RED], [RED, GREEN], [RED, GREEN]]


@pytest.mark.parametrize("interlace", [False, True])
def test_gif_frames_with_tables_of_their_own(interlace):
    frames = [RGB, 255 - RGB, RGB // 2]
    first, *rest = (Image.fromarray(frame) for frame in frames)
    picture = read(encode(first, "GIF", save_all=True, append_images=rest, loop=0, interlace=interlace))
    assert np.array_equal(picture.pixels, np.stack([rgba(frame) for frame in frames]))
    assert picture.plays == 0


def test_animated_avif():
    options = {"quality": 100, "subsampling": "4:4:4", "speed": 10, "duration": [40, 90]}
    picture = read(encode(RGB, "AVIF", save_all=True, append_images=[Image.fromarray(255 - RGB)], **options))
    assert visible_error(picture.pixels, np.stack([rgba(RGB), rgba(255 - RGB)])) < 1.5
    assert picture.durations == (40, 90)


@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP"])
def test_an_animated_pil_image_is_left_as_it_was(kind, position):
    rest = [Image.fromarray(255 - RGB), Image.fromarray(RGB // 2)]
    data = encode(RGB, kind, save_all=True, append_images=rest, duration=50)
    image = Image.open(io.BytesIO(data))
    image.seek(position)
    image.paste(1 if image.mode == "P" else (1, 2, 3), (0, 0, 4, 4))
    before = image.tobytes(), dict(image.info)
    assert np.array_equal(read(image).pixels[2], rgba(RGB // 2))
    assert (image.tell(), (image.tobytes(), image.info)) == (position, before)
    image.seek(2)
    assert np.array_equal(np.asarray(image.convert("RGB"))[8:], RGB[8:] // 2)


def film(kind, length):
    first, *rest = (Image.fromarray(np.roll(RGB[..., 1], number, axis=1)) for number in range(length))
    return encode(first, kind, save_all=True, append_images=rest, duration=40, speed=10, method=0)


@pytest.fixture
def streamed(monkeypatch):
    monkeypatch.setattr(model, "HELD_PIXELS", 0)


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "AVIF"])
def test_a_long_animation_is_never_in_memory(kind, streamed):
    data = film(kind, 120)
    decode(data, max_pixels=10**8)  # imports
    tracemalloc.start()
    try:
        seen = sum(1 for _ in decode(data, max_pixels=10**8).frames)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert seen == 120
    assert peak < 2 * len(data) + 15 * rgba(RGB).nbytes


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "AVIF"])
def test_passes_need_no_file_and_may_run_at_once(kind, streamed, tmp_path):
    (path := tmp_path / "film").write_bytes(data := film(kind, 12))
    picture = decode(path, max_pixels=10**8)
    path.write_bytes(b"")
    with ThreadPoolExecutor(4) as pool:
        passes = list(pool.map(lambda _: np.stack(list(picture.pixels)), range(8)))
    assert all(np.array_equal(pixels, frames_of(data)) for pixels in passes)


def test_damage_that_a_later_pass_finds_is_an_input_error(streamed):
    data = bytearray(film("WEBP", 4))
    data[data.rindex(b"VP8L") + 8] ^= 0xFF
    picture = decode(data, max_pixels=10**8)
    with pytest.raises(InputError, match="damaged"):
        list(picture.frames)


@pytest.mark.parametrize("lossless", [False, True])
def test_webp_patches_are_put_together_as_libwebp_does(lossless):
    frames = np.repeat(RGBA[None], 5, axis=0)
    for number, frame in enumerate(frames):
        frame[10 * number : 10 * number + 30, 20:50] = (200, 40 * number, 0, 255 * (number % 2))
    first, *rest = map(Image.fromarray, frames)
    data = encode(first, "WEBP", save_all=True, append_images=rest, lossless=lossless, minimize_size=True)
    assert largest_error(read(data).pixels, frames_of(data)) <= 1
