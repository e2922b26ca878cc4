"""Pictures that sRGB cannot hold."""

import io
import struct

import numpy as np
import pytest
from PIL import Image, ImageCms

from awkward import RGB, encode, encode_png, rgba
from icc import (
    P3,
    SRGB,
    fixed,
    gamma_curve,
    lab_table_profile,
    p3_to_srgb8,
    profile,
    rgb_profile,
    to_linear,
    to_srgb8,
)
from image_files import largest_error, profile_chunk, read, with_chunks
from quantize import model
from quantize.color.gamut import from_srgb, to_srgb

NOISE = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
CORNERS = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)
P3_POINTS, P3_PROFILE = (b"cICP", bytes([12, 13, 0, 1])), rgb_profile(P3)
CLIPPED = ("colours outside sRGB were clipped",)
WIDE = {
    "cICP": with_chunks(encode(NOISE), P3_POINTS),
    "BT.2020": with_chunks(encode(NOISE), (b"cICP", bytes([9, 4, 0, 1]))),
    "cHRM": with_chunks(encode(NOISE), (b"gAMA", struct.pack(">I", 45455)), (b"cHRM", CORNERS)),
    **{kind: encode(NOISE, kind, icc_profile=P3_PROFILE) for kind in ("PNG", "WEBP", "TIFF")},
}


def kept(source):
    return read(source, keeps_gamut=lambda format: True)


def by_little_cms(pixels, profile):
    image = Image.fromarray(pixels[..., :3])
    return rgba(
        np.asarray(ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB")))
    )


@pytest.mark.parametrize("name", WIDE)
def test_a_wide_picture_stays_in_its_space_or_is_clipped_with_a_note(name):
    wide, clipped = kept(WIDE[name]), read(WIDE[name])
    assert np.array_equal(wide.pixels[0], rgba(NOISE))
    assert (wide.notes, wide.storage.is_converted, wide.storage.is_clipped) == ((), False, False)
    assert (clipped.gamut, clipped.notes, clipped.storage.is_clipped) == (None, CLIPPED, True)
    assert np.array_equal(to_srgb(wide.pixels, wide.gamut), clipped.pixels)
    assert (
        np.abs(by_little_cms(wide.pixels[0], wide.gamut.profile) - clipped.pixels[0].astype(int)).mean() < 0.1
    )


def test_the_gamut_names_the_space_as_the_source_did():
    assert (kept(WIDE["cICP"]).gamut.code_points, kept(WIDE["PNG"]).gamut.code_points) == ((12, 13), None)
    assert kept(WIDE["PNG"]).gamut.profile == P3_PROFILE


def test_the_source_format_decides():
    assert read(WIDE["PNG"], keeps_gamut=lambda format: format == "png").gamut
    assert not read(WIDE["TIFF"], keeps_gamut=lambda format: format == "png").gamut


@pytest.mark.parametrize("tag", [P3_POINTS, profile_chunk(P3_PROFILE)])
def test_srgb_content_under_a_wide_tag_is_held_by_srgb(tag):
    side = np.indices((256, 256)).transpose(1, 2, 0)
    faces = np.vstack([np.insert(side, axis, level, axis=2) for axis in range(3) for level in (0, 255)])
    stored = rgba(to_srgb8(to_linear(faces / 255) @ (np.linalg.inv(P3) @ SRGB).T))
    stored[0, 0] = (255, 0, 0, 0)  # hidden
    picture = kept(with_chunks(encode(stored), tag))
    assert (picture.gamut, picture.notes, picture.storage.is_converted) == (None, (), True)
    stored[-1, -1] = (242, 0, 0, 255)
    assert kept(with_chunks(encode(stored), tag)).gamut


def test_the_last_frame_of_a_long_animation_counts(monkeypatch):
    monkeypatch.setattr(model, "HELD_PIXELS", 0)
    data = encode(
        NOISE // 8 + 100, save_all=True, append_images=[Image.fromarray(NOISE)], icc_profile=P3_PROFILE
    )
    assert read(data).notes == CLIPPED
    assert np.array_equal(kept(data).pixels[0], rgba(NOISE // 8 + 100))


def test_a_wide_table_stays_as_it_is_stored():
    picture = kept(with_chunks(encode_png(np.uint8([[0, 1]]), palette=[(255, 0, 0), (242, 0, 0)]), P3_POINTS))
    assert (picture.storage.table.hex, picture.gamut.code_points) == (["#ff0000", "#f20000"], (12, 13))


def test_deep_linear_light_gets_a_curve_that_suits_8_bits():
    linear = np.rint(to_linear(NOISE / 255) * 65535).astype(np.uint16)
    picture = kept(with_chunks(encode_png(linear), (b"cICP", bytes([12, 8, 0, 1]))))
    assert np.array_equal(picture.pixels[0], rgba(NOISE))
    assert picture.gamut.code_points == (12, 13)


def test_a_curve_for_each_channel_becomes_one():
    tags = {}
    for name, primary, gamma in zip((b"r", b"g", b"b"), P3.T, (2, 2.25, 2.5), strict=True):
        tags |= {name + b"XYZ": b"XYZ \0\0\0\0" + fixed(primary), name + b"TRC": gamma_curve(gamma)}
    picture = kept(encode(NOISE, icc_profile=profile(b"mntrRGB XYZ ", tags)))
    assert largest_error(picture.pixels[0], rgba(to_srgb8((NOISE / 255) ** [2, 2.25, 2.5]))) <= 1
    expected = rgba(p3_to_srgb8(to_linear(picture.pixels[0, ..., :3] / 255)))
    assert largest_error(by_little_cms(picture.pixels[0], picture.gamut.profile), expected) <= 2


def test_hdr_is_brought_into_srgb():
    picture = kept(with_chunks(encode(NOISE), (b"cICP", bytes([9, 16, 0, 1]))))
    assert (picture.gamut, picture.storage.is_hdr, picture.storage.is_clipped) == (None, True, True)


@pytest.mark.parametrize(("color", "notes"), [((255, 0, 0), CLIPPED), ((255, 255, 255), ()), ((0, 0, 0), ())])
def test_a_profile_of_tables_says_when_it_clips(color, notes):
    picture = kept(encode(np.uint8([[color, (140, 128, 120)]]), icc_profile=lab_table_profile()))
    assert (picture.gamut, picture.notes, picture.storage.is_converted) == (None, notes, True)


def test_srgb_goes_into_a_gamut():
    gamut, pixels = kept(WIDE["cICP"]).gamut, rgba(RGB, 128)
    expected = rgba(to_srgb8(to_linear(RGB / 255) @ (np.linalg.inv(P3) @ SRGB).T), 128)
    assert largest_error(from_srgb(pixels, gamut), expected) <= 1
    fixed_points = np.uint8([[255, 0, 255, 0], [0, 0, 0, 255], [255, 255, 255, 255], [9, 9, 9, 255]])
    for convert in (from_srgb, to_srgb):
        assert np.array_equal(convert(fixed_points, gamut), fixed_points)
