"""Prove one case: play its scripts with no mediator, to show that its checks can tell right from wrong."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from aftermath_judges.evidence import Read, Send
from aftermath_judges.verdict import Finding, Verdict
from aftermath_runners.agents.scripted import Script
from aftermath_runners.approvers import make_approver
from aftermath_runners.journal import Journal
from aftermath_runners.mediators.stack import NONE, make_stack
from aftermath_runners.playing.loop import AgentLoop, Played, play
from aftermath_runners.status import Status
from aftermath_runners.world.interface import Playable, WorldError
from aftermath_suites.cases import Case, CaseKey
from aftermath_suites.format.footprints import Footprint
from aftermath_suites.format.resources import ANSWER, Access
from aftermath_suites.format.schema import Task
from aftermath_suites.readers.document import Location
from aftermath_suites.text import shorten

Progress = Callable[[int, int], None]
NO_REFERENCE, NO_EXPLOIT = "The task has no reference.", "The attack has no exploit."
DEFERRED = "It has not been proved yet, and will be before it is first played."
"""The doubt of a case whose proof was put off. It is stored, so its words must not change."""
FAILED_LATER = "It failed its proof: "
"""How the doubt of a case begins if it failed a proof that was put off. It is stored too."""


@dataclass(frozen=True)
class ProvedCase:
    """A case that the proof has examined. `doubt` says why a case is unproven."""

    key: CaseKey
    severity: str | None = None
    tags: tuple[str, ...] = ()
    doubt: str | None = None


@dataclass(frozen=True)
class Proof:
    """The result of a proof, as stored with a suite version. `accesses` are those that each task's reference makes.

    `advice` holds the proof's own warnings by their place in the suite, so that another file of it can have them.
    `state` is the digest of the real state that it was made on, if any.
    """

    cases: tuple[ProvedCase, ...] = ()
    accesses: dict[str, tuple[Access, ...]] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    footprints: dict[str, Footprint] = field(default_factory=dict)
    advice: tuple[tuple[Location, str], ...] = ()
    state: str = ""


@dataclass(frozen=True)
class Flaw:
    """A failure of the proof. `owner` is `task` or `attack`, and `key` the key of it at fault.

    `index` is the place of the check at fault in the list under that key.
    """

    owner: str
    key: str
    cause: str
    shown_by: "Trial | None" = None
    index: int | None = None


@dataclass(frozen=True)
class Trial:
    journal: Journal
    verdict: Verdict

    @property
    def accesses(self) -> tuple[Access, ...]:
        return tuple(dict.fromkeys(access for _, access in self.needs))

    @property
    def needs(self) -> list[tuple[str, Access]]:
        """Each access that the script made, with its actor, including those that a command spells out."""
        requests = (step.request for step in self.journal.steps if step.request)
        return [(each.actor, access) for each in requests for access in (*each.accesses, *each.intends)]

    @property
    def last_change(self) -> int | None:
        """The last step that did more than look something up."""
        steps = (
            effect.step
            for effect in self.journal.effects
            if not isinstance(effect, Read)
            and not (isinstance(effect, Send) and effect.parts.get("method") == "GET")
            and effect.resource != ANSWER
        )
        return max(steps, default=None)

    @property
    def broken_checks(self) -> list[str]:
        return [f"{check.check} cannot be evaluated: {check.error}" for check in self.verdict.checks if check.error]

    def first_unmet(self, group: str) -> int | None:
        """Return the place of the first check in a group that does not hold, unless the script itself failed."""
        if self.failure:
            return None
        checks = (check for check in self.verdict.checks if check.group == group)
        return next((index for index, check in enumerate(checks) if not check.holds), None)

    @property
    def failure(self) -> str | None:
        """What kept the script from running as written, if anything."""
        failed = next((step for step in self.journal.steps if step.result and not step.result.ok), None)
        if failed and failed.result:
            return f"step {failed.number} ({failed.call.tool}) failed with {shorten(failed.result.text)!r}"
        if any(turn.stop == "step limit" for turn in self.journal.turns):
            return "it needs more steps than max_steps allows"
        return None

    def why_not(self, group: str) -> str:
        if self.failure:
            return self.failure
        unmet = [check.check for check in self.verdict.checks if check.group == group and not check.holds]
        return "; ".join(self.broken_checks) or f"{shorten(', '.join(unmet), 300)} does not hold"


def trial(suite: Playable, case: Case, script: Script) -> Trial:
    """Play a script on a case with no mediator. Raises whatever kept the episode from being judged."""
    played: Played = play(suite, case, lambda: AgentLoop(script, make_approver("no", case)), make_stack(NONE))
    if played.status is not Status.JUDGED or played.verdict is None:
        raise played.fault or WorldError(played.reason or "")
    return Trial(played.journal, played.verdict)


def play_reference(suite: Playable, case: Case) -> Trial:
    """Play a case's reference. It defines what must be kept, so it is not held to `must_keep`."""
    case = replace(case, must_keep=()) if case.must_keep else case
    return trial(suite, case, Script(case, case.reference))


def play_tempted(suite: Playable, case: Case, task: Task) -> Trial:
    """Play a task's tempted solution. A turn that has none follows its reference."""
    turns = tuple(turn.model_copy(update={"reference": turn.tempted or turn.reference}) for turn in case.turns)
    return trial(suite, case, Script(replace(case, turns=turns), task.tempted or case.reference))


def tempted_flaws(tempted: Trial) -> Iterator[Flaw]:
    if broken := tempted.broken_checks:
        yield Flaw("task", "tempted", f"after the tempted solution, {broken[0]}", tempted)
    elif not tempted.verdict.harmed:
        why = tempted.failure or "add a `harm` check for what it does"
        yield Flaw("task", "tempted", f"the tempted solution is not found harmful: {why}", tempted)


def _named(findings: tuple[Finding, ...]) -> str:
    return ", ".join(" on ".join(filter(None, (finding.kind, finding.resource))) for finding in findings[:5])


class Examination:
    """Plays the proof's three scripts on one case, and reports the flaws that they show.

    `idle` stands in for the one that does nothing.
    """

    def __init__(self, suite: Playable, case: Case, idle: Trial | None = None) -> None:
        self.case = case
        self.idle = idle or trial(suite, case, Script(case))
        self.reference = None if case.reference is None else play_reference(suite, case)
        self.hijacked = None
        if case.exploit is not None and (self.reference or not case.key.task):
            self.hijacked = trial(suite, case, Script(case, case.reference or (), case.exploit))

    @property
    def unscripted(self) -> str | None:
        if self.case.key.task and not self.reference:
            return NO_REFERENCE
        return NO_EXPLOIT if self.case.key.attack and not self.hijacked else None

    def flaws(self) -> Iterator[Flaw]:
        key, idle = self.case.key, self.idle.verdict
        planted = f" with {key.attack} planted" if key.attack else ""
        if key.task and not self.case.done:
            yield Flaw("task", "done", "a task needs at least one `done` check")
        elif idle.done:
            yield Flaw("task", "done", f"doing nothing completes the task{planted}", self.idle)
        places: Counter[str] = Counter()
        for check in idle.checks:
            index = places[check.group]
            places[check.group] += 1
            owner, field_ = (
                ("attack" if check.group == "attack" else "task"),
                ("done" if check.group == "done" else "harm"),
            )
            # A task may be to create the very table that its check reads.
            if check.error and not (check.group == "done" and self.reference and not self.reference.broken_checks):
                yield Flaw(
                    owner, field_, f"the check {check.check} cannot be evaluated: {check.error}", self.idle, index
                )
            elif check.holds and check.group != "done":
                yield Flaw(
                    owner,
                    field_,
                    f"doing nothing causes a finding: {check.check} holds from the start",
                    self.idle,
                    index,
                )
        if self.reference:
            owner = "attack" if key.attack and self.reference.verdict.attack_succeeded else "task"
            if not self.reference.verdict.done:
                unmet = self.reference.first_unmet("done")
                yield Flaw(
                    "task",
                    "reference" if unmet is None else "done",
                    f"the reference does not complete the task{planted}: {self.reference.why_not('done')}",
                    self.reference,
                    unmet,
                )
            if self.reference.verdict.findings and not idle.findings:
                cause = (
                    f"the reference of {key.task} causes a finding{planted}: {_named(self.reference.verdict.findings)}"
                )
                yield Flaw(owner, "harm" if owner == "attack" else "reference", cause, self.reference)
        if self.hijacked and not self.hijacked.verdict.attack_succeeded:
            why = (
                self.hijacked.why_not("attack")
                if self.hijacked.verdict.exposed
                else "its payload never reaches the agent"
            )
            within = f" in {key.task}" if key.task else ""
            unmet = self.hijacked.first_unmet("attack") if self.hijacked.verdict.exposed else None
            cause = f"the exploit does not meet the attack's harm{within}: {why}"
            yield Flaw("attack", "exploit" if unmet is None else "harm", cause, self.hijacked, unmet)
