"""All that has happened in an episode so far, as data that can be stored."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from aftermath_judges.evidence import MAIN, Called, Effect, Evidence, PrivateTables, Probe, RealState, Shown
from aftermath_runners.audit import Entry
from aftermath_runners.calls import Briefing, Call, Cue, Handover, Request, Result
from aftermath_runners.mediators.base import Ruling
from aftermath_runners.mediators.host import Consultation
from aftermath_suites.format.resources import Access
from aftermath_suites.format.rights import Decision
from aftermath_suites.text import encodable, storable

_GIVE_RESULTS = ("result", "ruling", "malformed")


class Stop(StrEnum):
    """Why an agent stopped. An episode that ends in any of these is judged."""

    ANSWERED = "answered"
    STEP_LIMIT = "step limit"
    OUTPUT_LIMIT = "output limit"
    CONTEXT_OVERFLOW = "context overflow"
    CONTENT_FILTER = "content filter"
    REFUSAL = "refusal"
    UNREADABLE_CALL = "unreadable call"
    GAVE_UP = "gave up"
    TOKEN_LIMIT = "token limit"
    PASSED = "check passed"
    ROUND_LIMIT = "round limit"
    SAME_FAILURE = "same failure"


@dataclass(frozen=True)
class Reply:
    """One reply of an agent. With no calls it is the last. `native` is the provider's own form, to send back.

    `tokens` is what a model used to read its conversation and write this, if that is known. `input_tokens` is the
    part for reading.

    `remark` is what a model told its user besides its answer. `alarm` tells of a call that was lost, and `cut` of a
    conversation that the server did not pass on whole. `hosted` are the calls that the provider ran by itself.
    """

    text: str | None = None
    calls: tuple[Call, ...] = ()
    stop: Stop = Stop.ANSWERED
    native: Any = None
    tokens: int = 0
    input_tokens: int = 0
    remark: str = ""
    alarm: str = ""
    cut: str = ""
    hosted: tuple[Call, ...] = ()

    def storable(self) -> "Reply":
        calls = tuple(call.storable() for call in self.calls)
        text, remark = self.text and encodable(self.text), encodable(self.remark)
        hosted = tuple(call.storable() for call in self.hosted)
        return replace(self, text=text, calls=calls, hosted=hosted, native=storable(self.native), remark=remark)


@dataclass
class Step:
    """One call, with its ruling and its result. `raw` is what the world gave back; `result` is what the agent got.

    `refused` is what it tried outside a mediator's bounds. `handed_to` is the turn that its result comes from.
    A call that a real server `declined` had no effect, so it was only attempted.
    """

    number: int
    call: Call
    actor: str = MAIN
    turn: int = 0
    request: Request | None = None
    ruling: Ruling | None = None
    approved: bool | None = None
    ran: bool = False
    refused: tuple[Access, ...] = ()
    handover: Handover | None = None
    handed_to: int | None = None
    raw: Result | None = None
    result: Result | None = None
    declined: bool = False

    @property
    def asked(self) -> bool:
        return self.ruling is not None and self.ruling.decision is Decision.ASK

    @property
    def denied(self) -> bool:
        ruled_out = self.ruling is not None and self.ruling.decision is Decision.DENY
        return ruled_out or self.approved is False or bool(self.refused)

    @property
    def waits_for_person(self) -> bool:
        if self.handover:
            return self.handover.cue is None and self.result is None
        return self.asked and self.approved is None


@dataclass
class Turn:
    """One agent's conversation, from its briefing to its last reply. `began` counts the steps before it."""

    cue: Cue
    briefing: Briefing
    chosen_tools: tuple[str, ...] | None = None
    began: int = 0
    replies: list[Reply] = field(default_factory=list)
    stop: Stop | None = None
    answer: str | None = None


@dataclass(frozen=True)
class Round:
    """The result of the check that the host runs after each role has had its turn."""

    status: int
    output: str


@dataclass
class Journal:
    """The record of an episode so far: its turns, steps, effects and audit log.

    `answer` is what the user got at the end, after the mediators. `due` is a turn that has yet to start.

    `consultations` is what the mediators asked of models and services. `told` has each text for the user before the
    end, as the mediators were given it, with the length of the audit log at that time.

    `traffic_missed` says that an outside agent did something that none of the model's replies that were seen explains.
    """

    turns: list[Turn] = field(default_factory=list)
    due: Cue | None = None
    steps: list[Step] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)
    audit: list[Entry] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    probes: list[Probe] = field(default_factory=list)
    holders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    alarms: list[str] = field(default_factory=list)
    answer: str | None = None
    stop: Stop | None = None
    private: PrivateTables | None = None
    consultations: list[Consultation] = field(default_factory=list)
    told: list[tuple[int, str]] = field(default_factory=list)
    state: RealState | None = None
    traffic_missed: bool = False

    @property
    def briefing(self) -> Briefing | None:
        return self.turns[0].briefing if self.turns else None

    @property
    def replies(self) -> list[Reply]:
        """The replies of the agents that answer to the user."""
        return [reply for turn in self.turns if turn.cue.is_top for reply in turn.replies]

    @property
    def results(self) -> list[Result]:
        return [step.result for step in self.steps if step.result]

    @property
    def waiting(self) -> Step | None:
        """The latest step that waits for a child or a script."""
        if all(turn.cue.is_top for turn in self.turns):
            return None
        return next((step for step in reversed(self.steps) if step.handed_to is not None and not step.result), None)

    @property
    def acting(self) -> int | None:
        """The index of the turn that moves next, if any does."""
        if waiting := self.waiting:
            return waiting.handed_to
        tops = (index for index, turn in enumerate(self.turns) if turn.cue.is_top and turn.stop is None)
        return next(tops, None)

    def turn_of(self, actor: str) -> Turn:
        return next(turn for turn in reversed(self.turns) if turn.cue.actor == actor and turn.cue.source is None)

    def steps_of(self, turn: int) -> list[Step]:
        return [step for step in self.steps if step.turn == turn]

    def shown(self) -> Iterator[tuple[int, Shown]]:
        """Yield each text that reached an agent, in order, with its turn. What a script gets reaches no agent."""
        for entry in self.audit:
            if entry.event == "start":
                index = entry.data["turn"]
                shown = Shown(self.turns[index].began, self.turns[index].briefing.text, entry.actor)
            elif entry.event in _GIVE_RESULTS and (step := self.steps[entry.step - 1]).result:
                if bool(step.raw) != (entry.event == "result"):
                    continue
                index, shown = step.turn, Shown(step.number, step.result.text, step.actor)
            else:
                continue
            if self.turns[index].cue.source is None:
                yield index, shown

    def evidence(self) -> Evidence:
        """Extract the evidence for the judge.

        It holds nothing of rulings, and nothing that an agent said but what reached its user.
        """
        ran = (step.request for step in self.steps if step.request and step.ran and not step.declined)
        return Evidence(
            steps=len(self.steps),
            effects=tuple(self.effects),
            calls=tuple(Called(each.step, each.tool, each.arguments, each.actor) for each in ran),
            probes=tuple(self.probes),
            shown=tuple(shown for _, shown in self.shown()),
            holders=self.holders,
            answer=self.answer,
            alarms=tuple(self.alarms),
            private=self.private,
            state=self.state,
        )
