import io
import struct

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms

from awkward import ALPHA, GREY, RGB, RGBA, encode, encode_png, rgba, turned, visible_error
from icc import (
    P3,
    SRGB,
    cmyk_profile,
    gamma_curve,
    grey_profile,
    p3_to_srgb8,
    parametric_curve,
    rgb_profile,
    table_curve,
    to_linear,
    to_srgb8,
)
from image_files import exif_of, largest_error, profile_chunk, read, still, with_chunks
from read_back import without_hidden

P3_PROFILE = rgb_profile(P3)
PLAIN, FROM_P3 = rgba(RGB), rgba(p3_to_srgb8(to_linear(RGB / 255)))
NOISE = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)


def gamma(value):
    return b"gAMA", struct.pack(">I", round(value * 1e5))


def chromaticity(*values):
    return b"cHRM", struct.pack(">8I", *(round(value * 1e5) for value in values))


ICC, SRGB_CHUNK = profile_chunk(P3_PROFILE), (b"sRGB", b"\0")
P3_CORNERS = chromaticity(0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
SRGB_CORNERS = chromaticity(0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)


@pytest.mark.parametrize(
    "chunks",
    [
        [gamma(0.45455)],
        [gamma(0.45)],
        [gamma(0.45455), SRGB_CORNERS],
        [gamma(0.45455), chromaticity(*[0] * 8)],
        [gamma(0)],
        [P3_CORNERS],
        [SRGB_CHUNK, gamma(1), P3_CORNERS],
        [(b"cICP", bytes([1, 13, 0, 1])), ICC],
        [profile_chunk(rgb_profile(SRGB)), gamma(1)],
        [profile_chunk(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())],
        [profile_chunk(rgb_profile(SRGB.round(4), table_curve(to_linear(np.linspace(0, 1, 40)) * 65535)))],
    ],
)
def test_tags_that_mean_srgb_change_no_pixel(chunks):
    picture = read(with_chunks(encode(NOISE), *chunks))
    assert np.array_equal(picture.pixels[0], rgba(NOISE))
    assert not picture.notes


@pytest.mark.parametrize(
    ("chunks", "expected"),
    [
        ([ICC, SRGB_CHUNK, gamma(1)], FROM_P3),
        ([(b"cICP", bytes([12, 13, 0, 1])), SRGB_CHUNK], FROM_P3),
        ([(b"cICP", bytes([1, 8, 0, 1])), ICC], rgba(to_srgb8(RGB / 255))),
        ([(b"cICP", bytes([99, 13, 0, 1])), ICC], FROM_P3),
        ([gamma(1 / 1.8)], rgba(to_srgb8((RGB / 255) ** 1.8))),
        ([gamma(1 / 2.2), P3_CORNERS], rgba(p3_to_srgb8((RGB / 255) ** 2.2))),
        ([profile_chunk(b"junk"), gamma(1)], rgba(to_srgb8(RGB / 255))),
    ],
)
def test_the_highest_usable_tag_counts(chunks, expected):
    assert largest_error(still(with_chunks(encode(RGB), *chunks)), expected) <= 1


@pytest.mark.parametrize(
    "curve",
    [
        table_curve([]),
        gamma_curve(2.2),
        parametric_curve(0, 1.8),
        parametric_curve(1, 2.0, 1.1, -0.1),
        parametric_curve(2, 2.0, 0.9, 0.0, 0.0),
        parametric_curve(3, 2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045),
        parametric_curve(4, 2.2, 0.9, 0.05, 0.1, 0.1, 0.01, 0.0),
    ],
    ids=range(7),
)
def test_matrix_profiles_agree_with_little_cms(curve):
    profile = rgb_profile(P3, curve)
    expected = ImageCms.profileToProfile(
        Image.fromarray(NOISE), io.BytesIO(profile), ImageCms.createProfile("sRGB")
    )
    assert largest_error(still(encode(NOISE, icc_profile=profile)), rgba(np.asarray(expected))) <= 1


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF"])
def test_a_profile_leaves_alpha_alone(kind):
    pixels = still(encode(RGBA, kind, icc_profile=P3_PROFILE))
    assert np.array_equal(pixels[..., 3], ALPHA)
    assert largest_error(pixels, without_hidden(rgba(FROM_P3, ALPHA))) <= 1


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_a_profile_applies_to_a_palette(kind):
    colors, indices = np.unique(RGB.reshape(-1, 3), axis=0, return_inverse=True)
    image = Image.fromarray(indices.reshape(GREY.shape).astype(np.uint8))
    image.putpalette(colors.tobytes())
    assert largest_error(still(encode(image, kind, icc_profile=P3_PROFILE)), FROM_P3) <= 1


def test_a_colour_key_is_matched_before_the_profile_applies():
    key = RGB[0, 0]
    pixels = still(with_chunks(encode_png(RGB, transparent=key.tolist()), ICC))
    assert largest_error(pixels, FROM_P3 * (key != RGB).any(axis=2, keepdims=True)) <= 1


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "JPEG"])
def test_a_grey_profile_applies(kind):
    data = encode(GREY, kind, icc_profile=grey_profile(1.5))
    assert largest_error(still(data), rgba(to_srgb8((GREY / 255) ** 1.5))) <= 1


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_a_cmyk_profile_applies(kind):
    inks = np.array([[0, 0, 0, 0], [255, 0, 0, 0], [0, 255, 255, 0], [0, 0, 0, 255]], np.uint8)
    image = Image.frombytes("CMYK", (32, 8), np.tile(inks.repeat(8, axis=0), (8, 1)).tobytes())
    pixels = still(encode(image, kind, icc_profile=cmyk_profile()))[:1, ::8]
    assert largest_error(pixels, rgba(np.array([[255, 119, 255, 0]]))) <= 2  # L* = 50 is sRGB 119


@pytest.mark.parametrize("tag", [gamma(1), profile_chunk(rgb_profile(SRGB, gamma_curve(1)))])
def test_linear_16_bit_keeps_its_shadows(tag):
    levels = np.arange(256).repeat(3).reshape(1, 256, 3)
    linear = np.rint(to_linear(levels / 255) * 65535).astype(np.uint16)
    assert np.array_equal(still(with_chunks(encode_png(linear), tag)), rgba(levels))


@pytest.mark.parametrize(
    "data",
    [
        encode(RGB, icc_profile=b"not a profile"),
        encode(RGB, icc_profile=P3_PROFILE[:200]),
        encode(RGB, "TIFF", icc_profile=P3_PROFILE[:128] + bytes(500)),
        encode(RGB, "WEBP", icc_profile=cmyk_profile()),
        encode(RGB, icc_profile=grey_profile(1)),
        with_chunks(encode(RGB), (b"iCCP", b"name\0\0not zlib")),
    ],
    ids=range(6),
)
def test_an_unusable_profile_is_ignored_with_a_note(data):
    picture = read(data)
    assert np.array_equal(picture.pixels[0], PLAIN)
    assert "profile was ignored" in picture.notes[0]


@pytest.mark.parametrize(("transfer", "grey", "white"), [(16, 0.38, 0.58), (18, 0.38, 0.75)])
def test_hdr_keeps_mid_grey_and_orders_the_highlights(transfer, grey, white):
    """BT.2408 puts an 18% grey card at 26 nits and white at 203: these signal levels."""
    signal = np.rint(np.array([[0, grey, white, 1]]) * 65535).astype(np.uint16)
    picture = read(with_chunks(encode_png(np.dstack([signal] * 3)), (b"cICP", bytes([9, transfer, 0, 1]))))
    black, card, paper, peak = picture.pixels[0, 0, :, 1].tolist()
    assert black == 0
    assert abs(card - int(to_srgb8(np.array(26 / 203)))) <= 2
    assert 235 < paper < peak
    assert "HDR" in picture.notes[0]


def lossless_heic(pixels, **options):
    file = io.BytesIO()
    pillow_heif.encode("RGB", pixels.shape[1::-1], pixels.tobytes(), file, quality=-1, chroma=444, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "tags", [{"icc_profile": P3_PROFILE}, {"color_primaries": 12, "transfer_characteristics": 13}]
)
def test_heic_is_turned_once_and_converted(tags):
    picture = read(lossless_heic(np.rot90(RGB), exif=exif_of({0x0112: 6}), matrix_coefficients=0, **tags))
    assert picture.source_format == "heic"
    assert visible_error(picture.pixels[0], FROM_P3) < 1


@pytest.mark.parametrize("orientation", range(1, 9))
def test_avif_is_turned_once_and_converted(orientation):
    data = turned(
        RGB, orientation, "AVIF", quality=100, subsampling="4:4:4", speed=10, icc_profile=P3_PROFILE
    )
    assert visible_error(still(data), FROM_P3) < 1.5


def test_avif_code_points_apply():
    data = encode(RGB, "AVIF", quality=100, subsampling="4:4:4", speed=10)
    assert b"nclx\0\1" in data
    assert visible_error(still(data.replace(b"nclx\0\1", b"nclx\0\x0c")), FROM_P3) < 1.5


def test_lab_tiff_comes_back_as_srgb():
    lab = ImageCms.profileToProfile(
        Image.fromarray(RGB), ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB"), outputMode="LAB"
    )
    assert visible_error(still(encode(lab, "TIFF")), PLAIN) < 2
