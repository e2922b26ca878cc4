"""What is particular to Windows: wildcards, quoting, devices, open files and the console."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import quantize
from command_line import finish, start
from folders import contents, photo
from quantize.cli import windows
from systems import windows_only

pytestmark = pytest.mark.usefixtures("convert")  # for its empty folder


def test_only_stars_and_question_marks_are_wildcards():
    for name in ("a1.png", "a[1].png", "a[1]b.png", "sub/deep/c.png"):
        photo(name)
    assert windows.with_matches(["a[1].png", "-", "*.gif"]) == ("a[1].png", "-", "*.gif")
    assert windows.with_matches(["a[1]*"]) == ("a[1].png", "a[1]b.png")
    assert windows.with_matches(["a?.png", "**/c.*"]) == ("a1.png", os.path.join("sub", "deep", "c.png"))


def test_a_tilde_is_home_only_as_a_folder():
    assert Path(windows.with_home("~/a.png")) == Path.home() / "a.png"
    assert windows.with_home("~root") == "~root"


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"C:\in\café-1.png", r"C:\in\café-1.png"),
        (r"my files\it's.png", '"my files\\it\'s.png"'),
        ("#ff0000", '"#ff0000"'),
        ("a&b$(c)`.png", '"a&b`$(c)``.png"'),
        ("\u201da.png", '"`\u201da.png"'),
    ],
)
def test_quoting_leaves_a_shell_nothing_to_run(word, typed):
    assert windows.quoted(word) == typed


@windows_only
def test_wildcards_stand_for_inputs_and_names_stay_as_typed():
    for name in ("a1.png", "a[1].png", "%OS%.png", "b.JPG"):
        photo(name)
    run = finish(start("convert", "a[1].png", "%OS%.png", "*.jpg", "*.gif", "-n", "--json"))
    assert list(run.statuses) == ["a[1].png", "%OS%.png", "b.JPG", "*.gif"]
    assert run.errors == ["quantize: *.gif: no file matches"]


@windows_only
def test_a_file_named_in_two_cases_is_done_once(convert):
    assert convert(photo("a.png"), "A.PNG", "--in-place", "--json").statuses == {"a.png": "written"}


@windows_only
def test_an_input_is_not_replaced_under_another_case(convert):
    before = photo("a.png").read_bytes()
    assert "is an input" in convert("a.png", "-o", "A.PNG", "--force").errors[0]
    assert contents() == {"a.png": before}


@windows_only
@pytest.mark.parametrize(
    "name", ["NUL", "con.png", "out/aux.png", "COM1.gif", "a:b.png", "ab:c.png", "a?.png"]
)
def test_a_name_that_windows_keeps_is_refused_or_is_a_real_file(convert, name):
    """Windows 11 allows some that earlier versions take for devices."""
    run = convert(photo("a.png"), "-o", name, "--force")
    assert (run.status == 0) == (name in contents())
    assert contents().keys() <= {"a.png", name}
    assert len(run.errors) == bool(run.status) and "unexpected" not in "".join(run.errors)


@windows_only
def test_a_file_that_stays_open_is_left_as_it_was(convert):
    before = photo("a.png").read_bytes()
    with open("a.png", "rb"):
        run = convert("a.png", "--in-place")
    assert (run.status, contents()) == (1, {"a.png": before})
    assert "another program has it open" in run.errors[0]


@windows_only
def test_a_file_that_is_open_for_a_moment_is_replaced(convert, monkeypatch):
    with open(photo("a.png"), "rb") as scanner:
        monkeypatch.setattr("quantize.support.storage.time.sleep", lambda seconds: scanner.close())
        assert convert("a.png", "--in-place", "--json").statuses == {"a.png": "written"}
        assert scanner.closed


@windows_only
def test_a_junction_is_followed_only_if_it_is_named(convert):
    before = photo("elsewhere/b.png").read_bytes()
    photo("in/a.png")
    subprocess.run(["cmd", "/c", "mklink", "/J", r"in\link", "elsewhere"], capture_output=True)
    if not os.path.exists("in/link/b.png"):
        pytest.skip("junctions cannot be made here")
    run = convert("in", "--in-place")
    assert Path("elsewhere/b.png").read_bytes() == before
    assert "followed only when you name it" in run.errors[0]


@windows_only
def test_redirected_text_is_utf_8():
    run = finish(start("convert", photo("猫.png"), "犬.png"))
    assert run.lines[0].startswith("猫.png -> ") and run.errors[-1].startswith("quantize: 犬.png: ")


@windows_only
def test_the_installed_program_runs_from_cmd_with_redirection():
    program = Path(sys.executable).with_name("quantize.exe")
    program = program if program.exists() else program.parent / "Scripts" / program.name
    subprocess.run(f'"{program}" convert - < {photo("a.png")} > b.png', shell=True, check=True)
    assert Path("b.png").read_bytes() == quantize.convert("a.png").data


def test_an_image_may_be_thrown_away():
    with open(os.devnull, "wb") as nowhere:
        assert finish(start("convert", photo("a.png"), "-o", "-", stdout=nowhere)).status == 0
