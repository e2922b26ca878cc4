"""`--in-place` gives up a measured amount of a picture's look, and nothing else."""

from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import faults
from awkward import encode
from faults import photo_crop
from folders import contents
from image_files import chunks_of, with_chunks
from quantize.metrics.scorer import Scorer
from read_back import frames_of, visible_rgba

RANDOM = np.random.default_rng(9)
Y, X = np.indices((256, 256))
CLASSES = np.kron(RANDOM.integers(0, 21, (16, 16)), np.ones((16, 16))).astype(np.uint8)
TABLE = RANDOM.integers(0, 256, (32, 3), np.uint8)
TABLE[0], TABLE[4] = (255, 0, 255), TABLE[3]


@pytest.fixture
def in_place(convert):
    """Returns a file's row and bytes after a run, and checks that a second run changes nothing."""

    def run(data, *options, name="a.png"):
        Path(name).write_bytes(data)
        (row,) = convert(name, "--in-place", "--json", *options).rows
        after = contents()
        if "--force" not in options:
            convert(name, "--in-place", *options)
            assert contents() == after
        return row, after[name]

    return run


@pytest.fixture(scope="module")
def cat(samples):
    return encode(photo_crop(samples, "chelsea.png"))


def opened(data):
    return Image.open(BytesIO(data))


def indexed(format="PNG", **options):
    image = Image.fromarray(CLASSES)
    image.putpalette(TABLE.tobytes())
    image.save(file := BytesIO(), format, compress_level=1, optimize=False, **options)
    return file.getvalue()


def wheel():
    hue, saturation = (np.arctan2(Y - 128, X - 128) / np.pi + 1) * 127.5, np.hypot(Y - 128, X - 128) * 2
    planes = Image.fromarray(faults.levels(np.dstack([hue, saturation, X * 0 + 255]))).split()
    alpha = faults.levels(128 + 127 * np.sin(X / 25) * np.cos(Y / 35))
    return np.dstack([Image.merge("HSV", planes).convert("RGB"), alpha])


@pytest.mark.parametrize(
    "values",
    [X // 32 + Y // 32 * 8, 500 + 6 * X + 5 * Y + RANDOM.integers(0, 4, X.shape)],
    ids=["labels", "depth"],
)
@pytest.mark.parametrize("options", [(), ("-k", 16), ("--quality", 50)])
def test_16_bit_grey_is_never_narrowed(in_place, values, options):
    data = encode(values.astype(np.uint16), compress_level=1)
    row, after = in_place(data, *options)
    assert (row["status"], after) == ("kept", data)
    assert "16-bit grey" in row["reason"]


def test_force_narrows_it_and_says_so(in_place):
    row, _ = in_place(encode((X * 200 + Y).astype(np.uint16), compress_level=0), "--force")
    assert (row["status"], row["notes"]) == ("written", ["16-bit grey was narrowed to 8 bits"])


@pytest.mark.parametrize("options", [{}, {"transparency": 255}])
@pytest.mark.parametrize("values", [(CLASSES > 10) * np.uint8(255), CLASSES], ids=["mask", "labels"])
def test_grey_shrinks_and_keeps_its_colour_type_and_values(in_place, values, options):
    row, after = in_place(encode(values, compress_level=1, **options))
    assert (row["status"], opened(after).mode) == ("written", "L")
    assert opened(after).info.get("transparency") == options.get("transparency")
    assert np.array_equal(opened(after), values)


@pytest.mark.parametrize(
    "data",
    [
        with_chunks(encode(CLASSES, compress_level=1), (b"gAMA", (100_000).to_bytes(4))),
        with_chunks(indexed(), (b"gAMA", (100_000).to_bytes(4))),
    ],
    ids=["linear grey", "linear table"],
)
def test_stored_values_that_a_new_file_would_change_keep_the_file(in_place, data):
    row, after = in_place(data)
    assert (row["status"], after) == ("kept", data)
    assert row["reason"].startswith("a new file would change its")


def test_grey_and_alpha_shrinks_and_stays_so(in_place):
    row, after = in_place(encode(values := np.dstack([CLASSES, CLASSES + 9]), compress_level=1))
    assert row["status"] == "written" and np.array_equal(opened(after), values)


def assert_as_stored(data, key):
    image = opened(data)
    assert np.array_equal(image, CLASSES)
    assert bytes(image.getpalette()[: TABLE.size]) == TABLE.tobytes()
    assert image.info.get("transparency") == key


@pytest.mark.parametrize("options", [(), ("-k", 21), ("--effort", "best"), ("--lossy", 60)])
def test_an_indexed_file_shrinks_and_keeps_its_table_and_indices(in_place, options):
    row, after = in_place(indexed(transparency=0), *options)
    assert (row["status"], len(opened(after).getpalette())) == ("written", TABLE.size)
    assert_as_stored(after, 0)


@pytest.mark.parametrize("output", ["b.png", "b.gif"])
@pytest.mark.parametrize(("format", "key"), [("PNG", 0), ("GIF", 0), ("PNG", None), ("BMP", None)])
def test_an_indexed_file_keeps_its_table_and_indices_in_another_file(convert, format, key, output):
    Path("a").write_bytes(indexed(format, **({} if key is None else {"transparency": key})))
    assert convert("a", "-o", output).status == 0
    assert_as_stored(Path(output).read_bytes(), key)


def test_force_drops_the_unused_entries(in_place):
    _, after = in_place(indexed(), "--force")
    assert len(opened(after).getpalette()) == 3 * 20
    assert np.array_equal(frames_of(after), frames_of(indexed()))


@pytest.mark.parametrize("chunk", [(b"tEXt", b"mxfile\0PAYLOAD"), (b"grAb", b"PAYLOAD!")])
def test_a_document_shrinks_and_keeps_its_payload(in_place, cat, chunk):
    row, after = in_place(with_chunks(cat, chunk))
    assert row["status"] == "written"
    assert chunk in chunks_of(after)
    assert b"PAYLOAD" not in in_place(with_chunks(cat, chunk), "--metadata", "none")[1]


def test_bytes_after_the_end_keep_the_file(in_place, cat):
    row, after = in_place(cat + b"PAYLOAD")
    assert (row["status"], after) == ("kept", cat + b"PAYLOAD")
    assert "7 bytes after the end" in row["reason"]
    assert in_place(cat + b"PAYLOAD", "--force")[0]["status"] == "written"


def test_metadata_none_strips_a_file_that_is_otherwise_kept(in_place):
    bare = encode(wheel()[..., 0] * np.uint16(250))
    row, after = in_place(with_chunks(bare, (b"tEXt", b"Comment\0secret")) + b"secret", "--metadata", "none")
    assert (row["status"], after) == ("written", bare)
    assert row["notes"][0].startswith("only its metadata was removed")


def test_a_picture_that_no_palette_does_justice_stays_exact(in_place):
    row, after = in_place(encode(wheel()))
    assert np.array_equal(frames_of(after), frames_of(encode(wheel())))
    assert "no palette reaches a score of 70" in row["notes"][0]
    assert "no palette reaches a score of 70" in in_place(after)[0]["reason"]
    assert opened(in_place(after, "--force")[1]).mode == "P"


def test_a_cross_fade_that_no_palette_does_justice_is_kept(in_place):
    ends = wheel()[::2, ::2, :3], faults.scene()[::2, ::2]
    first, *rest = (
        Image.fromarray(faults.levels(ends[0] * t + ends[1] * (1 - t))) for t in np.linspace(0, 1, 8)
    )
    first.save(file := BytesIO(), "PNG", save_all=True, append_images=rest, duration=100)
    assert "a score of 70" in in_place(file.getvalue())[0]["reason"]


def test_under_the_floor_less_loss_is_tried(in_place, cat):
    scorer = Scorer(frames_of(cat))
    assert scorer.score(frames_of(in_place(cat, "--lossy", 90, "--force")[1])) < 70
    row, after = in_place(cat, "--lossy", 90)
    assert (row["status"], scorer.score(frames_of(after)) >= 70) == ("written", True)


def test_a_score_that_was_asked_for_is_the_floor(in_place, cat):
    assert 50 <= in_place(cat, "--quality", 50)[0]["ssimulacra2"] < 60


@pytest.mark.parametrize(
    ("options", "is_noted"),
    [((), True), (("--effort", "fast"), True), (("-k", 64), False), (("--lossy", 50), False)],
)
def test_elsewhere_a_poor_result_says_so_unless_it_was_asked_for(convert, options, is_noted):
    Path("a.png").write_bytes(encode(wheel(), compress_level=1))
    (row,) = convert("a.png", "--json", *options).rows
    assert Scorer([visible_rgba(wheel())]).score(frames_of(Path(row["output"]).read_bytes())) < 70
    assert ("the loss shows" in str(row.get("notes"))) == is_noted


def test_a_good_result_has_no_note(convert, samples):
    assert [row.get("notes") for row in convert(samples, "-n", "--json").rows] == [None] * 6


def test_lossy_webp_and_hdr_are_kept(in_place, samples, cat):
    lossy = encode(photo_crop(samples), "WEBP", quality=100, lossless=False)
    assert "lossy already" in in_place(lossy, name="a.webp")[0]["reason"]
    assert "HDR" in in_place(with_chunks(cat, (b"cICP", bytes([9, 16, 0, 1]))))[0]["reason"]
