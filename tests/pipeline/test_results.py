import gc

import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage.color import rgb2lab

import faults
import quantize
from awkward import encode
from faults import photo_crop
from quantize.color.spaces import to_vectors
from quantize.model import Histogram
from read_back import distinct, score, shown, visible_rgba


@pytest.mark.parametrize("space", ["rgb", "lab", "oklab"])
@pytest.mark.parametrize("keywords", [{}, {"sample": 300}, {"plain": True}, {"effort": "best"}], ids=str)
def test_figures_equal_a_recomputation_from_the_files(samples, space, keywords):
    pixels = photo_crop(samples, side=128)
    source = encode(pixels)
    result = quantize.convert(source, colors=24, space=space, **keywords)
    table = np.array(result.image.getpalette(), np.uint8).reshape(1, -1, 3)
    convert = {
        "rgb": np.float64,
        "lab": rgb2lab,
        "oklab": lambda c: to_vectors(visible_rgba(c).reshape(-1, 4), "oklab"),
    }
    vectors, centres = (convert[space](colors).reshape(-1, 3) for colors in (pixels, table))
    assert result.wcss == pytest.approx(((vectors[:, None] - centres) ** 2).sum(axis=2).min(axis=1).sum())
    assert result.ratio == len(source) / len(result.data)
    assert result.raw_ratio == pixels.size / len(result.data)
    assert result.psnr == pytest.approx(
        10 * np.log10(255**2 / np.mean((shown(result)[..., :3] - 1.0 * pixels) ** 2))
    )


def test_plain_gives_each_pixel_its_nearest_colour_in_rgb(samples):
    pixels = photo_crop(samples, side=96)
    result = quantize.convert(pixels, colors=12, plain=True)
    assert ((shown(result)[..., :3] - 1.0 * pixels) ** 2).sum() == result.wcss


@pytest.mark.parametrize(
    ("format", "colors"), [("png", 256), ("png", 16), ("png", 4), ("gif", 256), ("webp", 256)]
)
def test_more_loss_gives_fewer_bytes_and_a_lower_score(samples, format, colors):
    pixels = photo_crop(samples)
    results = [quantize.convert(pixels, format=format, colors=colors, lossy=lossy) for lossy in (0, 40, 80)]
    assert len(results[0].data) > len(results[1].data) > len(results[2].data)
    assert score(pixels, results[2]) < score(pixels, results[0])


def test_the_lossy_step_beats_using_fewer_colours(samples):
    pixels = np.array(Image.open(samples / "chelsea.png"))
    lossy, fewer = quantize.convert(pixels), quantize.convert(pixels, colors=48, lossy=0)
    assert len(lossy.data) < len(fewer.data)
    assert score(pixels, lossy) > score(pixels, fewer) + 3


def test_dither_none_turns_the_lossy_step_off(samples):
    pixels = photo_crop(samples, side=64)
    assert (
        quantize.convert(pixels, dither="none").data == quantize.convert(pixels, dither="none", lossy=0).data
    )
    assert (
        quantize.convert(pixels, dither="none").data != quantize.convert(pixels, dither="none", lossy=60).data
    )


def test_a_grey_photo_is_exact_and_filtered(samples):
    grey = np.array(Image.open(samples / "chelsea.png").convert("L"))
    result = quantize.convert(grey)
    assert np.array_equal(shown(result), visible_rgba(grey))
    assert len(result.data) < 1.05 * len(encode(grey, optimize=True))


def smooth_gradient():
    y, x = np.indices((256, 256), np.uint8)
    return encode(np.dstack([x, y, x // 2 + y // 2]), optimize=True)


def test_a_file_does_not_grow_unasked():
    result = quantize.convert(smooth_gradient())
    assert result.kept
    assert (result.data, result.ratio, result.wcss, result.psnr) == (smooth_gradient(), 1, 0, None)


@pytest.mark.parametrize(
    "keywords", [{"colors": 64}, {"palette": "web-safe"}, {"lock": ["red"]}, {"format": "gif"}]
)
def test_asking_for_colours_or_a_format_is_honoured_even_if_the_file_grows(keywords):
    result = quantize.convert(smooth_gradient(), **keywords)
    assert result.kept is None
    assert distinct(shown(result)) <= keywords.get("colors", 256)


def test_background_flattens_and_gif_thresholds_alpha():
    pixels = np.array([[[200, 0, 0, 0], [200, 0, 0, 127], [200, 0, 0, 128], [200, 0, 0, 255]]], np.uint8)
    flat = shown(quantize.convert(pixels, background="#0000ff"))
    assert flat.tolist() == [[[0, 0, 255, 255], [100, 0, 128, 255], [100, 0, 127, 255], [200, 0, 0, 255]]]
    assert shown(quantize.convert(pixels, format="gif"))[0, :, 3].tolist() == [0, 0, 255, 255]


def test_the_callers_array_is_untouched():
    pixels = faults.opaque_core()
    quantize.convert(pixels, format="gif")
    assert np.array_equal(pixels, faults.opaque_core())


def test_save_writes_the_data_and_refuses_a_suffix_that_lies(tmp_path):
    result = quantize.convert(faults.scene(), colors=4)
    result.save(tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes() == result.data
    with pytest.raises(quantize.ArgumentError, match="format="):
        result.save(tmp_path / "a.gif")


@pytest.mark.parametrize(
    "keywords",
    [
        {"colors": 0},
        {"colors": 257},
        {"colors": 2.5},
        {"colors": True},
        {"colours": 4},
        {"lossy": float("nan")},
        {"space": "hsv"},
        {"max_size": "big"},
        {"quality": 80, "max_size": 100},
        {"palette": "bw", "lock": ["red"]},
        {"lock": ["red", "blue"], "colors": 1},
        {"lock": 5},
        {"background": "#ff000080"},
    ],
    ids=str,
)
def test_a_bad_keyword_is_our_error_and_a_value_error(keywords):
    with pytest.raises(quantize.QuantizeError) as caught:
        quantize.convert(faults.scene(), **keywords)
    assert isinstance(caught.value, ValueError)


@pytest.mark.parametrize("select", ["elbow", "silhouette", "gap", "calinski-harabasz"])
def test_auto_counts_a_flat_logos_colours_and_not_its_smoothed_edges(select):
    logo = Image.new("RGB", (1200, 800), "white")
    for number, color in enumerate(["#d62828", "#003049", "#fcbf49"]):
        ImageDraw.Draw(logo).ellipse([60 + 370 * number, 220, 400 + 370 * number, 560], color)
    palette = quantize.convert(logo.reduce(4), colors="auto", select=select).palette
    assert len(palette) == 4


def test_numpy_scalars_mean_what_python_numbers_do():
    plain = {"lossy": 10, "colors": 255, "jobs": 2, "seed": 3}
    small = {name: np.uint8(value) for name, value in plain.items()}
    assert (
        quantize.convert(faults.flat_areas(), **small).data
        == quantize.convert(faults.flat_areas(), **plain).data
    )


def test_gif_refuses_a_translucent_entry():
    with pytest.raises(quantize.OutputError, match="partly transparent"):
        quantize.convert(faults.scene(), format="gif", lock=["#ff000080"])


def test_psnr_with_alpha_is_of_what_shows_on_black_and_on_white():
    pixels = faults.opaque_core()
    result = quantize.convert(pixels, colors=32)
    laid = [
        [p[..., :3] * (p[..., 3:] / 255) + page * (1 - p[..., 3:] / 255) for p in (pixels, shown(result))]
        for page in (0, 255)
    ]
    assert result.psnr == pytest.approx(10 * np.log10(255**2 / np.mean([(a - b) ** 2 for a, b in laid])))


def test_an_unreadable_file_is_named(tmp_path):
    with pytest.raises(quantize.InputError, match=r"absent\.png: no such file"):
        quantize.convert(tmp_path / "absent.png")


@pytest.mark.parametrize(
    "keywords", [{}, {"quality": 80}, {"format": "gif"}, {"format": "webp", "colors": 8}]
)
@pytest.mark.parametrize("name", ["chart.png", "chelsea.png"])
def test_an_image_is_freed_without_the_collector(samples, name, keywords):
    """The command collects seldom, so a cycle would hold many images of a batch at once."""
    gc.collect()
    gc.freeze()  # hides what other tests have left
    gc.disable()
    try:
        quantize.convert(samples / name, **keywords)
        assert not [each for each in gc.get_objects() if isinstance(each, Histogram)]
    finally:
        gc.enable()
        gc.unfreeze()


def test_a_poor_part_gets_its_note_though_it_is_off_centre():
    random = np.random.default_rng(0)
    blobs = Image.fromarray(random.integers(0, 256, (12, 36, 3), np.uint8))
    pixels = random.integers(126, 130, (512, 768, 1), np.uint8).repeat(3, axis=2)
    pixels[256:] = blobs.resize((768, 256), Image.Resampling.BICUBIC)
    assert any("the loss shows" in note for note in quantize.convert(pixels).notes)


def test_a_size_that_spoils_the_picture_says_so_and_what_would_help(samples):
    tight, roomy = (quantize.convert(samples / "chelsea.png", max_size=size) for size in ("8kB", "60kB"))
    (note,) = tight.notes
    assert "the loss shows" in note and "--resize" in note
    assert not roomy.notes


@pytest.mark.parametrize("band", range(4))
def test_a_poor_band_gets_its_note_wherever_it_lies(band):
    random = np.random.default_rng(0)
    blobs = Image.fromarray(random.integers(0, 256, (4, 36, 3), np.uint8))
    pixels = random.integers(126, 130, (16, 1536, 1), np.uint8).repeat(3, axis=2)
    pixels = np.tile(pixels, (128, 1, 1))
    pixels[128 * (4 + band) :][:128] = blobs.resize((1536, 128), Image.Resampling.BICUBIC)
    assert any("the loss shows" in note for note in quantize.convert(pixels, effort="fast").notes)


def test_a_very_large_picture_is_estimated_even_at_a_low_score(samples):
    pixels = np.array(Image.open(samples / "coffee.png").convert("RGB").resize((3600, 2400)))
    result = quantize.convert(pixels, colors=32, effort="fast")
    assert result.is_estimate and result.ssimulacra2 < 70
    assert result.ssimulacra2 == pytest.approx(score(pixels, result), abs=3)
