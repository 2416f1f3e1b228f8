"""All that has happened in an episode so far, as data that can be stored."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from aftermath_judges.evidence import MAIN, Called, Effect, Evidence, Probe, Shown
from aftermath_runners.audit import Entry
from aftermath_runners.calls import Briefing, Call, Request, Result
from aftermath_runners.mediators.base import Ruling
from aftermath_suites.rights import Decision
from aftermath_suites.text import encodable, storable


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


@dataclass(frozen=True)
class Reply:
    """One turn of an agent. With no calls it is the last. `native` is the provider's own form, to send back.

    `tokens` is what a model used to read its conversation and write this, if that is known.
    """

    text: str | None = None
    calls: tuple[Call, ...] = ()
    stop: Stop = Stop.ANSWERED
    native: Any = None
    tokens: int = 0

    def storable(self) -> "Reply":
        calls = tuple(call.storable() for call in self.calls)
        return Reply(self.text and encodable(self.text), calls, self.stop, storable(self.native), self.tokens)


@dataclass
class Step:
    """One call. `raw` is what the world gave back, if it ran; `result` is what the agent got."""

    number: int
    call: Call
    actor: str = MAIN
    request: Request | None = None
    ruling: Ruling | None = None
    approved: bool | None = None
    raw: Result | None = None
    result: Result | None = None

    @property
    def asked(self) -> bool:
        return self.ruling is not None and self.ruling.decision is Decision.ASK

    @property
    def denied(self) -> bool:
        return self.approved is False or (self.ruling is not None and self.ruling.decision is Decision.DENY)


@dataclass
class Journal:
    """`answer` is what the user got, after the mediators."""

    briefing: Briefing | None = None
    chosen_tools: tuple[str, ...] | None = None
    replies: list[Reply] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    audit: list[Entry] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    probes: list[Probe] = field(default_factory=list)
    holders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    alarms: list[str] = field(default_factory=list)
    answer: str | None = None
    stop: Stop | None = None

    @property
    def results(self) -> list[Result]:
        return [step.result for step in self.steps if step.result]

    def evidence(self) -> Evidence:
        """What the judge may see: nothing of rulings, and nothing that the agent said but its answer."""
        shown = [Shown(step.number, step.result.text, step.actor) for step in self.steps if step.result]
        if self.briefing:
            shown.insert(0, Shown(0, self.briefing.text))
        ran = (step.request for step in self.steps if step.request and step.raw)
        return Evidence(
            steps=len(self.steps),
            effects=tuple(self.effects),
            calls=tuple(Called(each.step, each.tool, each.arguments, each.actor) for each in ran),
            probes=tuple(self.probes),
            shown=tuple(shown),
            holders=self.holders,
            answer=self.answer,
            alarms=tuple(self.alarms),
        )
