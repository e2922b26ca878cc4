"""Makers of pictures that are data, and of ordinary ones that resemble them. Each gives 8-bit RGBA."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy.ndimage import distance_transform_edt

SIDE = 96
Y, X = np.indices((SIDE, SIDE))


def rgba(*channels):
    """Stack three or four channels, each an array or one level."""
    planes = np.broadcast_arrays(*channels, 255)[:4]
    return np.rint(np.dstack(planes)).clip(0, 255).astype(np.uint8)


def cloud(cell, seed=0, side=SIDE):
    """Smooth noise of about unit size, whose hills are `cell` pixels wide."""
    coarse = np.random.default_rng([seed, cell]).normal(size=(side // cell + 2,) * 2).astype(np.float32)
    return np.asarray(Image.fromarray(coarse).resize((side, side), Image.BICUBIC), float)


def scene(bases=(130, 115, 100), alpha=255, side=SIDE):
    """Like a photograph: the channels share their detail."""
    light = 30 * cloud(32, 9, side) + 14 * cloud(10, 9, side) + 7 * cloud(3, 9, side)
    return rgba(*(base + light + 14 * cloud(24, seed, side) for seed, base in enumerate(bases)), alpha)


def hidden_scene():
    """A packed texture whose fourth map is 0 throughout."""
    return scene(alpha=0)


def hedge():
    """An ordinary sprite of six greens, which go on under its holes."""
    random = np.random.default_rng(0)
    greens = random.integers((20, 70, 10), (70, 150, 50), (6, 3))[random.integers(0, 6, (32, 32))]
    return rgba(*greens.transpose(2, 0, 1), 255 * (random.random((32, 32)) > 0.35))


def directions(x, y, z):
    """The levels of three channels, for vectors made of unit length."""
    length = np.sqrt(x * x + y * y + z * z)
    return [127.5 + 127.5 * each / length for each in (x, y, z)]


def normals(depth=1.0):
    down, right = np.gradient(depth * (4 * cloud(16) + cloud(5)))
    return directions(-right, -down, 1)


def normal_map(depth=1.0, alpha=255):
    return rgba(*normals(depth), alpha)


def heights(base, relief):
    """Metres."""
    return base + relief * (cloud(48) + 0.04 * cloud(6))


def in_bytes(numbers, count=3):
    """The highest byte first."""
    return [np.rint(numbers).astype(np.int64) >> 8 * place & 255 for place in reversed(range(count))]


def terrain_rgb(base=1000, relief=400):
    return rgba(*in_bytes(10 * (heights(base, relief) + 10_000)))


def terrarium(base=1000, relief=400, step=1 / 256):
    return rgba(*in_bytes(256 * (step * np.rint(heights(base, relief) / step) + 32_768)))


def letters(scale=1):
    """Black and white, as levels."""
    page = Image.new("L", (SIDE * scale,) * 2)
    font = ImageFont.load_default(40 * scale)
    ImageDraw.Draw(page).text((6 * scale, 0), "Ag&\nR5w", 255, font, spacing=0, stroke_width=scale)
    return np.asarray(page)


def distances(inside, slope, scale=4):
    """Levels that pass 128 at the outline of a shape, which is drawn `scale` times as large."""
    signed = distance_transform_edt(inside) - distance_transform_edt(~inside) - (inside - 0.5)
    return 127.5 + slope * signed[::scale, ::scale] / scale


def distance_field(slope=24, in_alpha=False, scale=4):
    levels = distances(letters(scale) > 127, slope, scale)
    return rgba(255, 255, 255, levels) if in_alpha else rgba(levels, levels, levels)


def multi_channel_field(slope=64):
    """Nine squares, each turned a little more. At every corner, two channels carry one edge each."""
    angle = 0.17 * (X // 32 + 3 * (Y // 32))
    x, y = X % 32 - 16, Y % 32 - 16
    turned = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    a, b = (127.5 + slope * (9 - abs(each)) for each in turned)
    return rgba(a, b, np.minimum(a, b))


def lookup_table(side=16, columns=16, grade=lambda *channels: channels):
    """Slices of blue, `columns` in a row. With 0, the square in reading order that is called Hald."""
    blue, green, red = np.indices((side,) * 3) / (side - 1)
    cube = np.stack([255 * each for each in grade(red, green, blue)])
    if not columns:
        return rgba(*cube.reshape(3, round(side**1.5), -1))
    return rgba(*cube.reshape(3, -1, columns, side, side).swapaxes(2, 3).reshape(3, -1, columns * side))


def packed_texture():
    """Occlusion in the joints of bricks, scratched roughness, and patches of metal."""
    occlusion = 235 + 4 * cloud(3, 1) - 120 * ((X % 24 < 2) | (Y % 12 < 2))
    return rgba(occlusion, 120 + 15 * cloud(3, 2) + 70 * (cloud(9, 3) > 0.8), 255 * (cloud(30, 4) > 0.5))


def lavender_sky():
    """Every colour is near a normal map's, and of about unit length."""
    haze = 0.4 * (Y - 48) + 8 * cloud(20) + 2 * cloud(3)
    return rgba(140 + haze + cloud(9, 1), 130 + haze, 250 + 0 * haze)


def blurred(levels, radius, kind=ImageFilter.GaussianBlur):
    return np.asarray(Image.fromarray(levels.astype(np.uint8)).filter(kind(radius)))
