"""The twins of spaces.hpp, from 8-bit colours to the coordinates of a space with a cube root."""

import numpy as np

from icc import to_linear


def light_on_page(pixels, page):
    cover = pixels[..., 3:] / 255
    return to_linear(np.rint(pixels[..., :3] * cover + page * (1 - cover)) / 255)


def in_space(light, space):
    return np.cbrt(light @ np.array(space.before).T + space.flare) @ np.array(space.after).T + space.offset
