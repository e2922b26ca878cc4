from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import quantize
from awkward import encode
from films import crop, played, video, with_matrix
from image_files import exif_of
from quantize import ArgumentError, InputError
from read_back import frames_of, shown

NUMBERED = np.arange(12 * 20, dtype=np.uint8).reshape(12, 20)


@pytest.mark.parametrize("box", ["5x4+3+2", (3, 2, 8, 6)])
@pytest.mark.parametrize("orientation", [1, 6])
def test_the_box_is_of_the_upright_picture(box, orientation):
    source = encode(NUMBERED, exif=exif_of({0x0112: orientation}))
    upright = np.array(ImageOps.exif_transpose(Image.open(BytesIO(source))))
    assert (shown(quantize.convert(source, crop=box))[..., 0] == upright[2:6, 3:8]).all()


@pytest.mark.parametrize(
    "keywords",
    [
        *({"crop": box} for box in ("5x4", "0x4+0+0", "5x4-1+0", (3, 2, 3, 6), (0, 0, 1.5, 2), 5)),
        *({"resize": scale} for scale in ("0%", "101%", "%")),
        {"resize": "50%", "fit": "cover"},
    ],
    ids=str,
)
def test_wrong_values(keywords):
    with pytest.raises(ArgumentError, match=next(iter(keywords))):
        quantize.convert(NUMBERED, **keywords)


def test_a_box_that_overhangs_is_cut_off_and_one_outside_fails():
    result = quantize.convert(NUMBERED, crop="50x4+15+2")
    assert (result.image.size, "only 5x4" in result.notes[0]) == ((5, 4), True)
    with pytest.raises(InputError, match=r"20x12.*outside"):
        quantize.convert(NUMBERED, crop="5x4+20+2")


def test_every_entry_point_crops_before_it_resizes():
    pixels = np.zeros((1600, 2600, 3), np.uint8)  # a JPEG that would otherwise be read at half its size
    pixels[:, 2000:] = 200
    source, box = encode(pixels, "JPEG"), {"crop": "40x20+2100+0", "resize": "50%"}
    result = quantize.convert(source, **box)
    assert (result.image.size, result.palette.hex) == ((20, 10), ["#c8c8c8"])
    assert quantize.extract_palette(source, crop=box["crop"]).hex == ["#c8c8c8"]
    assert next(iter(quantize.sweep(source, [1], **box))).wcss == 0


def test_an_indexed_file_keeps_its_table_indices_and_resolution():
    image = Image.fromarray(NUMBERED)
    image.putpalette(table := [7 * n % 256 for n in range(3 * 240)])
    image.save(file := BytesIO(), "png", dpi=(144, 144))
    part = quantize.convert(file, crop="5x4+3+2").image
    assert (part.getpalette(), np.array(part).tolist()) == (table, NUMBERED[2:6, 3:8].tolist())
    assert part.info["dpi"] == pytest.approx((144, 144), abs=0.1)


def test_a_nine_patch_keeps_a_border(tmp_path):
    pixels = np.zeros((14, 22, 4), np.uint8)
    pixels[1:-1, 1:-1] = np.dstack([NUMBERED] * 3 + [np.full_like(NUMBERED, 255)])
    pixels[0, 8:10, 3] = pixels[6, 0, 3] = pixels[-1, 5:20, 3] = 255
    (path := tmp_path / "button.9.png").write_bytes(encode(pixels))
    part = shown(quantize.convert(path, crop="10x8+4+2"))
    assert (part[1:-1, 1:-1] == pixels[3:9, 5:13]).all()
    edges = part[0], part[:, 0], part[-1], part[:, -1]
    assert [np.flatnonzero(edge[:, 3]).tolist() for edge in edges] == [[4, 5], [4], [*range(1, 9)], []]
    with pytest.raises(InputError, match="stretches"):
        quantize.convert(path, crop="6x8+0+2")


@pytest.mark.parametrize("matrix", [(1, 0, 0, 1), (0, 1, -1, 0), (0, -1, 1, 0), (-1, 0, 0, 1)], ids=str)
def test_a_video_is_cropped_as_it_is_shown(matrix):
    source = with_matrix(video([np.dstack([NUMBERED] * 3)]), *matrix)
    whole, part = (shown(quantize.convert(source, crop=box)) for box in (None, "5x4+3+1"))
    assert (part == whole[1:5, 3:8]).all()


@pytest.mark.parametrize(
    ("keywords", "size"),
    [
        ({"crop": "600x16+1001+0"}, (600, 16)),
        ({"crop": "1600x16+0+0"}, (800, 8)),
        ({"resize": "50%"}, (1000, 16)),
        ({"crop": "600x16+0+0", "resize": "8x8", "fit": "cover"}, (8, 8)),
    ],
    ids=str,
)
def test_a_videos_usual_box_applies_to_what_is_left(keywords, size):
    assert quantize.convert(video([np.zeros((32, 2000, 3), np.uint8)]), **keywords).image.size == size


def test_animations_and_joined_frames_are_cropped(samples):
    frames = [crop(samples, "coffee.png", 24, 16, left) // 64 * 64 for left in (0, 50)]
    for source in (frames, quantize.convert(frames).data):
        part = played(quantize.convert(source, crop="9x7+3+2").data)[0]
        assert (part == np.array(frames)[:, 2:9, 3:12]).all()


def test_a_mirror_publishes_nothing_uncropped(command):
    Path("in").mkdir()
    Path("in/a.png").write_bytes(encode(NUMBERED))
    Path("in/b.jpg").write_bytes(encode(NUMBERED, "JPEG"))
    Path("in/c.mp4").write_bytes(video([np.dstack([NUMBERED] * 3)]))
    Path("in/d.txt").write_text("text")
    done = command("convert", "in", "-o", "out", "--keep-format", "--crop", "5x4+3+2", "--json")
    assert list(done.statuses.values()) == ["written", "failed", "failed", "copied"]
    assert frames_of(Path("out/a.png").read_bytes()).shape == (1, 4, 5, 4)
