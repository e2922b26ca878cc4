"""Minimal ICC profiles, and the arithmetic that says what they should do."""

import struct

import numpy as np

# Linear RGB to D50-adapted XYZ.
SRGB = np.array([[0.43607, 0.38515, 0.14307], [0.22249, 0.71687, 0.06061], [0.01392, 0.09708, 0.71410]])
P3 = np.array([[0.51512, 0.29198, 0.15710], [0.24120, 0.69225, 0.06657], [-0.00105, 0.04189, 0.78407]])
D50 = np.array([0.9642, 1.0, 0.8249])


def to_linear(encoded):
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def to_srgb8(linear):
    x = linear.clip(0, 1)
    return np.rint(255 * np.where(x <= 0.0031308, x * 12.92, 1.055 * x ** (1 / 2.4) - 0.055)).astype(np.uint8)


def p3_to_srgb8(linear):
    return to_srgb8(linear @ (np.linalg.inv(SRGB) @ P3).T)


def fixed(values):
    return np.rint(np.asarray(values) * 65536).astype(">i4").tobytes()


def table_curve(points):
    return struct.pack(">4s4xI", b"curv", len(points)) + np.asarray(points).astype(">u2").tobytes()


def gamma_curve(gamma):
    return table_curve([round(gamma * 256)])


def parametric_curve(kind, *parameters):
    return struct.pack(">4s4xH2x", b"para", kind) + fixed(parameters)


SRGB_CURVE = table_curve(np.rint(to_linear(np.linspace(0, 1, 256)) * 65535))


def profile(kind, tags):
    """`kind` is the device class, its colour space and the connection space, four bytes each."""
    tags = {b"wtpt": b"XYZ \0\0\0\0" + fixed(D50), **tags}
    start, table, body = 132 + 12 * len(tags), b"", b""
    for signature, data in tags.items():
        table += struct.pack(">4sII", signature, start + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    header = struct.pack(">I4xI12s", start + len(body), 0x02400000, kind)
    header += struct.pack(">6H4s28x12s48x", 2020, 1, 1, 0, 0, 0, b"acsp", fixed(D50))
    return header + struct.pack(">I", len(tags)) + table + body


def rgb_profile(primaries, curve=SRGB_CURVE):
    tags = {}
    for channel, primary in zip((b"r", b"g", b"b"), primaries.T, strict=True):
        tags |= {channel + b"XYZ": b"XYZ \0\0\0\0" + fixed(primary), channel + b"TRC": curve}
    return profile(b"mntrRGB XYZ ", tags)


def grey_profile(gamma):
    return profile(b"mntrGRAYXYZ ", {b"kTRC": gamma_curve(gamma)})


def cmyk_profile():
    """A press on which cyan ink takes away half of the lightness, black all of it, and the others nothing."""
    cyan, _, _, black = np.indices((2, 2, 2, 2)).reshape(4, -1)
    lab = np.stack([255 * (1 - cyan / 2) * (1 - black), *np.full((2, 16), 128)], axis=1).round()
    ramp = bytes(range(256))
    head = b"mft1\0\0\0\0" + bytes([4, 3, 2, 0]) + fixed(np.eye(3))
    return profile(b"prtrCMYKLab ", {b"A2B0": head + ramp * 4 + lab.astype(np.uint8).tobytes() + ramp * 3})


def lab_table_profile():
    """Display P3, as a table of CIELAB."""
    grid = np.indices((17, 17, 17)).reshape(3, -1).T / 16
    xyz = to_linear(grid) @ P3.T / D50
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    lab = np.stack([2.55 * (116 * y - 16), 128 + 500 * (x - y), 128 + 200 * (y - z)], axis=1)
    head, ramps = b"mft1\0\0\0\0" + bytes([3, 3, 17, 0]) + fixed(np.eye(3)), bytes(range(256)) * 3
    table = lab.round().clip(0, 255).astype(np.uint8).tobytes()
    return profile(b"scnrRGB Lab ", {b"A2B0": head + ramps + table + ramps})
