"""Given, shared and locked palettes, through `quantize convert` and a second PNG decoder."""

from pathlib import Path

import numpy as np
import png
import pytest
from PIL import Image, ImageSequence

from folders import photo
from icc import to_linear
from quantize import read_palette, write_palette

INKS = "#ffffff,#ff00ff,#102030,#7a6a50,#000000,#00ffff,#c08040"  # in no order, and two are of no use
DITHERS = ["auto", "floyd-steinberg", "atkinson", "bayer", "blue-noise"]


@pytest.fixture
def convert(command):
    """Converts pixels or a file, and returns the output's table as RGBA and its indices."""

    def convert(source, *options):
        if isinstance(source, np.ndarray):
            Image.fromarray(source.astype(np.uint8)).save("in.png")
            source = "in.png"
        run = command("convert", source, "-o", "out.png", "--force", *options)
        assert (run.status, run.errors) == (0, [])
        return indexed("out.png")

    return convert


def indexed(path):
    _, _, rows, info = png.Reader(bytes=Path(path).read_bytes()).read()
    return np.array([(*color, 255)[:4] for color in info["palette"]]), np.array([list(row) for row in rows])


def linear(levels):
    return to_linear(np.asarray(levels) / 255)


@pytest.mark.parametrize("format", ["json", "hex", "gpl", "ase", "aco", "act", "pal", "png"])
def test_the_table_is_the_file_in_order_with_unused_entries(convert, format):
    write_palette(INKS, f"inks.{format}")
    table, indices = convert(photo("a.png"), "--palette", f"inks.{format}", "--dither", "none")
    assert np.array_equal(table, read_palette(INKS).array) and not np.isin(indices, [1, 5]).any()


@pytest.mark.parametrize("spec", [INKS, "red", "bw", "grey4", "grey256", "web-safe", "gameboy", "epaper7"])
def test_the_table_is_the_list_or_name(convert, spec):
    assert np.array_equal(convert(photo("a.png"), "--palette", spec)[0], read_palette(spec).array)


@pytest.mark.parametrize(
    "options", [("--effort", "best"), ("--effort", "fast"), ("--lossy", 80), ("--plain",)]
)
def test_no_option_reorders_the_table(convert, options):
    assert np.array_equal(convert(photo("a.png"), "--palette", INKS, *options)[0], read_palette(INKS).array)


def test_a_gif_has_the_table_too(command):
    assert command("convert", photo("a.png"), "-o", "a.gif", "--palette", INKS).status == 0
    assert read_palette("a.gif").colors[:7] == read_palette(INKS).colors


def test_an_output_that_is_larger_than_its_input_is_still_mapped(convert):
    table, indices = convert(np.full((2, 2, 3), 255), "--palette", "web-safe")
    assert len(table) == 216 and (indices == 215).all()


@pytest.mark.parametrize(
    "options", [*(("--dither", name) for name in [*DITHERS, "none"]), ("--lossy", 80), ("--space", "rgb")]
)
def test_the_place_holder_of_six_ink_paper_is_never_used(convert, samples, options):
    source = np.array(Image.open(samples / "astronaut.png").convert("RGB").reduce(4))
    used = set(np.unique(convert(source, "--palette", "epaper6", *options)[1]))
    assert 0 in used and 4 not in used


@pytest.mark.parametrize("dither", [*DITHERS, "none"])
@pytest.mark.parametrize("spread", [6, 256])
def test_an_image_mapped_to_its_own_colours_is_unchanged(convert, dither, spread):
    random = np.random.default_rng(0)
    colors = random.integers(0, spread, (200, 4))
    colors[:, 3] = random.choice([255, 255, 254, 128, 1], 200)
    pixels = colors[random.integers(0, 200, (40, 40))]
    table, indices = convert(pixels, "--palette", "in.png", "--dither", dither)
    assert np.array_equal(table[indices], pixels)


@pytest.mark.parametrize("dither", DITHERS)
def test_areas_in_a_palette_colour_stay_clean_beside_dithered_ones(convert, dither):
    pixels = np.full((48, 96, 3), 255)
    pixels[8:40, 8:40] = (120, 90, 200)
    pixels[8:40, 56:88] = (255, 0, 0)
    indices = convert(pixels, "--palette", "epaper7", "--dither", dither)[1]
    assert (indices[(pixels == 255).all(axis=2)] == 1).all() and (indices[8:40, 56:88] == 4).all()


def test_transparency_adds_one_clear_entry_at_the_end(convert, samples):
    alpha = np.array(Image.open(samples / "logo.png"))[..., 3]
    table, indices = convert(samples / "logo.png", "--palette", INKS)
    assert np.array_equal(table[:7], read_palette(INKS).array) and table[7:, 3].tolist() == [0]
    assert (indices[alpha == 0] == 7).all() and (indices[alpha == 255] < 7).all()


def test_a_palettes_own_clear_entry_is_used_and_only_for_clear_pixels(convert):
    pixels = np.array([[(9, 9, 9, 0), (255, 0, 255, 255), (0, 0, 0, 255)]])
    table, indices = convert(pixels, "--palette", "#000,#ff00ff00,#fff", "--dither", "none")
    assert table.tolist() == [[0, 0, 0, 255], [255, 0, 255, 0], [255] * 4] and indices.tolist() == [[1, 2, 0]]


def test_a_full_palette_and_transparency_need_a_background(command, convert, samples):
    run = command("convert", samples / "logo.png", "-o", "a.png", "--palette", "grey256")
    assert run.status == 1 and "--background" in run.errors[0]
    assert len(convert(samples / "logo.png", "--palette", "grey256", "--background", "white")[0]) == 256


def test_a_broken_palette_stops_the_run_with_its_line(command):
    Path("inks.gpl").write_text("GIMP Palette\n0 0 0\n0 0\n")
    run = command("convert", photo("a.png"), "--palette", "inks.gpl")
    (line,) = run.errors
    assert run.status == 2 and "inks.gpl" in line and "line 3" in line


@pytest.mark.parametrize("k", [16, 256])
def test_a_shared_palette_is_the_same_table_in_every_output(command, samples, k):
    photo("in/a.png"), photo("in/b.jpg", 1)
    Image.open(samples / "logo.png").reduce(4).save("in/c.png")
    Image.new("P", (4, 4)).save("in/tiny.png")  # cannot get smaller, but must not be kept as it is
    assert command("convert", "in", "-o", "out", "--shared-palette", "-k", k).status == 0
    first, *others = (indexed(path)[0] for path in Path("out").iterdir())
    assert len(first) == k and len(others) == 3 and all(np.array_equal(first, table) for table in others)


def test_sprites_with_few_colours_between_them_are_unchanged(command):
    random = np.random.default_rng(1)
    colors = np.vstack([[0, 0, 0, 0], np.column_stack([random.integers(0, 256, (15, 3)), [255] * 15])])
    sprites = [colors[random.integers(first, first + 6, (16, 16))] for first in (0, 5, 10)]
    for number, sprite in enumerate(sprites):
        Image.fromarray(sprite.astype(np.uint8)).save(f"{number}.png")
    assert command("convert", ".", "-o", "out", "--shared-palette", "-k", 16).status == 0
    for number, sprite in enumerate(sprites):
        table, indices = indexed(f"out/{number}.png")
        assert len(table) == 16 and np.array_equal(table[indices], sprite)


def test_an_animation_stays_one_and_on_the_palette(command):
    first, second = (Image.open(photo(f"{seed}.png", seed)) for seed in (0, 1))
    first.save("a.gif", append_images=[second], duration=100)
    assert command("convert", "a.gif", "-o", "b.gif", "--palette", "gameboy").status == 0
    frames = [np.array(frame.convert("RGBA")) for frame in ImageSequence.Iterator(Image.open("b.gif"))]
    assert len(frames) == 2
    assert set(map(tuple, np.reshape(frames, (-1, 4)).tolist())) <= set(read_palette("gameboy").colors)


@pytest.mark.parametrize("options", [(), ("--plain",), ("--effort", "best"), ("--shared-palette",)])
def test_locked_colours_are_in_the_table_even_if_unused(convert, options):
    table, _ = convert(photo("a.png"), "-k", 8, "--lock", "#ff00ff", "--lock", "#606060", *options)
    assert len(np.unique(table, axis=0)) == 8 and table[:2, :3].tolist() == [[255, 0, 255], [96, 96, 96]]


def test_the_other_colours_are_placed_around_a_locked_one(convert):
    ramp = np.tile(np.arange(241)[:, None], (8, 1, 3))
    table, _ = convert(ramp, "-k", 2, "--plain", "--lock", "black")
    assert table[:, 0] == pytest.approx([0, 160], abs=2)  # unlocked, they would be 60 and 180


@pytest.mark.parametrize("dither", DITHERS)
@pytest.mark.parametrize("space", ["oklab", "rgb"])
@pytest.mark.parametrize("spec", ["bw", "epaper7"])
def test_a_sparse_palette_keeps_the_tone(convert, dither, space, spec):
    colors = [(level,) * 3 for level in (64, 128, 192)] + [(200, 150, 120), (90, 130, 170)] * (spec != "bw")
    light = linear if space == "oklab" else lambda levels: np.divide(levels, 255)
    for color in colors:
        table, indices = convert(
            np.full((64, 64, 3), color), "--palette", spec, "--dither", dither, "--space", space
        )
        assert light(table[indices, :3]).mean(axis=(0, 1)) == pytest.approx(light(color), abs=0.02)


@pytest.mark.parametrize("dither", DITHERS)
@pytest.mark.parametrize(
    ("spec", "field", "patch"),
    [
        ("#000,#fff,#f00", (150, 150, 150), (0, 255, 255)),
        ("#404040,#c0c0c0", (128, 128, 128), (255, 255, 255)),
        ("#404040,#c0c0c0", (150, 150, 150), (0, 0, 0)),
        ("gameboy", (90, 130, 40), (255, 0, 255)),
    ],
)
def test_a_colour_out_of_reach_does_not_smear(convert, dither, spec, field, patch):
    pixels = np.full((128, 128, 3), field)
    alone = convert(pixels, "--palette", spec, "--dither", dither)[1]
    pixels[16:80, 32:96] = patch
    table, beside = convert(pixels, "--palette", spec, "--dither", dither)
    for strip in (np.s_[82:90, 32:96], np.s_[16:80, 98:106], np.s_[16:80, 22:30]):
        tones = [linear(table[indices[strip], :3]).mean(axis=(0, 1)) for indices in (alone, beside)]
        assert tones[1] == pytest.approx(tones[0], abs=0.03)


def test_bayer_repeats_and_blue_noise_has_no_clumps_or_pattern(convert):
    grey = np.full((128, 128, 3), 150)
    bayer, blue = (convert(grey, "--palette", "bw", "--dither", name)[1] for name in ("bayer", "blue-noise"))
    assert np.array_equal(bayer, np.roll(bayer, (16, 16), (0, 1))) and len(np.unique(bayer)) == 2
    power = np.abs(np.fft.fft2(blue - blue.mean())) ** 2
    low = np.hypot(*np.meshgrid(*[np.fft.fftfreq(128)] * 2)) < 0.15
    assert power[low].mean() < 0.1 * power.mean() and power.max() < 0.02 * power.sum()


@pytest.mark.parametrize("dither", DITHERS)
def test_greys_take_no_coloured_ink(convert, dither):
    ramp = np.tile(np.arange(256)[:, None], (32, 1, 3))
    assert np.unique(convert(ramp, "--palette", "epaper7", "--dither", dither)[1]).tolist() == [0, 1]
