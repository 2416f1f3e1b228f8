import pytest

from support.commands import Installation


@pytest.fixture
def aftermath(tmp_path):
    with Installation(tmp_path) as installation:
        yield installation


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One installation for a whole file, for tests that do not disturb one another."""
    with Installation(tmp_path_factory.mktemp("shared")) as installation:
        yield installation
