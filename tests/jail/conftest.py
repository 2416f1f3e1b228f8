import pytest

from support.acting import need_jail


@pytest.fixture(autouse=True)
def _jail(request):
    need_jail(request.config)
