import os
import signal
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

from command_line import finish, start
from films import clock, clock_readings, played, video
from folders import contents, photo
from image_files import with_chunks
from quantize.cli.main import run
from systems import open_terminal


@pytest.fixture
def frames(convert):
    Path("frames").mkdir()
    for n, frame in enumerate(clock(12)):
        Image.fromarray(frame).save(f"frames/shot{n}.png")


def readings(path):
    return clock_readings(played(Path(path).read_bytes())[0])


def test_a_folder_is_joined_in_natural_order_and_files_as_given(convert, frames):
    assert convert("frames/", "--animate", "--json").outputs == {"frames": "frames-quantized.gif"}
    assert readings("frames-quantized.gif") == list(range(12))
    convert(*(f"frames/shot{n}.png" for n in (3, 1, 3)), "--animate", "--fps", 4, "-o", "out.webp")
    assert readings("out.webp") == [3, 1, 3]
    assert played(Path("out.webp").read_bytes())[1] == [250] * 3


def test_no_frame_is_ever_replaced(convert, frames):
    before = contents()
    assert convert("frames", "--animate", "-o", "frames/shot5.png", "--force").status == 1
    assert convert("frames", "--animate", "--in-place").status == 2
    assert contents() == before


@pytest.mark.parametrize("output", ["frames/out.gif", "frames/out.png", "frames/out.webp", "frames"])
def test_the_output_is_no_frame_of_the_next_run(convert, frames, output):
    runs = [convert("frames", "--animate", "-o", output, "--json").rows[0] for _ in range(2)]
    assert [(row["status"], row.get("frames")) for row in runs] == [("written", 12), ("skipped", 12)]


def test_the_output_is_no_frame_for_a_wildcard_or_as_a_still(convert, frames):
    for _ in range(2):
        assert convert(*sorted(Path("frames").iterdir()), "--animate", "-o", "frames/out.gif").status == 0
        photo("same/1.png", size=(8, 8))
        assert convert("same", "--animate", "-o", "same/out.gif").status == 0


def test_a_frame_that_does_not_fit_is_named(convert, frames):
    photo("frames/shot7.png")
    assert "shot7.png is 64x48" in convert("frames", "--animate").errors[0]
    assert convert("frames", "--animate", "--resize", "8x8", "--fit", "cover").status == 0
    Path("frames/shot7.png").write_bytes(b"")
    assert "shot7.png: the file is empty" in convert("frames", "--animate").errors[0]


@pytest.mark.parametrize("format", ["PNG", "PPM"])
def test_images_on_standard_input_are_frames(format):
    pipe = BytesIO()
    for frame in clock(5, 640, 480):  # as PPM, more than stays in memory
        Image.fromarray(frame).save(one := BytesIO(), format)
        pipe.write(one.getvalue())
    data = finish(start("convert", "-", "--fps", 5), pipe.getvalue()).stdout
    frames, durations = played(data)
    assert (data[:3], clock_readings(frames), durations) == (b"GIF", list(range(5)), [200] * 5)


def test_a_video_is_read_only_when_named_and_never_replaced(convert):
    photo("in/still.png")
    for name in ("clip.mp4", "disguised.gif"):
        Path("in", name).write_bytes(video(clock(4)))
    assert "in/clip.mp4" not in convert("in", "-n", "--json").outputs
    assert convert("in/clip.mp4", "--json").outputs == {"in/clip.mp4": "in/clip-quantized.gif"}
    before = contents()
    replacing = convert(
        "in/clip.mp4", "in/disguised.gif", "--in-place", "--force", "--resize", "8x", "--json"
    )
    assert (set(replacing.statuses.values()), contents()) == ({"skipped"}, before)


def test_resizing_in_place_is_guarded(convert):
    plain = photo("plain.png").read_bytes()
    Path("sprite.png").write_bytes(with_chunks(plain, (b"grAb", bytes(8))))
    photo("lossy.webp")
    before = contents()
    guarded = convert("sprite.png", "lossy.webp", "plain.png", "--in-place", "--resize", "32x", "--json")
    assert list(guarded.statuses.values()) == ["failed", "failed", "written"]
    assert "grAb" in guarded.errors[0]
    assert [name for name, data in contents().items() if data != before[name]] == ["plain.png"]
    convert("sprite.png", "--in-place", "--force", "--resize", "32x")
    assert b"grAb" not in Path("sprite.png").read_bytes()
    assert Image.open("sprite.png").size == Image.open("plain.png").size == (32, 24)


def test_palette_and_report_resize(convert):
    photo("a.png")
    assert run(["palette", "a.png", "--resize", "16x", "--masks", "masks", "-k", "2", "-q"]) == 0
    assert {Image.open(path).size for path in Path("masks").rglob("*.png")} == {(16, 12)}
    assert (
        run(["report", "a.png", "--resize", "20x20", "--fit", "cover", "-k", "2", "-o", "pages", "-q"]) == 0
    )
    assert "--resize 20x20" in Path("pages/a.html").read_text("utf-8")


def test_a_bar_counts_frames_and_ctrl_c_leaves_nothing(tmp_path):
    photo(tmp_path / "a.png", size=(320, 240))
    terminal, screen = open_terminal()
    arguments = "convert", *["a.png"] * 2000, "--animate"
    process, drawn = (
        start(*arguments, cwd=tmp_path, stderr=screen, env=os.environ | {"TMPDIR": str(tmp_path)}),
        b"",
    )
    os.close(screen)
    while b"/2000" not in drawn or b"frame" not in drawn:
        drawn += os.read(terminal, 1000)
    process.send_signal(signal.SIGINT)
    assert finish(process).status == 130
    os.close(terminal)
    assert list(contents(tmp_path)) == ["a.png"]
