import os
from pathlib import Path

import pytest
import skimage.data
from hypothesis import settings

from limner.cli import main

settings.register_profile("limner", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("limner")

DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of training and evaluation data, which is not part of the project."""
    if not DATA.is_dir():
        reason = "needs the data sets in ../shared/data"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    return DATA


@pytest.fixture
def astronaut():
    """NASA's public-domain portrait of Eileen Collins: 512 x 512, one face."""
    return skimage.data.astronaut()


@pytest.fixture
def cli(capsys):
    """Run the command line in this process; returns (exit status, stdout, stderr)."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keep the tests' faces out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LIMNER_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
