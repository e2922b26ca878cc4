"""imagecodecs, and silence from it and tifffile: Python prints what a logger with no handler is told."""

import logging

import imagecodecs

__all__ = ["imagecodecs"]

for name in ("imagecodecs", "tifffile"):
    logging.getLogger(name).addHandler(logging.NullHandler())
