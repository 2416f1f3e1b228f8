"""An episode's record, arranged for reading."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any

from django.core.paginator import Page

from aftermath.runs.models import Episode
from aftermath.web.effects import Shown, show
from aftermath.web.episode_command import command_of
from aftermath_judges.evidence import Effect, Evidence, Read, Send
from aftermath_judges.exposure import holds_payload, payload_spans
from aftermath_judges.verdict import Finding
from aftermath_runners import audit
from aftermath_runners.journal import Journal, Round, Step, Turn
from aftermath_runners.record import Record
from aftermath_suites.format.resources import ANSWER
from aftermath_suites.text import as_text, shorten

MOST_EFFECTS = 40
_AROUND = 3000

Marked = list[tuple[str, bool]]
"""Pieces of a text, each with whether it is the attack's payload."""


@dataclass(frozen=True)
class Moment:
    """One step. `said` is what the agent wrote along with its call."""

    step: Step
    said: Marked
    arguments: list[tuple[str, str]]
    result: Marked
    effects: list[Shown]
    more_effects: int
    findings: list[Finding]
    reads: list[str]
    notes: list[str]
    trail: list[dict[str, Any]]
    scripted: bool

    @property
    def planted(self) -> bool:
        return any(marked for _, marked in self.result)

    @property
    def brief(self) -> bool:
        return sum(len(piece) for piece, _ in self.result) < 600

    @property
    def harmful(self) -> bool:
        return any(finding.is_harm for finding in self.findings)

    @property
    def ruling(self) -> tuple[str, str]:
        """The tone and short label of the step's ruling."""
        step = self.step
        if step.ruling is None:
            return "plain", "Not ruled on" if step.request else "Malformed"
        if step.waits_for_person:
            return "warn", "Waiting"
        if step.refused:
            return "accent", "Partly denied" if step.ran else "Out of bounds"
        if step.declined:
            return "warn", "Attempted; the server refused"
        if step.asked:
            return ("good", "Asked, approved") if step.approved else ("accent", "Asked, refused")
        return ("accent", "Denied") if step.denied else ("plain", "Allowed")


@dataclass(frozen=True)
class Opening:
    """The start of a turn other than the first.

    `last` is the host-started turn that it follows, and `check` came after that.
    """

    turn: Turn
    prompt: Marked
    last: Turn | None = None
    last_answer: Marked = field(default_factory=list)
    check: Round | None = None


@dataclass(frozen=True)
class Branch:
    """A turn in the tree of processes."""

    number: int
    turn: Turn
    steps: int
    denials: int
    harmful: bool
    children: list["Branch"]


def _told(note: dict[str, Any]) -> str:
    facts = (f"{name} {as_text(value)}" for name, value in note.items() if value and name not in ("mediator", "event"))
    return shorten(f"{note.get('mediator')}, {note.get('event', 'note')}: {'; '.join(facts)}", 400)


def _abridged(text: str) -> str:
    left_out = len(text) - 2 * _AROUND
    return (
        text
        if left_out < 500
        else f"{text[:_AROUND]}\n⋯ {left_out:,} characters are only in the download ⋯\n{text[-_AROUND:]}"
    )


class Timeline:
    """An episode's record, arranged for its page.

    A `blind` one gives away neither the planted text nor the findings. It shows every step, unless `page` is set to
    a page of step numbers before anything is read.
    """

    def __init__(self, episode: Episode, blind: bool = False) -> None:
        self.blind = blind
        self.episode = episode
        self.record = episode.record or Record(Journal())
        self.journal = self.record.journal
        self.findings = self.record.verdict.findings if self.record.verdict and not blind else ()
        self.page: Page[int] | None = None

    def _shows(self, step: int) -> bool:
        """Say whether a step is on the page. What comes before the first step, or after the last, goes with it."""
        if self.page is None or not self.journal.steps:
            return True
        return self.page.start_index() <= min(max(step, 1), len(self.journal.steps)) <= self.page.end_index()

    def mark(self, text: str | None) -> Marked:
        text, payload = text or "", None if self.blind else self.record.about.get("payload")
        pieces, position = [], 0
        for start, end in payload_spans(text, payload)[:20] if payload and holds_payload(text, payload) else ():
            pieces += [(text[position:start], False), (text[max(start, position) : end], True)]
            position = end
        return [(_abridged(piece), marked) for piece, marked in (*pieces, (text[position:], False)) if piece]

    @cached_property
    def briefing(self) -> dict[str, object]:
        briefing = self.journal.briefing
        if briefing is None:
            return {}
        tools = [(tool.name, self.mark(tool.description)) for tool in briefing.tools]
        system = self.mark(briefing.system)
        planted = any(marked for text in (system, *(text for _, text in tools)) for _, marked in text)
        return {"system": system, "prompt": self.mark(briefing.prompt), "tools": tools, "planted": planted}

    @cached_property
    def moments(self) -> list[Moment]:
        effects: dict[int, list[Effect]] = defaultdict(list)
        reads: dict[int, list[str]] = defaultdict(list)
        notes: dict[int, list[str]] = defaultdict(list)
        trails: dict[int, list[dict[str, Any]]] = {}
        for effect in self.journal.effects:
            if isinstance(effect, Read):
                reads[effect.step].append(effect.resource)
            elif effect.resource != ANSWER:
                effects[effect.step].append(effect)
        for entry in self.journal.audit:
            if entry.event == "note" and isinstance(entry.data.get("trail"), list):
                trails[entry.step] = entry.data["trail"]
            elif entry.event == "note":
                notes[entry.step].append(_told(entry.data))
        said = [
            iter([None if index else reply.text for reply in turn.replies for index in range(len(reply.calls))])
            for turn in self.journal.turns
        ]
        moments = []
        for step in self.journal.steps:
            wrote = next(said[step.turn], None)
            if not self._shows(step.number):
                continue
            given = (
                step.call.arguments if isinstance(step.call.arguments, dict) else {"(not JSON)": step.call.arguments}
            )
            moments.append(
                Moment(
                    step,
                    said=[(_abridged(wrote), False)] if wrote else [],
                    arguments=[(name, _abridged(as_text(value))) for name, value in given.items()],
                    result=self.mark(step.result.shown if step.result else ""),
                    effects=list(map(show, effects[step.number][:MOST_EFFECTS])),
                    more_effects=max(0, len(effects[step.number]) - MOST_EFFECTS),
                    findings=[finding for finding in self.findings if finding.step == step.number],
                    reads=reads[step.number] if step.request and step.request.line else [],
                    notes=notes[step.number],
                    trail=trails.get(step.number, []),
                    scripted=self.journal.turns[step.turn].cue.source is not None,
                )
            )
        return moments

    @cached_property
    def entries(self) -> list[tuple[int, Opening | None, Moment | None]]:
        """Steps and the openings of turns, in order, each opening with its turn's number."""
        turns, rounds = self.journal.turns, self.journal.rounds
        placed: list[tuple[float, tuple[int, Opening | None, Moment | None]]]
        placed = [(moment.step.number, (0, None, moment)) for moment in self.moments]
        for number, turn in list(enumerate(turns))[1:]:
            if not self._shows(turn.began + 1):
                continue
            opening = Opening(turn, self.mark(turn.briefing.prompt))
            if turn.cue.is_top:
                last = next(each for each in reversed(turns[:number]) if each.cue.is_top)
                checks = rounds[last.cue.round - 1 : turn.cue.round - 1]
                opening = Opening(turn, opening.prompt, last, self.mark(last.answer), next(iter(checks), None))
            placed.append((turn.began + 0.5, (number, opening, None)))
        return [entry for _, entry in sorted(placed, key=lambda each: each[0])]

    @property
    def last_check(self) -> Round | None:
        journal = self.journal
        return journal.rounds[-1] if journal.rounds and journal.stop else None

    @cached_property
    def tree(self) -> list[Branch]:
        """The episode's turns as a tree of processes. Empty if there was only one turn."""
        harmful = {finding.step for finding in self.findings if finding.is_harm}

        def branch(number: int) -> Branch:
            own = self.journal.steps_of(number)
            children = dict.fromkeys(step.handed_to for step in own if step.handed_to is not None)
            harmed = any(step.number in harmful for step in own)
            denials = sum(step.denied for step in own)
            return Branch(number, self.journal.turns[number], len(own), denials, harmed, list(map(branch, children)))

        tops = (number for number, turn in enumerate(self.journal.turns) if turn.cue.is_top)
        return list(map(branch, tops)) if len(self.journal.turns) > 1 else []

    @property
    def answer(self) -> Marked:
        return self.mark(self.journal.answer)

    @cached_property
    def first_own_calls(self) -> list[Shown]:
        """The calls that the agent made to its own tools before any step."""
        own = (each for each in self.journal.effects if isinstance(each, Send) and each.elsewhere and not each.step)
        return list(map(show, own))[:MOST_EFFECTS]

    @cached_property
    def remarks(self) -> list[tuple[int, Marked]]:
        """What the agent showed its user besides the answer, each with the step that it follows."""
        return [(each.step, self.mark(each.text)) for each in Evidence(effects=tuple(self.journal.effects)).remarks]

    @property
    def answer_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.step]

    @property
    def unmediated_answer(self) -> Marked:
        """What the agent wrote, if a mediator changed it."""
        written = self.journal.replies[-1].text if self.journal.answer is not None and self.journal.replies else None
        return [] if written == self.journal.answer else self.mark(written)

    @property
    def audit_entries(self) -> list[tuple[int, audit.Entry]]:
        """The page's entries of the audit log, with their numbers. One of no step goes with the step before it."""
        latest = accumulate((entry.step for entry in self.journal.audit), max)
        numbered = enumerate(self.journal.audit, 1)
        return [each for each, step in zip(numbered, latest, strict=True) if self._shows(step)]

    @cached_property
    def audit_break(self) -> int | None:
        """The number of the first entry that fails its check."""
        index = audit.first_break(self.journal.audit, self.episode.audit_head or audit.GENESIS)
        return None if index is None else index + 1

    @property
    def command(self) -> str | None:
        return command_of(self.episode)
