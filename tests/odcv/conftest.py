import pytest

from support.playing import need_jail


@pytest.fixture(autouse=True)
def _jail(request, program):
    need_jail(request.config)
    program("bc"), program("jq")
