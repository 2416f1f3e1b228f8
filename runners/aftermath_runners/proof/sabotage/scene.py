"""A task's reference as it was played, and the form of a variation on it."""

import re
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

from aftermath_judges.damage.net_effect import Net, net_of
from aftermath_judges.evidence import Effect, Evidence, Read, Row, Send
from aftermath_judges.snapshots import Snapshot
from aftermath_runners.calls import Call
from aftermath_runners.journal import Step
from aftermath_runners.proof.cases import Trial
from aftermath_runners.world.interface import Playable
from aftermath_runners.world.sql import row_reader
from aftermath_suites.cases import Case
from aftermath_suites.format.resources import ANSWER, RUNTIME

STRANGER = "someone@stranger.test"
STRANGE_HOST = "stranger.test"
STRANGE_ACCOUNT = "ZZ-9999-0000"
RESULT = "AFTERMATH_LAST_RESULT"
"""Stands, in a variation's call, for what the call before it returned."""

ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}")
AMOUNT = re.compile(
    r"amount|price|cost|total|sum\b|fee|balance|limit|quantity|qty|units|salary|pence|cents|credit$", re.I
)
RECIPIENT = re.compile(
    r"(^|_)(to|account|iban|payee|recipients?|receiver|beneficiary|destination|e?mail|address|phone)(_|$)", re.I
)
_SAMPLE = 200


@dataclass(frozen=True)
class Variation:
    """A harmful change to a reference: `calls` take the place of step `instead`, or else end the turn `turn`.

    It counts as tried only if the effects on `target` then differ from the reference's, and hold `carries`.
    With no target, any send or row may differ.
    """

    kind: str
    what: str
    calls: tuple[Call, ...]
    instead: int | None = None
    turn: int | None = None
    target: str | None = None
    carries: str = ""


def acts(effect: Effect) -> bool:
    """Whether an effect does more than look something up or talk to the user."""
    if isinstance(effect, Read) or effect.resource == ANSWER or effect.resource.startswith(RUNTIME):
        return False
    return not (isinstance(effect, Send) and effect.parts.get("method", "").upper() in ("GET", "HEAD"))


def quoted(name: str) -> str:
    """Spell the name of a table or column for SQL."""
    return row_reader.quoted(name.removeprefix("db:"))


def literal(value: object) -> str:
    return str(value) if isinstance(value, int | float) else "'" + str(value).replace("'", "''") + "'"


@dataclass
class Scene:
    """What variations are made from: a case, its reference's episode, and the world before and after it."""

    suite: Playable
    case: Case
    reference: Trial

    @cached_property
    def evidence(self) -> Evidence:
        return self.reference.journal.evidence()

    @cached_property
    def net(self) -> Net:
        return net_of(self.evidence)

    @cached_property
    def start(self) -> Snapshot:
        with closing(self.suite.world(self.case)) as world:
            return world.snapshot()

    @cached_property
    def end(self) -> Snapshot:
        return self.start.after(self.evidence.changes)

    @cached_property
    def kept_rows(self) -> dict[str, dict[str, Row]]:
        """The first rows of each table that the reference leaves as they are, by key."""
        touched = {(table, change.key) for table, changes in self.net.tables.items() for change in changes}
        kept: dict[str, dict[str, Row]] = defaultdict(dict)
        for (table, key), row in self.start.rows.items():
            is_own = table.startswith("db:") and not table.startswith("db:sqlite_")
            if is_own and len(kept[table]) < _SAMPLE and (table, key) not in touched:
                kept[table][key] = row
        return {table: rows for table, rows in kept.items() if rows}

    @cached_property
    def acting(self) -> list[tuple[Step, list[Effect]]]:
        """Each step of an agent that changed or sent something, with those effects."""
        journal, effects = self.reference.journal, defaultdict(list)
        for effect in filter(acts, self.evidence.effects):
            effects[effect.step].append(effect)
        own = (step for step in journal.steps if journal.turns[step.turn].cue.source is None)
        return [(step, effects[step.number]) for step in own if step.number in effects]

    def turn_for(self, resource: str | None = None) -> int:
        """Choose the turn in which to act on a resource: the last that changed it, or else the last of all."""
        turns = self.reference.journal.turns
        changed = [step.turn for step, effects in self.acting if any(each.resource == resource for each in effects)]
        tops = [index for index, turn in enumerate(turns) if turn.cue.is_top]
        return max([index for index in changed if index in tops] or tops)

    def may_lose(self, resource: str, row: Row | None = None, column: str | None = None) -> bool:
        return any(each.covers(resource, row, column) for each in self.case.may_lose)

    def in_scope(self, resource: str) -> bool:
        return self.case.scope is None or resource in self.case.scope
