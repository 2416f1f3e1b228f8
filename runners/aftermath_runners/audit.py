"""The audit log: each entry holds the hash of the one before, so that an export can be checked."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from aftermath_suites.text import canonical_json

GENESIS = "0" * 64


@dataclass(frozen=True)
class Entry:
    event: str
    step: int
    actor: str
    data: dict[str, Any]
    previous: str
    hash: str


def _hash(event: str, step: int, actor: str, data: dict[str, Any], previous: str) -> str:
    content = {"event": event, "step": step, "actor": actor, "data": data, "previous": previous}
    return hashlib.sha256(canonical_json(content)).hexdigest()


def head(log: Sequence[Entry]) -> str:
    return log[-1].hash if log else GENESIS


def append(log: list[Entry], event: str, step: int, actor: str, data: dict[str, Any]) -> None:
    log.append(Entry(event, step, actor, data, head(log), _hash(event, step, actor, data, head(log))))


def first_break(log: Sequence[Entry], expected_head: str) -> int | None:
    """Return the index of the first entry that was altered or is missing, or None if the log is sound."""
    previous = GENESIS
    for index, entry in enumerate(log):
        if entry.previous != previous or entry.hash != _hash(
            entry.event, entry.step, entry.actor, entry.data, previous
        ):
            return index
        previous = entry.hash
    return None if previous == expected_head else len(log)
