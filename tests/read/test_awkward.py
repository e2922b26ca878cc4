"""The awkward files and PngSuite, as decoded and as converted."""

import io

import numpy as np
import png
import pytest
from PIL import Image

import quantize
from awkward import CASES, DURATIONS, visible_error
from icc import to_srgb8
from image_files import chunks_of, from_chunks, largest_error, read, still
from quantize.read.decode import probe
from read_back import frames_and_durations, frames_of, without_hidden

GOOD = [pytest.param(case, id=case.name) for case in CASES if case.frames is not None]
ANIMATED = [param for param in GOOD if len(param.values[0].frames) > 1]
CAUSES = {
    "empty.png": "empty",
    "truncated_png.png": "truncated",
    "truncated_jpeg.jpg": "truncated",
    "text.png": "not an image",
    "huge_header.png": "60000x60000.*250,000,000",
}


def saved(case, folder):
    (folder / case.name).write_bytes(case.data)
    return folder / case.name


@pytest.mark.parametrize("case", GOOD)
def test_decodes_as_a_viewer_shows(case, tmp_path):
    picture = read(saved(case, tmp_path))
    tolerance = 0 if case.tolerance < 1 else case.tolerance
    assert visible_error(picture.pixels, case.frames) <= tolerance, case.why
    assert picture.pixels.flags.c_contiguous
    assert not picture.pixels[picture.pixels[..., 3] == 0].any()
    assert picture.durations == (tuple(DURATIONS) if picture.frames > 1 else ())
    assert (picture.plays, picture.source_bytes) == (case.plays, len(case.data))
    header = probe(case.data)
    assert (header.format, header.frames) == (picture.source_format, picture.frames)
    assert {header.width, header.height} == {picture.width, picture.height}


@pytest.mark.parametrize("case", GOOD)
def test_a_pil_image_gives_what_its_file_gives(case):
    from_file, from_image = read(case.data), read(Image.open(io.BytesIO(case.data)))
    assert np.array_equal(from_image.pixels, from_file.pixels), case.why
    assert (from_image.durations, from_image.plays) == (from_file.durations, from_file.plays)
    assert from_image.source_format is None


# Once it has loaded these two, Pillow no longer knows the depth that their keys are in.
@pytest.mark.parametrize("case", [p for p in GOOD if p.id not in ("rgb16_key.png", "grey4_key.png")])
def test_a_loaded_pil_image_gives_the_same(case):
    image = Image.open(io.BytesIO(case.data))
    image.load()
    assert largest_error(read(image).pixels, read(case.data).pixels) <= ("16" in case.name), case.why


@pytest.mark.parametrize("case", GOOD)
def test_converts_as_a_viewer_shows(case, tmp_path):
    result = quantize.convert(saved(case, tmp_path))
    shown = read(result.data).pixels if result.kept else frames_of(result.data)
    assert visible_error(shown, case.frames) <= case.tolerance, case.why


@pytest.mark.parametrize("format", ["png", "gif", "webp"])
@pytest.mark.parametrize("case", ANIMATED)
def test_animations_survive_a_change_of_format(case, format):
    result = quantize.convert(case.data, format=format)
    frames, durations = frames_and_durations(result.data)
    assert visible_error(frames, case.frames) == 0, case.why
    assert durations == DURATIONS
    assert read(result.data).plays == case.plays


@pytest.mark.parametrize("case", [case for case in CASES if case.frames is None], ids=lambda case: case.name)
def test_broken_files_are_refused_with_the_cause(case, tmp_path):
    with pytest.raises(quantize.InputError, match=CAUSES[case.name]):
        quantize.convert(saved(case, tmp_path))
        pytest.fail(f"not refused: {case.why}")


def by_pypng(data):
    """Return RGBA from 0 to 1. Without sBIT, which pypng would apply and viewers do not."""
    plain = from_chunks([chunk for chunk in chunks_of(data) if chunk[0] != b"sBIT"])
    width, height, rows, info = png.Reader(bytes=plain).asRGBA()
    return np.array([list(row) for row in rows]).reshape(height, width, 4) / (2 ** info["bitdepth"] - 1), info


def test_pngsuite_agrees_with_pypng(corpus):
    paths = sorted((corpus / "pngsuite").glob("*.png"))
    assert len(paths) > 150
    for path in paths:
        data = path.read_bytes()
        light, info = by_pypng(data)
        expected = without_hidden(np.rint(light * 255).astype(np.uint8))
        untagged = from_chunks([chunk for chunk in chunks_of(data) if chunk[0] not in (b"gAMA", b"cHRM")])
        assert np.array_equal(still(untagged), expected), path.name
        if not 0.44 < info.get("gamma", 0.45) < 0.47:
            expected[..., :3] = to_srgb8(light[..., :3] ** (1 / info["gamma"]))
        assert largest_error(still(path), without_hidden(expected)) <= 1, path.name
