"""ICC profiles. Little CMS checks each one, and applies those that are made of tables."""

from __future__ import annotations

import struct
from functools import lru_cache
from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

from quantize.arrays import Bytes, Floats
from quantize.errors import InputError
from quantize.read.matrix_space import Curve, MatrixSpace
from quantize.read.samples import Model, Samples, narrow
from quantize.support.caching import cached_property

# Pillow's mode for each space that a profile can describe, and the images it can be applied to.
SPACES = {b"RGB ": ("RGBX", ("rgb", "grey")), b"GRAY": ("L", ("grey",)), b"CMYK": ("CMYK", ("cmyk",))}

# The many editions of the sRGB profile round its curve and primaries by up to this many levels.
# Its nearest relative, a plain gamma of 2.2, is 9 away.
SRGB_TOLERANCE = 3
CHROMA_TOLERANCE = 3  # of a* and b*, which Pillow gives as whole numbers


class UnusableProfileError(InputError):
    pass


class TableSpace:
    """Any profile, as Little CMS applies it to 8 bits."""

    is_hdr = False

    def __init__(self, profile: bytes, mode: str) -> None:
        self._source, self._mode = ImageCms.ImageCmsProfile(BytesIO(profile)), mode
        self.may_clip = mode != "L"
        # The table that Little CMS makes of a grey curve is up to 10 levels off in the shadows.
        flags = ImageCms.Flags.NOOPTIMIZE if mode == "L" else ImageCms.Flags.NONE
        srgb = ImageCms.createProfile("sRGB")
        self._to_srgb = ImageCms.buildTransform(self._source, srgb, mode, "RGBX", flags=flags)

    def convert(self, samples: Samples, checks: bool = False) -> tuple[Bytes, bool]:
        samples = narrow(samples)
        pixels = _apply(self._to_srgb, self._mode, samples[..., 0] if self._mode == "L" else samples)
        pixels[..., 3] = 255 if self._mode == "CMYK" else samples[..., 3]
        return pixels, checks and self._is_clipped(samples, pixels)

    def _is_clipped(self, samples: Bytes, pixels: Bytes) -> bool:
        """Whether a colour that ended on the edge of sRGB has another chroma than it had."""
        suspects = (pixels[..., :3] + np.uint8(1) < 2).any(axis=-1) & (pixels[..., 3] > 0)
        if not suspects.any():
            return False
        before, after = (
            _apply(transform, mode, colors[suspects][None])[..., 1:].view(np.int8).astype(np.int16)
            for transform, mode, colors in zip(
                self._to_lab, (self._mode, "RGBX"), (samples, pixels), strict=True
            )
        )
        return bool(np.abs(before - after).max() > CHROMA_TOLERANCE)

    @cached_property
    def _to_lab(self) -> list[ImageCms.ImageCmsTransform]:
        lab, srgb = ImageCms.createProfile("LAB"), ImageCms.createProfile("sRGB")
        exact = ImageCms.Flags.NOOPTIMIZE
        return [
            ImageCms.buildTransform(self._source, lab, self._mode, "LAB", flags=exact),
            ImageCms.buildTransform(srgb, lab, "RGBX", "LAB", flags=exact),
        ]


def _apply(transform: ImageCms.ImageCmsTransform, mode: str, samples: Bytes) -> Bytes:
    image = Image.frombuffer(mode, (samples.shape[1], len(samples)), np.ascontiguousarray(samples))
    return np.array(transform.apply(image))


@lru_cache(maxsize=8)  # a batch tends to share one or two
def from_profile(profile: bytes, model: Model) -> MatrixSpace | TableSpace | None:
    """Return the colour space of an ICC profile, or None if that is sRGB."""
    try:
        mode, models = SPACES[profile[16:20]]
        space = TableSpace(profile, mode)
    except (KeyError, OSError, ImageCms.PyCMSError):
        raise UnusableProfileError("it is damaged") from None
    if model not in models:
        raise UnusableProfileError(f"it is not for {model.upper()} pixels")
    if mode == "CMYK":
        return space
    probe = _probe_colors(is_grey=mode == "L")
    if np.abs(space.convert(probe)[0].astype(np.int16) - probe).max() <= SRGB_TOLERANCE:
        return None
    return _from_tags(profile) or space


def _probe_colors(is_grey: bool) -> Bytes:
    """Return every grey and, for a colour profile, a lattice through the cube."""
    greys = np.arange(256, dtype=np.uint8).repeat(4).reshape(256, 4)
    lattice = np.indices((6, 6, 6, 1), np.uint8).reshape(4, -1).T * np.uint8(51)
    return (greys if is_grey else np.concatenate([greys, lattice]))[None]


def _from_tags(profile: bytes) -> MatrixSpace | None:
    """Return a profile's curves and matrix, if that is all it has.

    This is twice as fast as Little CMS, and Pillow gives that only 8 bits: too few for linear light.
    """
    table = profile[132 : 132 + 12 * int.from_bytes(profile[128:132])]
    # Like Little CMS, go by a tag's own contents and not by the size listed for it.
    tags = {name: memoryview(profile)[start:] for name, start in struct.iter_unpack(">4sI4x", table)}
    if b"A2B0" in tags or b"D2B0" in tags or profile[20:24] != b"XYZ ":
        return None
    if profile[16:20] == b"GRAY":
        return MatrixSpace([_curve(tags[b"kTRC"])] * 3, None)
    to_xyz = np.stack([_fixed_point(tags[name][8:20]) for name in (b"rXYZ", b"gXYZ", b"bXYZ")], axis=1)
    return MatrixSpace([_curve(tags[name]) for name in (b"rTRC", b"gTRC", b"bTRC")], to_xyz, profile)


def _curve(tag: memoryview) -> Curve:
    """Read ICC's curveType or parametricCurveType."""
    if bytes(tag[:4]) == b"curv":
        points = np.frombuffer(tag, ">u2", int.from_bytes(tag[8:12]), 12)
        if len(points) > 1:
            return lambda x: np.interp(x, np.linspace(0, 1, len(points)), points / 0xFFFF)
        return lambda x: x ** (float(points[0]) / 256 if len(points) else 1)
    kind = int.from_bytes(tag[8:10])
    given = _fixed_point(tag[12 : 12 + 4 * (1, 3, 4, 5, 7)[kind]]).tolist()
    g, a, b, c, d, e, f = given + [1, 1, 0, 0, 0, 0, 0][len(given) :]
    if kind <= 2:
        return lambda x: np.maximum(a * x + b, 0) ** g + c
    return lambda x: np.where(x >= d, np.maximum(a * x + b, 0) ** g + e, c * x + f)


def _fixed_point(data: memoryview) -> Floats:
    return np.frombuffer(data, ">i4").astype(np.float64) / 65536
