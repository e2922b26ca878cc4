"""What a picture says of the colours under alpha 0."""

import io

import numpy as np
import pytest
from PIL import Image

import data_pictures as pictures
from awkward import deepen, encode, encode_png
from quantize.metadata.containers import riff_chunk, webp_file
from quantize.model import HELD_PIXELS
from quantize.options.settings import UNEDITED
from quantize.read.decode import decode
from read_back import without_hidden

Y, X = pictures.Y, pictures.X
SPECK, DISC = (255 * (np.hypot(X - 48, Y - 48) < radius) for radius in (5, 30))
STILLS = {
    "opaque": (pictures.scene(), "none"),
    "black": (without_hidden(pictures.scene(alpha=DISC)), "none"),
    "hedge": (pictures.hedge(), "color"),
    "cut-out": (pictures.scene(alpha=DISC), "color"),
    "speck on a matte": (pictures.rgba(255, 255, 255 - SPECK, SPECK), "color"),
    "blank on a matte": (pictures.rgba(255, 255, 255, 0 * X), "color"),
    "one row": (pictures.hedge()[:1], "color"),
    "packed": (pictures.hidden_scene(), "data"),
    "packed masks": (pictures.rgba(DISC, SPECK, 0, 0), "data"),
    "packed, with a little metal": (pictures.scene(alpha=SPECK), "data"),
}
EXACT = {"lossless": True, "exact": True, "method": 0}


def read(source, **options):
    return decode(source, max_pixels=10**8, **options)


def film(frames, kind="PNG"):
    first, *rest = map(Image.fromarray, frames)
    first.save(file := io.BytesIO(), kind, save_all=True, append_images=rest, duration=50)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF", "TGA", None])
@pytest.mark.parametrize("name", STILLS)
def test_a_still_tells_what_it_hides_and_keeps_it(name, kind):
    pixels, hidden = STILLS[name]
    picture = read(encode(Image.fromarray(pixels), kind, **EXACT) if kind else pixels)
    assert picture.storage.hidden == hidden
    assert np.array_equal(picture.pixels.first, without_hidden(pixels))
    assert np.array_equal(picture.storage.pixels, None if hidden == "none" else pixels)


def test_a_bmp_keeps_what_it_hides():
    pixels = pictures.hedge()
    header = np.uint32([108, 32, 32, 32 << 16 | 1, 3, *[0] * 5, 0xFF, 0xFF00, 0xFF0000, 0xFF000000])
    start = b"BM" + np.uint32([0, 0, 122]).tobytes() + header.tobytes() + b"BGRs" + bytes(48)
    assert np.array_equal(read(start + pixels[::-1].tobytes()).storage.pixels, pixels)


def test_grey_and_a_colour_key_keep_what_they_hide():
    grey = Image.fromarray(pictures.hedge()).convert("LA")
    assert np.array_equal(read(encode(grey, "PNG")).storage.pixels, grey.convert("RGBA"))
    keyed = pictures.rgba(255, DISC, 255, DISC)
    data = encode(Image.fromarray(keyed[..., :3]), "PNG", transparency=(255, 0, 255))
    assert np.array_equal(read(data).storage.pixels, keyed)


def test_16_bit_colour_has_its_depth_and_tells_what_it_hides():
    storage = read(encode_png(deepen(pictures.hidden_scene()))).storage
    assert (storage.model, storage.depth, storage.hidden) == ("color", 16, "data")


def test_edited_pixels_are_not_the_stored_ones():
    pixels = pictures.hidden_scene()
    linear = Image.fromarray(pixels)
    linear.info["gamma"] = 1.0
    edited = (
        read(linear),
        read(pixels, editing=UNEDITED._replace(bounds=(20, 20))),
        read(pixels).changed(np.copy),
        read([pixels, pixels]),
    )
    assert [(each.storage.hidden, each.storage.pixels) for each in edited] == [("data", None)] * 4


@pytest.mark.parametrize("held_pixels", [HELD_PIXELS, 0])
@pytest.mark.parametrize(
    ("alphas", "hidden"), [((255, 254), "none"), ((0, 128, 255), "color"), ((0, SPECK), "data")]
)
def test_an_animation_is_data_only_if_every_frame_is(alphas, hidden, held_pixels, monkeypatch):
    monkeypatch.setattr("quantize.model.HELD_PIXELS", held_pixels)
    frames = [pictures.scene(alpha=alpha) for alpha in alphas]
    picture = read(film(frames))
    assert (picture.storage.hidden, picture.storage.pixels) == (hidden, None)
    assert np.array_equal(list(picture.pixels), [without_hidden(frame) for frame in frames])


def test_an_animated_webp_tells_what_it_hides():
    still = encode(Image.fromarray(pictures.hidden_scene()), "WEBP", **EXACT)
    size = (pictures.SIDE - 1).to_bytes(3, "little") * 2
    frame = riff_chunk(b"ANMF", bytes(6) + size + b"\x32\0\0\0" + still[still.index(b"VP8L") :])
    head = [riff_chunk(b"VP8X", b"\x12\0\0\0" + size), riff_chunk(b"ANIM", bytes(6))]
    picture = read(webp_file([*head, frame, frame]))
    assert (len(picture.frames), picture.storage.hidden) == (2, "data")
