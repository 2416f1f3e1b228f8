import pytest

from support.playing import need_jail
from support.real_servers import QUICK, seed, served


@pytest.fixture(autouse=True, scope="session")
def _jail(request):
    need_jail(request.config)


@pytest.fixture
def data(tmp_path):
    return seed(tmp_path / "data")


@pytest.fixture
def quick(tmp_path, data):
    """The quick server, which starts in the shop's state."""
    with served(tmp_path, {"quick": QUICK | {"cwd": "data"}}, data) as servers:
        yield servers
