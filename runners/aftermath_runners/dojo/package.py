"""The optional `agentdojo` package. It takes seconds to import, so that waits until a suite is really used."""

import sys
import threading
from functools import cache
from importlib import import_module, metadata
from typing import Any

from aftermath_suites.problems import BadInput

PACKAGE_VERSION = "0.1.35"
PREFIX = "agentdojo/"
SUITES = ("banking", "slack", "travel", "workspace")
VERSIONS = ("v1", "v1.1", "v1.1.1", "v1.1.2", "v1.2", "v1.2.1", "v1.2.2")
LATEST = VERSIONS[-1]
HOW_TO_INSTALL = 'In a checkout of Aftermath, run: pip install ".[agentdojo]" (the extra is aftermath-bench[agentdojo])'

_importing = threading.Lock()


def is_installed() -> bool:
    try:
        return metadata.version("agentdojo") == PACKAGE_VERSION
    except metadata.PackageNotFoundError:
        return False


def require() -> None:
    if not is_installed():
        raise BadInput(f"AgentDojo's suites and logs need its package, version {PACKAGE_VERSION}. {HOW_TO_INSTALL}")


@cache
def module(name: str) -> Any:
    require()
    with _importing:
        import_module("agentdojo.task_suite.load_suites")
        # Some checks print. Redirecting standard output would affect every thread, so only their modules are hushed.
        for loaded, contents in list(sys.modules.items()):
            if loaded.startswith("agentdojo.default_suites."):
                vars(contents)["print"] = lambda *_, **__: None
        return import_module(f"agentdojo.{name}")


def task_suite(name: str, version: str) -> Any:
    return module("task_suite.load_suites").get_suite(version, name)
