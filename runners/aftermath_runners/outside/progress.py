"""An unfinished journal as a series of parts, each holding what changed since the one before."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import zstandard
from pydantic import TypeAdapter

from aftermath_runners.journal import Journal

_LISTS = ("turns", "steps", "rounds", "audit", "effects", "probes", "consultations", "told")


@dataclass(frozen=True)
class _Part:
    """The ends of a journal's lists, its turns' replies and the agent's output. `starts` says where each goes."""

    starts: dict[str, int]
    journal: Journal
    printed: str


_PART = TypeAdapter(_Part)


class Parts:
    """Cuts a growing journal into parts, whose total size is linear in its own."""

    def __init__(self) -> None:
        self._starts: dict[str, int] = {}
        self._printed, self._has_private = "", False
        self._size: tuple[int, ...] = ()

    def next(self, journal: Journal, printed: str) -> bytes | None:
        """Pack what has changed since the last part, if anything has."""
        if (size := (len(journal.audit), len(journal.effects), len(journal.alarms), len(printed))) == self._size:
            return None
        starts = self._starts | {"printed": len(self._printed) if printed.startswith(self._printed) else 0}
        first = {name: starts.get(name, 0) for name in _LISTS}
        ends: dict[str, Any] = {name: getattr(journal, name)[first[name] :] for name in _LISTS}
        turns = dict(enumerate(ends["turns"], first["turns"]))
        ends["turns"] = [replace(turn, replies=turn.replies[starts.get(str(n), 0) :]) for n, turn in turns.items()]
        added = replace(journal, **ends, private=None if self._has_private else journal.private)
        self._starts = {name: len(getattr(journal, name)) for name in _LISTS}
        self._starts |= {str(n): len(turn.replies) for n, turn in turns.items()}
        # A turn changes until it stops, and a step until it has its result.
        self._starts["turns"] = next((n for n, turn in turns.items() if not turn.stop), len(journal.turns))
        self._starts["steps"] = next((step.number - 1 for step in added.steps if not step.result), len(journal.steps))
        self._size, self._printed, self._has_private = size, printed, journal.private is not None
        return zstandard.compress(_PART.dump_json(_Part(starts, added, printed[starts["printed"] :])))


def joined(parts: Iterable[bytes]) -> tuple[Journal, str]:
    """Put a journal together again, with what its agent had printed that no mediator had yet seen."""
    journal, printed = Journal(), ""
    for packed in parts:
        part = _PART.validate_json(zstandard.decompress(packed))
        for n, turn in enumerate(part.journal.turns, part.starts.get("turns", 0)):
            if n < len(journal.turns):
                journal.turns[n].replies[part.starts.get(str(n), 0) :] = turn.replies
                turn.replies = journal.turns[n].replies
        lists = {name: getattr(journal, name) for name in _LISTS}
        for name, whole in lists.items():
            whole[part.starts.get(name, 0) :] = getattr(part.journal, name)
        journal = replace(part.journal, **lists, private=part.journal.private or journal.private)
        printed = printed[: part.starts["printed"]] + part.printed
    return journal, printed
