import glob
import shutil

import pytest
from django.conf import settings

from operations.servers import postgresql
from support.clients import signed_in
from support.model_server import ModelServer


def pytest_addoption(parser):
    parser.addoption("--require-programs", action="store_true", help="fail, not skip, where a program is missing")
    parser.addoption("--guest", action="store_true", help="run the tests of tests/jail in the QEMU guest")


def pytest_collection_modifyitems(config, items):
    """On PostgreSQL, only the tests that use Django's test database are worth running again."""

    def uses_database(item):
        return item.get_closest_marker("django_db") or {"db", "transactional_db"} & set(item.fixturenames)

    if settings.TEST_DATABASE == "postgresql":
        config.hook.pytest_deselected(items=[item for item in items if not uses_database(item)])
        items[:] = filter(uses_database, items)


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings_parallel_suffix, program):
    if settings.TEST_DATABASE != "postgresql":
        yield
        return
    with postgresql(program) as server:
        settings.DATABASES["default"].update(HOST="127.0.0.1", PORT=server.port, PASSWORD=server.password)
        yield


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


@pytest.fixture
def served_model(model, monkeypatch):
    """The model server, as this process's own environment names it."""
    for name, value in model.environment.items():
        monkeypatch.setenv(name, value)
    return model


@pytest.fixture
def provider(served_model, settings):
    """The same, where a request that fails is not tried again."""
    settings.MODEL_TRIES = 1
    return served_model


@pytest.fixture
def member(db):
    return signed_in("member")
