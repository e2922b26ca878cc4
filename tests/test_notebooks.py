"""The library in Jupyter: values that show themselves, plots, and the example."""

import base64
import re
from pathlib import Path

import nbformat
import pytest
from matplotlib.figure import Figure
from nbclient import NotebookClient
from PIL import Image
from skimage import data

import quantize
from awkward import encode
from cluster_data import METHODS, TEXTBOOK

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
PNG = encode(Image.fromarray(data.coffee()[::10, ::10]))


def test_the_example_runs_and_every_cell_shows_something():
    notebook = nbformat.read(EXAMPLES / "choosing-k.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": EXAMPLES}}).execute()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            [output] = cell.outputs
            assert {"text/html", "image/png"} & set(output.data), cell.source


def test_a_result_shows_its_file_and_palette():
    result = quantize.convert(PNG, colors=4)
    html = result._repr_html_()
    assert base64.b64decode(re.search(r'base64,(.*?)"', html)[1]) == result.data
    assert all(color in html for color in result.palette.hex) and f"{result.psnr:.1f}" in html


def test_a_sweep_plots_the_wcss_of_its_rows():
    sweep, axes = quantize.sweep(PNG, [1, 2, 3, 4, 5, 64]), Figure().subplots()
    assert sweep.plot(axes) is axes and axes.get_ylabel().startswith("WCSS")
    assert axes.lines[0].get_xydata().tolist() == [[row.k, row.wcss] for row in sweep.rows[:5]]
    assert sweep._repr_html_().count("<tr>") == 1 + len(sweep)
    assert "WCSS" not in sweep.choices["elbow"]._repr_html_()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("ks", [[1], range(1, 5)])
def test_a_choice_plots_its_curve(method, ks):
    choice = quantize.choose_k(TEXTBOOK, ks, method, references=2, effort="fast")
    drawn = choice.plot(Figure().subplots()).lines[0].get_ydata()
    assert list(drawn) == [score for score in choice.scores if score is not None]
