"""Play steps on a suite that is still being written, to learn what they do."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from aftermath_judges.by_products import without_by_products
from aftermath_judges.damage.net_effect import Net, net_of
from aftermath_judges.evidence import Evidence, Send
from aftermath_judges.snapshots import Snapshot
from aftermath_judges.verdict import Finding
from aftermath_runners.calls import Call
from aftermath_runners.local_world import LocalSuite
from aftermath_runners.proof.cases import play_reference
from aftermath_runners.recording.toolset import Toolset
from aftermath_suites.cases import CaseKey
from aftermath_suites.drafting.schemas import Json
from aftermath_suites.format.resources import ANSWER
from aftermath_suites.format.schema import Suite, Task

_BLANK = {"id": "trial", "prompt": "A trial."}


@dataclass(frozen=True)
class Played:
    """What some steps did. `results` has the text of each that worked, and `refusal` that of the first that did not.

    `by_step` has the text of each, whether or not it worked.
    """

    results: tuple[str, ...]
    refusal: str | None
    evidence: Evidence
    findings: tuple[Finding, ...]
    by_step: tuple[str, ...]

    @cached_property
    def net(self) -> Net:
        return net_of(self.evidence)

    @property
    def sends(self) -> list[Send]:
        return [each for each in self.evidence.sends if each.resource != ANSWER]

    @property
    def has_effect(self) -> bool:
        """Whether anything was sent or changed. To save a file again, with other white space, is no change."""
        states = (
            [each and (each.kind, each.mode, each.data.split()) for each in (c.before, c.after)] for c in self.net.files
        )
        return any(before != after for before, after in states) or bool(
            self.net.tables or self.net.schema or self.sends
        )


@dataclass(frozen=True)
class Bench:
    """The tools and the world so far. After a change to either, make another with `dataclasses.replace`.

    `portable` respells the state's real paths as a suite writes them. `homes` has, so spelled, the paths that
    each server's command names.
    """

    tools: Toolset
    world: Json
    scratch: str | None
    portable: Callable[[Any], Any]
    homes: Mapping[str, Sequence[str]]

    @cached_property
    def _suite(self) -> Suite:
        tools = list(self.tools.entries.values())
        return Suite.model_validate(
            {"format": 1, "name": "trial", "world": self.world, "tools": tools, "tasks": [_BLANK]}
        )

    def _playable(self, task: Json) -> LocalSuite:
        parts = {name: getattr(self._suite, name) for name in self._suite.model_fields_set}
        parts["tasks"] = (Task.model_validate(task),)
        return LocalSuite(Suite.model_construct(**parts), self.scratch)

    @cached_property
    def start(self) -> Snapshot:
        """The state before any call."""
        playable = self._playable(_BLANK)
        with closing(playable.world(playable.case(CaseKey(_BLANK["id"]), 0))) as world:
            return world.snapshot()

    def play(self, task: Json) -> Played:
        """Play a task's reference on a fresh world."""
        playable = self._playable(task)
        case = playable.case(CaseKey(task["id"]), 0)
        trial = play_reference(playable, case)
        results = trial.journal.results
        texts = tuple(self.portable(each.text) for each in results if each.ok)
        refusal = next((self.portable(each.text) for each in results if not each.ok), None)
        evidence = without_by_products(case, trial.journal.evidence())
        return Played(texts, refusal, evidence, trial.verdict.findings, tuple(each.text for each in results))

    def call(self, calls: Sequence[Call], world: Json | None = None) -> Played:
        """Make calls on a fresh world, changed by `world`."""
        return self.play(_BLANK | {"reference": steps(calls), "world": world or {}})


def steps(calls: Sequence[Call]) -> list[Json]:
    return [{call.tool: call.arguments} for call in calls]
