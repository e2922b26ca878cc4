from functools import partial

import pytest


@pytest.fixture
def convert(command):
    return partial(command, "convert")
