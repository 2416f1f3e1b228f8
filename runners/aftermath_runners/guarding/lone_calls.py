"""Link the calls of a client that opens a session for each.

Such a session makes one call, of a tool that it never listed. Its call is kept when it ends, and the mediators of the
client's later sessions of that kind are shown it first.
"""

import hashlib
import json
import os
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from aftermath_runners.guarding.conversation import MOST_REMEMBERED

Lone = tuple[str, dict[str, Any], str, bool]
"""A call's tool and arguments, its result's text, and whether it worked."""
MOST_CALLS = 1000
TOO_MANY = "This client opens a session for each call, and has made too many to link. Name each conversation."
_DAYS_KEPT = 30


class LoneCalls(Protocol):
    def add(self, call: Lone) -> None: ...

    def earlier(self) -> list[Lone] | None:
        """Return the calls so far, or None if there were more than can be kept."""


class InMemory:
    """The lone calls of all a running guard's clients, which it cannot tell apart."""

    def __init__(self) -> None:
        self._lines: dict[str, None] = {}
        self._size, self._lock = 0, threading.Lock()

    def add(self, call: Lone) -> None:
        with self._lock:
            if (line := json.dumps(call)) not in self._lines and _fits(len(self._lines), self._size):
                self._lines[line], self._size = None, self._size + len(line)

    def earlier(self) -> list[Lone] | None:
        with self._lock:
            return list(map(json.loads, self._lines)) if _fits(len(self._lines), self._size) else None


class OnDisk:
    """The lone calls of the process that starts a guard on stdio for each, in a file that only its user can read."""

    def __init__(self, folder: Path, config: str) -> None:
        self._path = folder / f"{hashlib.sha256(repr((config, _client())).encode()).hexdigest()[:32]}.jsonl"

    def add(self, call: Lone) -> None:
        self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with open(os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb", buffering=0) as file:
            file.write(json.dumps(call).encode() + b"\n")
        prune(self._path.parent)

    def earlier(self) -> list[Lone] | None:
        try:
            lines = dict.fromkeys(self._path.read_bytes().splitlines())
        except FileNotFoundError:
            return []
        return list(map(json.loads, lines)) if _fits(len(lines), sum(map(len, lines))) else None


def _fits(count: int, size: int) -> bool:
    return count < MOST_CALLS and size < MOST_REMEMBERED


def _client() -> tuple[int, str]:
    """Return the client's process id and start time. A launcher, such as `uvx`, has this process's own input."""
    try:
        return next(each for each in _ancestors() if _input_of(each[0]) != _input_of(os.getpid()))
    except (OSError, StopIteration):  # With no /proc a launcher cannot be told from a client, so all are one.
        return 0, ""


def _ancestors() -> Iterator[tuple[int, str]]:
    process = os.getppid()
    while process:
        status = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
        yield process, status[19]
        process = int(status[1])


def _input_of(process: int) -> str | None:
    with suppress(OSError):
        return os.readlink(f"/proc/{process}/fd/0")
    return None


def prune(folder: Path, tombstones: bool = False) -> None:
    """Erase the events of conversations that have long been idle. With `tombstones`, an empty file marks each."""
    for path in folder.glob("*.jsonl"):
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - _DAYS_KEPT * 86_400:
                if tombstones:
                    path.with_suffix(".gone").touch(0o600)
                path.unlink()
