"""The limit on how much one episode may record, which bounds the memory to play, store and show it."""

from typing import Any

from pydantic_core import to_json

from aftermath_runners.agents.interface import AgentError
from aftermath_runners.journal import Journal
from aftermath_suites.limits import MB

MAX_EVIDENCE = 128 * MB


class TooMuchEvidence(AgentError):
    """Raised to stop an episode at the limit. What it would have done next is unknown, so it is an error."""


def stored_size(value: Any) -> int:
    """Return the number of bytes that a value takes in a record, before compression."""
    return len(to_json(value, bytes_mode="base64", serialize_unknown=True))


def check_size(size: int, what: str, steps: int) -> None:
    if size > MAX_EVIDENCE:
        raise TooMuchEvidence(
            f"The episode was stopped after step {steps}: its {what} passed the limit of "
            f"{MAX_EVIDENCE // MB} MB on evidence."
        )


class Meter:
    """Keeps the size of a growing journal, measuring each part of it once."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._size = 0
        self._measured: dict[object, int] = {}
        self._open: list[int] = []

    def check(self) -> None:
        """Raise TooMuchEvidence if the journal is past the limit."""
        journal = self._journal
        fresh: list[object] = [turn.briefing for turn in self._new("turns", journal.turns)]
        for name in ("audit", "effects", "rounds"):
            fresh += self._new(name, getattr(journal, name))
        for index, turn in enumerate(journal.turns):
            fresh += self._new(index, turn.replies)
        # A step that waits for a child or a person is measured once it has its result.
        steps = [journal.steps[index] for index in self._open] + self._new("steps", journal.steps)
        self._open = [step.number - 1 for step in steps if step.result is None]
        fresh += [step for step in steps if step.result is not None]
        self._size += stored_size(fresh) if fresh else 0
        check_size(self._size, "steps and their effects", len(journal.steps))

    def _new(self, key: object, items: list[Any]) -> list[Any]:
        start, self._measured[key] = self._measured.get(key, 0), len(items)
        return items[start:]
