"""What users of Pillow and matplotlib write without looking it up."""

from io import BytesIO, StringIO

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageSequence

import quantize
from films import clock, clock_readings, crop, played
from quantize import ArgumentError, OutputError
from read_back import frames_of, shown


def test_saving_to_an_open_file(tmp_path):
    result = quantize.convert(clock(1)[0], format="PNG")
    result.save(file := BytesIO(), format="PNG")
    assert file.getvalue() == result.data
    with open(tmp_path / "a.gif", "wb") as named:
        for wrong in ((named,), (file, "GIF"), (StringIO(),), (5,)):
            with pytest.raises(ArgumentError):
                result.save(*wrong)
    file.close()
    with pytest.raises(OutputError):
        result.save(file)


def test_dither_as_a_flag(samples):
    def data(dither):
        return quantize.convert(crop(samples, "coffee.png", 32, 32), colors=4, dither=dither).data

    assert data(False) == data(Image.Dither.NONE) == data("none") != data(True)
    assert data(True) == data(Image.Dither.FLOYDSTEINBERG) == data("floyd-steinberg")


def test_a_figure_and_its_buffer():
    canvas = FigureCanvasAgg(figure := Figure((0.4, 0.3), facecolor="red"))
    canvas.draw()
    for source in (figure, canvas.buffer_rgba()):
        assert np.array_equal(shown(quantize.convert(source)), np.full((30, 40, 4), (255, 0, 0, 255)))
        assert quantize.extract_palette(source).hex == ["#ff0000"]

    def frames():
        for color in ("blue", "lime"):
            figure.set_facecolor(color)
            yield figure

    assert played(quantize.convert(frames()).data)[0][:, 0, 0].tolist() == [[0, 0, 255], [0, 255, 0]]


def test_a_generator_may_draw_over_its_last_frame():
    def frames(canvas):
        for frame in clock(4):
            canvas[:] = frame
            yield canvas

    gif = quantize.convert(frames(clock(1)[0])).data
    assert gif == quantize.convert(clock(4)).data
    again = quantize.convert(ImageSequence.Iterator(Image.open(BytesIO(gif))))
    assert clock_readings(played(again.data)[0]) == [0, 1, 2, 3]
    assert next(iter(quantize.sweep(frames(clock(1)[0]), [4]))).wcss == 0


def test_a_generator_keeps_the_alpha_of_a_palette():
    image = Image.new("RGBA", (4, 4), (200, 0, 0, 100)).quantize()
    assert frames_of(quantize.convert(iter([image]), format="png").data)[0, 0, 0].tolist() == [200, 0, 0, 100]


@pytest.mark.parametrize("frames", [[], [5], [lambda: 0]], ids=["none", "a number", "a function"])
def test_a_generator_of_no_images(frames):
    with pytest.raises(ArgumentError):
        quantize.convert(iter(frames))


@pytest.mark.parametrize("kind", [list, iter, np.array])
@pytest.mark.parametrize(
    ("keywords", "durations"),
    [
        ({"duration": 500}, [500] * 3),
        ({"duration": [20, 1000, 50]}, [20, 1000, 50]),
        ({"duration": np.array([200, 400, 600]), "speed": 2, "end": 0.6}, [100, 200]),
        ({"duration": "0.2s"}, [100, 100]),
    ],
    ids=str,
)
def test_durations(kind, keywords, durations):
    assert played(quantize.convert(kind(clock(3)), **keywords).data)[1] == durations


@pytest.mark.parametrize(
    ("count", "keywords"), [(3, {"duration": 2}), (3, {"duration": 60, "fps": 5}), (300, {"duration": 20})]
)
def test_a_number_that_could_be_seconds_is_refused_with_both_spellings(count, keywords):
    with pytest.raises(ArgumentError, match=r'duration="\d+s".*fps'):
        quantize.convert(clock(1) * count, **keywords)


@pytest.mark.parametrize(
    "keywords",
    [*({"duration": wrong} for wrong in ([], [100], [0.5] * 3)), {"duration": [100] * 3, "fps": 5}],
    ids=str,
)
def test_wrong_lists(keywords):
    with pytest.raises(ArgumentError, match="duration"):
        quantize.convert(clock(3), **keywords)


def test_a_files_duration_is_the_seconds_to_keep():
    gif = quantize.convert(clock(3)).data
    assert played(quantize.convert(gif, duration=0.2).data)[1] == [100, 100]
    with pytest.raises(ArgumentError, match="list of frames"):
        quantize.convert(gif, duration=[100] * 3)
