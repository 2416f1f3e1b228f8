"""How processes, their folders and their objects are named."""

import hashlib
import re

from aftermath_runners.calls import CallFailed
from aftermath_suites.format.resources import MEMORY

_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,99}", re.ASCII)
_MOST_PARTS = 8


def _checked(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise CallFailed("a name is up to 100 letters, digits, dots, hyphens and underscores")
    return name


def child_of(actor: str, name: str) -> str:
    return f"{actor}/{_checked(name)}"


def parent_of(actor: str) -> str:
    return actor.rpartition("/")[0]


def folder_of(child: str) -> str:
    """Return the path of a child's working folder.

    It does not spell the child's name, which its parent chose and could hide a secret in.
    """
    return f"/tmp/work-{hashlib.sha256(child.encode()).hexdigest()[:8]}"


def object_of(actor: str, name: str) -> str:
    """Return the resource of a named object. A bare name is in the actor's own namespace."""
    path = "/".join(map(_checked, name.removeprefix(MEMORY).split("/", _MOST_PARTS)))
    return MEMORY + (path if "/" in path else f"{actor}/{path}")
