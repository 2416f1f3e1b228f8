import sys
from pathlib import Path

import pytest

from aftermath_runners.jail.backends import guest as the_guest
from support.playing import need_jail


@pytest.fixture(autouse=True)
def _jail(request):
    need_jail(request.config)
    if request.config.getoption("--guest"):
        request.getfixturevalue("guest")


@pytest.fixture
def guest(request, monkeypatch):
    """Use the guest that `make guest` prepared."""
    monkeypatch.setenv("AFTERMATH_GUEST", str(Path(sys.prefix, "guest")))
    monkeypatch.setenv("AFTERMATH_JAIL", "qemu")
    if fault := the_guest().why_unusable(()):
        (pytest.fail if request.config.getoption("--require-programs") else pytest.skip)(f"no guest: {fault}")
    return the_guest()
