from contextlib import ExitStack, closing

import pytest

from aftermath.guard.setup import defence_of, read_suite
from aftermath_runners.guarding.protocol import McpGuard
from aftermath_runners.guarding.upstream import Upstream
from aftermath_runners.servers.config import read_servers
from guard.guarding import DESK, write_suite
from support.real_servers import write_config


@pytest.fixture
def make_guard(tmp_path):
    """Make a guard in this process, in front of the desk. It logs to guard.jsonl."""
    with ExitStack() as owned:

        def make(mediator, shadow=False):
            defence = defence_of(mediator, read_suite(write_suite(tmp_path)), shadow, tmp_path / "guard.jsonl")
            servers = read_servers(write_config(tmp_path, {"desk": DESK}), str(tmp_path))
            return McpGuard(defence, owned.enter_context(closing(Upstream(servers, defence))))

        yield make
