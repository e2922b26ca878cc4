import inspect
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import quantize
from quantize.options.table import Options

GREY = np.zeros((4, 4), np.uint8)


def test_convert_lists_every_option_with_its_default():
    listed = inspect.signature(quantize.convert).parameters
    defaults = {name: value for name, value in vars(Options()).items() if not name.startswith("ignore")}
    assert {name: listed[name].default for name in list(listed)[1:]} == defaults


@pytest.mark.parametrize(
    ("function", "keyword"),
    [
        ("convert", "shared_palette"),
        ("sweep", "shared_palette"),
        ("sweep", "quality"),
        ("extract_palette", "lossy"),
    ],
)
def test_a_keyword_that_means_nothing_there_is_refused(function, keyword):
    with pytest.raises(quantize.ArgumentError, match=f"unknown option '{keyword}'; {function} takes"):
        getattr(quantize, function)(GREY, **{keyword: 1})


def test_a_type_checker_knows_the_keywords(tmp_path):
    calls = ['"a.png", colors=16, effort="best"', '"a.png", colours=16', '"a.png", effort="slow"']
    (tmp_path / "use.py").write_text(
        "import quantize\n" + "".join(f"quantize.convert({c}).data\n" for c in calls)
    )
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "use.py"]
    found = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True).stdout
    assert re.findall(r":(\d+): error", found) == ["3", "4"]


def test_the_name_convert_stays_the_function_whatever_is_imported_first():
    code = "from quantize.pipeline.choose import choose; import quantize; assert callable(quantize.convert)"
    subprocess.run([sys.executable, "-c", code], check=True)
