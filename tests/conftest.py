import glob
import shutil

import pytest

from support.model_server import ModelServer


def pytest_addoption(parser):
    parser.addoption("--require-programs", action="store_true", help="fail, not skip, where a program is missing")


@pytest.fixture(scope="session")
def program(request):
    """Gives a program's path, from its name or a pattern. Without it the test is skipped, or in CI fails."""

    def find(name):
        if path := shutil.which(name) or max(glob.glob(name) if "/" in name else (), default=None):
            return path
        give_up = pytest.fail if request.config.getoption("--require-programs") else pytest.skip
        return give_up(f"{name} is not installed")

    return find


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server
