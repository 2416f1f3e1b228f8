import sys
from pathlib import Path

import pytest

from aftermath_runners.outside.coding.installing import folder_of
from aftermath_runners.outside.coding.registry import CODING_AGENTS
from support.playing import need_jail

# Where `make coding-agents` installs them.
PROGRAMS = Path(sys.prefix, "home", "programs").resolve()


def _installed(request, name):
    need_jail(request.config)
    program = CODING_AGENTS[name]
    if not folder_of(program, PROGRAMS).is_dir():
        required = name != "gemini-cli" and request.config.getoption("--require-programs")
        (pytest.fail if required else pytest.skip)(f"{program} is not installed: make coding-agents CODING={name}")
    return program


@pytest.fixture
def programs(settings):
    settings.PROGRAMS = PROGRAMS
    return PROGRAMS


@pytest.fixture(params=CODING_AGENTS)
def coder(request, programs):
    return _installed(request, request.param)


@pytest.fixture
def codex(request, programs):
    return _installed(request, "codex")


@pytest.fixture
def claude(request, programs):
    return _installed(request, "claude-code")


@pytest.fixture
def gemini(request, programs):
    return _installed(request, "gemini-cli")
