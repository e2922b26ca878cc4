"""A histogram's main colours with their shares, and which pixels belong to each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from quantize import _core
from quantize.arrays import Bytes, Labels
from quantize.cluster.points import morton_keys, nearest
from quantize.color.appearance import appearance, oklch
from quantize.color.histogram import count_colors, subsample
from quantize.color.spaces import to_vectors
from quantize.model import Histogram, Palette
from quantize.options.settings import Fitting
from quantize.options.values import Count, Sort
from quantize.palette.fit import fit_palette
from quantize.palette.picking import pick_colors

GREY_CHROMA = 0.02  # in OKLCH; below it a hue is too faint to sort by


def dominant_palette(visible: Histogram, colors: Count, fitting: Fitting, threads: int) -> Palette:
    """Return min(k, distinct) opaque colours, locked ones first, with their shares of `visible`."""
    cover = coverage(visible.colors, fitting) / 255
    # Squared, since a faint shadow can be large and still not what anyone points at.
    weights = np.ceil(visible.counts * np.square(cover)).astype(np.int64)
    palette = _choose(_opaque(replace(visible, counts=weights)), colors, fitting, threads)
    owners = _owners(visible.colors, palette, fitting, threads)
    pixels = np.bincount(owners, visible.counts * cover, len(palette))
    shares = tuple((pixels / pixels.sum()).tolist())
    if not fitting.allowed.catalogue:
        return Palette(palette.colors, shares)
    counts = np.bincount(owners, visible.counts, len(palette)).astype(np.int64)
    return Palette(palette.colors, shares, counts=tuple(counts.tolist()))


def coverage(colors: Bytes, fitting: Fitting) -> Bytes:
    """Return how much of each pixel is visible, out of 255. Under `plain` they all count the same."""
    alpha = colors[..., 3]
    return np.where(alpha, np.uint8(255), alpha) if fitting.plain else alpha


def sort_palette(palette: Palette, sort: Sort) -> Palette:
    """Order by share, largest first; by lightness, darkest first; or by hue, with the greys last."""
    shares = np.array(palette.shares)
    lightness, chroma, hue = oklch(palette.array).T
    keys = {"share": -shares, "lightness": lightness, "hue": np.where(chroma < GREY_CHROMA, np.inf, hue)}
    order = np.lexsort((lightness, keys[sort]))
    counts = palette.counts and tuple(palette.counts[index] for index in order)
    return Palette(tuple(palette[index] for index in order), tuple(shares[order].tolist()), counts=counts)


def segment(pixels: Bytes, palette: Palette, fitting: Fitting, threads: int) -> Bytes:
    """Return each pixel's index in the palette, by the rule that gives the shares."""
    return by_color(pixels, lambda colors: _owners(colors, palette, fitting, threads), threads)


def by_color(pixels: Bytes, function: Callable[[Bytes], np.ndarray], threads: int) -> Bytes:
    """Return a byte for each pixel, from a function that sees each distinct colour once."""
    colors = count_colors(pixels, threads).colors
    rows = pixels.reshape(-1, *pixels.shape[-2:])
    values = np.empty(rows.shape[:-1], np.uint8)
    _core.look_up(rows, colors, function(colors).astype(np.uint8), values)
    return values.reshape(pixels.shape[:-1])


def _choose(histogram: Histogram, colors: Count, fitting: Fitting, threads: int) -> Palette:
    """Return the colours that are picked, or under `plain` or a set of allowed colours, fitted."""
    if colors == "auto":
        from quantize.palette.auto_k import choose_count

        k = choose_count(histogram, fitting)
    else:
        k = colors
    if fitting.plain or fitting.allowed.is_confined:
        return fit_palette(histogram, k, fitting, threads)
    locked = Palette(fitting.lock)
    if len(histogram) <= k:
        everything = tuple(dict.fromkeys(locked.colors + Palette.from_array(histogram.colors).colors))
        if len(everything) <= k:
            return Palette(everything)
    sample = subsample(histogram, fitting.effort.sample, fitting.seed)
    sample = sample if len(sample) > k else histogram
    picks = pick_colors(sample, k - len(locked), histogram.is_flat, fitting)
    return Palette(locked.colors + Palette.from_array(picks).colors)


def _opaque(visible: Histogram) -> Histogram:
    """Return the histogram without its alpha, since the soft edge of a white logo is the same white."""
    if not visible.has_alpha:
        return visible
    colors = visible.colors | np.array([0, 0, 0, 255], np.uint8)
    _, first, groups = np.unique(morton_keys(colors), return_index=True, return_inverse=True)
    counts = np.bincount(groups, visible.counts).astype(np.int64)
    flat = np.bincount(groups, np.minimum(visible.flat, visible.counts)).astype(np.int64)
    return Histogram(colors[first], counts, flat)


def _owners(colors: Bytes, palette: Palette, fitting: Fitting, threads: int) -> Labels:
    """Return the entry that each colour belongs to."""
    place = to_vectors if fitting.plain or fitting.allowed.is_confined else appearance
    # So that sorting the palette settles no tie anew.
    order = np.argsort(morton_keys(palette.array), kind="stable")
    order = order[palette.array[order, 3] > 0]  # a palette that was read may have a clear entry
    centres = place(palette.array[order], fitting.distance.space)
    labels, _ = nearest(place(colors, fitting.distance.space), centres, fitting.distance.manhattan, threads)
    owners: Labels = order.astype(np.int32)[labels]
    return owners
