"""The manual: its `sh` and `python` blocks run in order, its links hold, and it lists every option."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from quantize.cli import main

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run(page, samples, tmp_path, program):
    shutil.copytree(samples, tmp_path / "sample_images")
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environment["MPLBACKEND"] = "agg"  # opens no window
    blocks = BLOCK.findall(page.read_text("utf-8"))
    script = "\n".join(code for language, code in blocks if language == "python")
    commands = [[program("sh"), "-ec", code] for language, code in blocks if language == "sh"]
    for command in [*commands, [sys.executable, "-c", script]]:
        run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert run.returncode == 0, f"{command[-1]}\n{run.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.mark.parametrize("name", main.COMMANDS)
def test_the_manual_lists_every_option(name):
    manual = (ROOT / "docs" / "commands.md").read_text("utf-8")
    flags = {flag for parameter in main.program.get_command(None, name).params for flag in parameter.opts}
    assert flags - set(re.findall(r"(?<=[` ])--?[a-z-]+", manual)) == {"inputs"}
