"""Real processes: pipes, terminals, signals, and disks that refuse."""

import os
import re
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path

import click
import pytest
from PIL import Image

import quantize
from command_line import OWN_CONSOLE, finish, on_terminal, start
from folders import contents, photo
from quantize.cli.main import COMMANDS, program
from quantize.cli.pngquant import pngquant
from systems import WINDOWS, not_on_windows

pytestmark = pytest.mark.usefixtures("convert")  # for its empty folder

LIST_MODULES = "import atexit; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
DESTINATIONS = [["--in-place"], ["-o", "out"]]
CTRL_C = "os.kill(0, signal.CTRL_C_EVENT)" if WINDOWS else "os.kill(os.getpid(), signal.SIGINT)"


@pytest.fixture
def destination():
    return ["-o", "out"]


@pytest.fixture
def finished(convert, destination):
    """Makes the folder `in`, and gives the files that an undisturbed run makes of it."""
    for seed in range(5):
        photo(f"in/{seed}.png", seed)
    shutil.copytree("in", "undisturbed/in")
    with chdir("undisturbed"):
        convert("in", *destination)
        return contents(folder_of(destination))


def folder_of(destination):
    return "in" if destination == ["--in-place"] else "out"


def at_third_rename(action):
    """Python that acts just when a whole temporary file waits to take its place."""
    return (
        "import itertools, time; renames = itertools.count(1)\n"
        "def hook(event, arguments):\n"
        "    if event == 'os.rename' and '.quantize-' in str(arguments[0]) and next(renames) == 3:\n"
        f"        {action}; time.sleep(60)\n"
        "sys.addaudithook(hook)"
    )


@pytest.mark.parametrize("words", [[], *([name] for name in COMMANDS)])
def test_help_opens_with_examples_and_needs_no_numpy(words):
    run = finish(start(*words, "--help", first=LIST_MODULES))
    headings = [line for line in run.lines if line.endswith(":") and not line.startswith(" ")]
    assert (run.status, headings[0]) == (0, "Examples:")
    assert len(headings) > 2
    assert "numpy" not in run.errors[0].split()


@pytest.mark.parametrize("command", [*(program.get_command(None, name) for name in COMMANDS), pngquant])
def test_help_lists_each_option_once_with_its_choices_in_80_columns(command):
    text = command.get_help(click.Context(command, terminal_width=78))
    assert max(map(len, text.splitlines())) <= 80
    entries = re.findall(r"^  (-.*(?:\n   .*)*)", text, re.MULTILINE)
    for option in command.params:
        if isinstance(option, click.Option) and not option.hidden:
            (entry,) = [each for each in entries if re.match(rf"{option.opts[0]}[,\s]", each)]
            assert set(getattr(option.type, "choices", ())) <= set(re.findall(r"[\w-]+", entry))


def test_convert_imports_nothing_heavy(samples):
    Image.open(samples / "chart.png").quantize(200).convert("RGB").save("few.png")
    inputs = photo("a.png"), photo("b.jpg"), samples / "chart.png", "few.png"
    run = finish(start("convert", *inputs, "-o", "out", first=LIST_MODULES))
    heavy = {"skimage", "scipy", "pydyf", "matplotlib", "jinja2", "av", "dask", "distributed"}
    heavy |= {"tqdm", "multiprocessing", "numpy.random", "numpy.ma"}
    assert run.status == 0
    assert "numpy" in run.errors[0].split()
    assert not heavy & set(run.errors[0].split())


def test_a_plain_png_needs_neither_pillow_nor_the_code_for_films():
    run = finish(start("convert", photo("a.png"), first=LIST_MODULES))
    assert run.status == 0
    assert not {"PIL", "quantize.pipeline.film"} & set(run.errors[0].split())


def test_the_shell_completes_choices():
    words = {
        "_QUANTIZE_COMPLETE": "bash_complete",
        "COMP_WORDS": "quantize convert --effort b",
        "COMP_CWORD": "3",
    }
    assert finish(start(env=os.environ | words)).lines == ["plain,best"]


@pytest.mark.parametrize(
    "arguments",
    [["-"], pytest.param(["/dev/stdin", "-o", "-", "--json"], marks=not_on_windows("/dev/stdin"))],
)
def test_a_pipe_carries_only_the_image(arguments):
    source = photo("a.png").read_bytes()
    run = finish(start("convert", *arguments), source)
    assert (run.status, run.stdout) == (0, quantize.convert(source).data)
    assert arguments[0] in run.errors[0]
    assert os.listdir() == ["a.png"]


@pytest.mark.parametrize(("arguments", "stream"), [(["a.png", "-o", "-"], "stdout"), (["-"], "stdin")])
def test_a_terminal_neither_gets_nor_gives_an_image(arguments, stream):
    photo("a.png")
    run, shown = on_terminal("convert", *arguments, streams=[stream])
    assert (run.status, shown) == (2, "")
    assert "terminal" in run.errors[0]


def test_only_a_terminal_gets_a_bar(finished):
    run, shown = on_terminal("convert", "in", "-n", streams=["stderr"])
    assert "/5 [" in shown
    assert len(run.lines) == 6
    assert finish(start("convert", "in", "-n")).stderr == b""


def test_a_reader_that_leaves_ends_the_run_quietly(finished):
    reading, writing = os.pipe()
    os.close(reading)
    run = finish(start("convert", "in", "-o", "out", stdout=writing))
    os.close(writing)
    assert (run.status, run.errors) == (141, [])
    assert contents("out").items() <= finished.items()


@pytest.mark.skipif(WINDOWS or not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_standard_output_is_one_line():
    with open("/dev/full", "wb") as full:
        run = finish(start("convert", photo("a.png"), "-o", "-", stdout=full))
    assert (run.status, run.errors) == (
        1,
        ["quantize: cannot write to standard output: No space left on device"],
    )


@not_on_windows("way to close them from a shell")
def test_closed_streams_do_no_harm():
    closing = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"]
    assert finish(start("convert", photo("a.png"), "missing.png", "-o", "out", under=closing)).status == 1
    assert contents("out") == {"a.png": quantize.convert("a.png").data}


def test_ctrl_c_does_not_wait_for_the_image_in_hand():
    never_done = (
        "import threading\n"
        "def hook(event, arguments):\n"
        "    is_opening = event == 'open' and str(arguments[0]).endswith('endless.png')\n"
        "    if is_opening and threading.current_thread() is not threading.main_thread():\n"
        f"        {CTRL_C}; threading.Event().wait()\n"
        "sys.addaudithook(hook)"
    )
    arguments = photo("a.png"), photo("endless.png"), "-o", "out", "-j", 1
    run = finish(start("convert", *arguments, first=never_done, **OWN_CONSOLE))
    assert (run.status, run.errors) == (130, ["quantize: interrupted"])
    assert os.listdir("out") == ["a.png"]


@pytest.mark.parametrize("destination", DESTINATIONS)
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", 9 if WINDOWS else -9)])
def test_a_signal_during_a_write_loses_nothing(convert, finished, destination, name, status):
    originals, folder = contents("in"), folder_of(destination)
    stop = at_third_rename(CTRL_C if name == "SIGINT" else "os.kill(os.getpid(), 9)")
    assert finish(start("convert", "in", *destination, first=stop, **OWN_CONSOLE)).status == status
    files = contents(folder)
    leftovers = files.keys() - finished.keys()
    assert bool(leftovers) == (name == "SIGKILL")
    assert all(files[file] in (originals[file], finished[file]) for file in files.keys() - leftovers)
    assert files != finished
    again = convert("in", *destination, "--json")
    assert (again.status, len(again.rows), contents(folder)) == (0, 5, finished)


@not_on_windows("limit on a process's files")
@pytest.mark.parametrize("destination", DESTINATIONS)
def test_a_full_disk_loses_nothing(convert, finished, destination):
    before = contents()
    limit = "from resource import *; sys.dont_write_bytecode = True; setrlimit(RLIMIT_FSIZE, (500, 500))"
    run = finish(start("convert", "in", *destination, first=limit))
    assert (run.status, contents()) == (1, before)
    assert [line.endswith("File too large") for line in run.errors] == [True] * 5
    assert convert("in", *destination).status == 0
    assert contents(folder_of(destination)) == finished


@pytest.fixture
def unprivileged():
    """A program to run under, so that permissions bind even root."""
    if WINDOWS:
        pytest.skip("Windows has no modes for reading or for folders")
    if os.geteuid() != 0:
        return []
    wrapper = ["setpriv", "--inh-caps=-all", "--bounding-set=-dac_override,-dac_read_search"]
    if not shutil.which("setpriv") or subprocess.run([*wrapper, "true"]).returncode:
        pytest.skip("root cannot give up its power over permissions here")
    return wrapper


@pytest.mark.parametrize("destination", DESTINATIONS)
def test_a_read_only_folder_loses_nothing(convert, finished, unprivileged, destination):
    before, folder = contents(), Path(folder_of(destination))
    folder.mkdir(exist_ok=True)
    folder.chmod(0o555)
    run = finish(start("convert", "in", *destination, under=unprivileged))
    folder.chmod(0o755)
    assert (run.status, contents()) == (1, before)
    assert [line.endswith("Permission denied") for line in run.errors] == [True] * 5
    assert convert("in", *destination).status == 0
    assert contents(folder) == finished


def test_protected_files_and_folders_fail_alone(unprivileged):
    photo("in/a.png").chmod(0o444)
    photo("in/b.png").chmod(0)
    photo("in/c.png")
    photo("in/shut/d.png").parent.chmod(0)
    run = finish(start("convert", "in", "--in-place", "--json", under=unprivileged))
    os.chmod("in/shut", 0o755)
    assert run.statuses == {
        "in/a.png": "failed",
        "in/b.png": "failed",
        "in/c.png": "written",
        "in/shut": "failed",
    }
    assert "write-protected" in run.errors[0]
