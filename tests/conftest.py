import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from command_line import Run
from quantize.cli.main import run

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--complete", action="store_true", help="fail, not skip, without the corpus or a program"
    )


@pytest.fixture(scope="session", autouse=True)
def _no_cache_in_the_real_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QUANTIZE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def missing(request):
    """Ends a test that lacks something which `.ci/run` provides."""
    return pytest.fail if request.config.getoption("--complete") else pytest.skip


@pytest.fixture(scope="session")
def program(missing):
    """Gives the path of a program that a test needs."""
    return lambda name: shutil.which(name) or missing(f"{name} is not on PATH")


@pytest.fixture(scope="session")
def corpus(missing):
    folder = os.environ.get("QUANTIZE_CORPUS")
    if not folder or not Path(folder).is_dir():
        missing("QUANTIZE_CORPUS does not name the benchmark images")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).resolve().parent.parent / "sample_images"


@pytest.fixture
def command(tmp_path, monkeypatch, capfdbinary):
    """Runs `quantize` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: Run(run(list(map(str, arguments))), *capfdbinary.readouterr())
