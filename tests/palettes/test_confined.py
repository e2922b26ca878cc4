"""Catalogues, lattices and the locked clear entry."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

import faults
import quantize
from awkward import encode
from folders import photo
from quantize.color.spaces import to_vectors

LEVELS = {2: {0, 85, 170, 255}, 3: {0, 36, 73, 109, 146, 182, 219, 255}}
LEVELS |= {5: {n << 3 | n >> 2 for n in range(32)}, 6: {n << 2 | n >> 4 for n in range(64)}}
CATALOGUE = [(*color, 255) for color in np.random.default_rng(3).integers(0, 256, (4096, 3)).tolist()]
THREADS = 'GIMP Palette\n0 0 0\t310 Noir\n255 0 0 =Rouge, "vif"\n0 0 255 Untitled\n255 255 255\tCrème\n'


@pytest.fixture(scope="module")
def sources(samples):
    face = Image.open(samples / "astronaut.png").resize((48, 48))
    sprite = np.zeros((12, 12, 4), np.uint8)
    sprite[3:9, 3:9], sprite[5, 5] = (250, 199, 31, 255), (9, 99, 201, 255)
    return {
        "photo": np.array(face),
        "indexed": quantize.convert(face, colors=9, effort="best").data,
        "gif": encode(face.quantize(99), "GIF"),
        "chart": np.array(Image.open(samples / "chart.png").crop((20, 10, 180, 130))),
        "logo": np.array(Image.open(samples / "logo.png").resize((40, 40))),
        "sprite": sprite,
        "film": np.stack([np.array(face), np.array(face)[::-1, :, ::-1]]),
    }


def assert_on_lattice(image, bits):
    for frame in ImageSequence.Iterator(image):
        colors = np.array(frame.convert("RGBA")).reshape(-1, 4)[:, :3]
        colors = np.vstack([colors, np.reshape(frame.getpalette() or [], (-1, 3))])
        assert all(set(channel) <= LEVELS[count] for channel, count in zip(colors.T, bits, strict=True))


@pytest.mark.parametrize("bits", [(5, 6, 5), (3, 3, 2)])
@pytest.mark.parametrize(
    ("source", "keywords"),
    [
        ("photo", {"effort": "best", "colors": 12}),
        ("photo", {"lock": ["#123456"], "colors": 4, "format": "bmp"}),
        ("photo", {"palette": "gameboy"}),
        ("photo", {"palette": CATALOGUE[:300], "colors": 5}),
        ("indexed", {}),
        ("indexed", {"max_size": "1MB"}),
        ("gif", {}),
        ("chart", {"colors": 30}),
        ("chart", {"quality": 10, "colors": 8, "format": "webp"}),
        ("logo", {"bleed": True, "colors": 32}),
        ("sprite", {"lock": ["#12345600"]}),
        ("film", {"format": "gif"}),
        ("film", {"format": "png", "colors": 16}),
        ("film", {"format": "webp"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "-".join(value),
)
def test_every_entry_is_on_the_lattice(sources, source, keywords, bits):
    result = quantize.convert(sources[source], bits=bits, **keywords)
    assert result.kept is None
    assert_on_lattice(result.image, bits)


def test_a_shared_palette_and_a_nine_patch_are_on_the_lattice(command):
    photo("in/a.png", 1)
    framed = Image.new("RGB", (66, 50), "#123456")
    framed.paste(Image.open(photo("in/b.9.png", 2)), (1, 1))
    framed.save("in/b.9.png")
    assert command("convert", "in", "-o", "out", "--shared-palette", "-k", 8, "--bits", 565).status == 0
    for name in ("a.png", "b.9.png"):
        assert_on_lattice(Image.open(f"out/{name}"), (5, 6, 5))
    assert Image.open("out/b.9.png").convert("RGB").getpixel((0, 9)) == (16, 52, 82)


def test_pixel_art_is_rounded_without_a_dither():
    colors = np.array([(20, 20, 20), (130, 120, 90), (150, 150, 110), (240, 100, 200)], np.uint8)
    rounded = np.array([(36, 36, 0), (146, 109, 85), (146, 146, 85), (255, 109, 170)])
    indices = np.random.default_rng(0).integers(0, 4, (40, 40))
    assert np.array_equal(quantize.convert(colors[indices], bits=332).image.convert("RGB"), rounded[indices])


@pytest.mark.parametrize("color", [(255, 150, 190), (220, 30, 200)])
def test_a_small_badge_keeps_its_colour_on_a_fine_lattice(color):
    pixels = faults.levels(faults.accent(color))
    result = quantize.convert(pixels, colors=8, bits=565)
    badge = np.array(result.image.convert("RGB"))[faults.BADGE].mean(axis=(0, 1))
    assert np.abs(badge - color).max() < 40


def squared_error(pixels, colors):
    points, entries = (to_vectors(np.array(each, np.uint8), "oklab") for each in (pixels, colors))
    return np.square(points[:, None] - entries).sum(axis=2)


@pytest.mark.parametrize("size", [100, 4096])
def test_picking_beats_snapping(samples, size):
    ratios, catalogue = [], CATALOGUE[:size]
    for name in ("chelsea.png", "rocket.jpg", "coffee.png"):
        image = Image.open(samples / name).convert("RGB").resize((64, 48))
        free = quantize.convert(np.array(image), colors=12, dither="none").palette.colors
        snapped = [catalogue[index] for index in squared_error(free, catalogue).argmin(axis=1)]
        picked = quantize.convert(np.array(image), palette=catalogue, colors=12)
        assert list(picked.palette.colors) == [color for color in catalogue if color in picked.palette.colors]
        ratios.append(picked.wcss / quantize.convert(np.array(image), palette=snapped).wcss)
    assert max(ratios) <= 1
    assert np.mean(ratios) < 0.98


def test_the_picks_are_those_of_a_full_search(sources):
    pixels = np.array(Image.fromarray(sources["photo"]).convert("RGBA")).reshape(-1, 4)
    errors = squared_error(pixels, CATALOGUE[:20])
    least = min(errors[:, each].min(axis=1).sum() for each in combinations(range(20), 3))
    assert quantize.convert(sources["photo"], palette=CATALOGUE[:20], colors=3).wcss == pytest.approx(least)


def test_a_large_palette_is_a_catalogue_without_k(sources):
    colors = quantize.convert(sources["photo"], palette=CATALOGUE).palette.colors
    assert 100 < len(colors) <= 256
    assert set(colors) <= set(CATALOGUE)


def test_extraction_picks_what_convert_does(sources):
    keywords = {"palette": CATALOGUE[:500], "colors": 7}
    palette = quantize.extract_palette(sources["photo"], **keywords)
    result = quantize.convert(sources["photo"], dither="none", **keywords)
    shares = dict(zip(result.palette.colors, np.bincount(np.ravel(result.image)) / 48**2, strict=True))
    assert dict(zip(palette.colors, palette.shares, strict=True)) == pytest.approx(shares)


def test_the_command_shows_a_catalogues_names(command):
    Path("threads.gpl").write_bytes(THREADS.encode("utf-8-sig"))
    Image.fromarray(np.array([[(250, 250, 240)] * 3 + [(200, 9, 9)] * 2 + [(9, 9, 200)]], np.uint8)).save(
        "a.png"
    )
    picking = "palette", "a.png", "--palette", "threads.gpl", "-k", 3
    names = [color.get("name") for color in command(*picking, "--json").rows[0]["colors"]]
    assert names == ["Crème", '=Rouge, "vif"', None]
    assert command(*picking).lines[1].endswith("50.0%  3 px  Crème")
    assert command(*picking, "--format", "csv").lines[2].endswith(',"\'=Rouge, ""vif""",2')
    assert command(*picking, "-o", "threads.gpl", "--force").status == 1
    assert Path("threads.gpl").read_bytes() == THREADS.encode("utf-8-sig")


def test_names_in_another_encoding_are_refused_only_where_they_are_used(tmp_path, sources):
    (path := tmp_path / "threads.gpl").write_bytes(THREADS.encode("cp1252"))
    assert quantize.convert(sources["photo"], palette=path).palette.hex[3] == "#ffffff"
    quantize.write_palette(path, tmp_path / "threads.hex")
    with pytest.raises(quantize.ArgumentError, match=r"Cr.me.*as UTF-8"):
        quantize.extract_palette(sources["photo"], palette=path)
    with pytest.raises(quantize.ArgumentError, match=r"Cr.me.*as UTF-8"):
        quantize.write_palette(path, tmp_path / "threads.csv")


@pytest.mark.parametrize("suffix", ["gpl", "json", "ase", "aco"])
def test_names_survive_a_file(tmp_path, suffix):
    (tmp_path / "a.hex").write_text("#000 310 Noir\n#f00 ; Rouge\x1b[0m\n#00f\nffffff, Crème\n", "utf-8")
    quantize.write_palette(tmp_path / "a.hex", tmp_path / f"b.{suffix}")
    assert quantize.read_palette(tmp_path / f"b.{suffix}").names[1:] == ("Rouge [0m", "", "Crème")


@pytest.mark.parametrize("format", ["png", "gif", "bmp"])
@pytest.mark.parametrize(
    "keywords",
    [
        {"colors": 4},
        {"palette": "epaper7"},
        {"palette": "red,transparent,blue"},
        {"palette": "web-safe", "colors": 5},
    ],
    ids=str,
)
def test_a_locked_clear_entry_is_index_0(sources, format, keywords):
    result = quantize.convert(sources["sprite"], lock=["red", "#ff00ff00"], format=format, **keywords)
    assert result.palette[0] == (255, 0, 255, 0)
    assert result.image.getpalette()[:3] == [255, 0, 255]
    assert np.array_equal(np.array(result.image) == 0, sources["sprite"][..., 3] == 0)
    if "colors" not in keywords:
        given = [color for color in quantize.read_palette(keywords["palette"]).colors if color[3]]
        assert list(result.palette.colors[1:]) == given


@pytest.mark.parametrize("format", ["png", "gif"])
def test_an_opaque_film_plays_the_same_whatever_colour_its_clear_entry_has(sources, format):
    results = [quantize.convert(sources["film"], lock=[clear], format=format) for clear in ("#0000", "#f0f0")]
    plain, keyed = ([np.array(f.convert("RGBA")) for f in ImageSequence.Iterator(r.image)] for r in results)
    assert np.array_equal(plain, keyed)
    assert results[1].image.getpalette()[:3] == [255, 0, 255]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--bits 16", "--bits must be three digits"),
        ("--bits 905", "--bits must be three digits"),
        ("--palette bw --lock red", "--lock must be transparent or one of"),
        ("--palette grey256 --lock transparent", "no room for a clear entry"),
        ("--palette bw --shared-palette", "unless -k picks"),
        ("--lock #f000 --lock #0f00", "one colour"),
        ("--despeckle 4 --dither bayer", "give --despeckle or --dither, not both"),
        ("--despeckle 4 --lossy 9", "give --despeckle or --lossy, not both"),
    ],
)
def test_what_cannot_be_done_gets_one_line(command, arguments, message):
    run = command("convert", photo("a.png"), *arguments.split())
    assert (run.status, len(run.errors)) == (2, 1)
    assert message in run.errors[0]
