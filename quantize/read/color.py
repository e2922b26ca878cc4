"""Which of a file's colour tags counts, and the conversion to sRGB that it calls for."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

from quantize.arrays import Bytes
from quantize.errors import QuantizeError
from quantize.read.samples import Model, Samples, narrow


class Space(Protocol):
    @property
    def is_hdr(self) -> bool: ...

    @property
    def may_clip(self) -> bool: ...

    def convert(self, samples: Samples, checks: bool = False) -> tuple[Bytes, bool]:
        """Return sRGB pixels and, if asked, whether a visible one lay outside by more than rounding."""


class OutsideSrgbError(QuantizeError):
    """Ends a conversion that would clip, when the picture may stay in its own space."""


class Conversion:
    """Turns strips into sRGB, and remembers whether it had to clip."""

    def __init__(self, space: Space, refuses_to_clip: bool) -> None:
        self._space, self._refuses, self.is_clipped = space, refuses_to_clip, False

    def __call__(self, samples: Samples) -> Bytes:
        pixels, is_clipped = self._space.convert(samples, self._space.may_clip and not self.is_clipped)
        if is_clipped and self._refuses:
            raise OutsideSrgbError
        self.is_clipped |= is_clipped
        return pixels


class ColorTags(NamedTuple):
    """What a file says of its colours, in PNG's order of precedence. With no tag, samples are sRGB."""

    model: Model = "rgb"
    code_points: tuple[int, int] | None = None  # primaries and transfer function, as in ITU-T H.273
    profile: bytes | None = None  # ICC; empty if the file has one that cannot be unpacked
    gamma: float | None = None  # sample = light ** gamma
    chromaticity: tuple[float, ...] | None = None  # x and y of white, red, green, blue; needs `gamma`

    def space(self, notes: list[str]) -> Space | None:
        """Return the samples' colour space, or None for sRGB. Tags that are ignored get `notes`."""
        if self.code_points:
            from quantize.read import encodings

            primaries, transfer = self.code_points
            if primaries in encodings.PRIMARIES and transfer in encodings.TRANSFERS:
                if transfer in encodings.HDR_TRANSFERS:
                    notes.append("HDR highlights were compressed to fit sRGB")
                return encodings.from_code_points(primaries, transfer)
            notes.append(f"an unknown colour space ({primaries}/{transfer}) was ignored")
        if self.profile is not None:
            from quantize.read import profiles

            try:
                return profiles.from_profile(self.profile, self.model)
            except profiles.UnusableProfileError as error:
                notes.append(f"the colour profile was ignored: {error}")
        if self.gamma:
            from quantize.read import encodings

            return encodings.from_gamma(self.gamma, None if self.model == "grey" else self.chromaticity)
        return _PlainInks() if self.model == "cmyk" else None


class _PlainInks:
    """CMYK without a profile: each ink and the black take away their share of the light."""

    is_hdr = may_clip = False

    def convert(self, samples: Samples, checks: bool = False) -> tuple[Bytes, bool]:
        light = 255 - narrow(samples).astype(np.uint16)
        pixels = ((light * light[..., 3:] + 127) // 255).astype(np.uint8)
        pixels[..., 3] = 255
        return pixels, False
