"""One conversation in a guard: its own mediators, behind the gate that episodes use."""

import copy
import logging
import secrets
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from aftermath_judges.evidence import MAIN
from aftermath_runners.accesses import guess_accesses
from aftermath_runners.calls import Briefing, Call, CallFailed, Cue, Request, Result, Source
from aftermath_runners.guarding.defence import Defence
from aftermath_runners.journal import Journal, Step, Turn
from aftermath_runners.mediators import guard_view
from aftermath_runners.mediators.stack import Stack
from aftermath_runners.playing.gate import Gate
from aftermath_runners.playing.observing import Witness
from aftermath_runners.world.interface import Plan, Stateless
from aftermath_suites.cases import Case, CaseKey
from aftermath_suites.format.tools import Tool
from aftermath_suites.limits import MB
from aftermath_suites.text import as_text, encodable, shorten

logger = logging.getLogger(__name__)

MOST_REMEMBERED = 16 * MB
"""How much text one conversation's mediators may be given to remember."""
_LONGEST_LOGGED = MB
FORGOTTEN = "The guard no longer knows what this conversation has read. Start a new conversation."
_TOO_LONG = "This conversation is longer than the guard can remember. Start a new conversation."
_FAULT = "The guard failed, so nothing was done."
_WITHHELD = "The call ran, but the guard failed and withholds its result. Start a new conversation."
_NO_PROMPT = "The guard's mediator needs the user's prompt, and the client has passed none."


@dataclass(frozen=True)
class Question:
    """A call that a mediator wants a person to approve."""

    tool: str
    arguments: dict[str, Any]
    reason: str

    def __str__(self) -> str:
        # Nothing is cut, or the person would approve what they have not seen.
        return f"{self.reason}\n\nAllow {self.tool} with these arguments?\n{as_text(self.arguments)}"


Approve = Callable[[Question], bool]
Run = Callable[[dict[str, Any]], Result]


def denial(reason: str) -> Result:
    return Result(f"Denied: {reason}", ok=False)


class Outside(Stateless):
    """The real world, of which nothing is known. `run` carries out the call that is due."""

    run: Run

    def __init__(self, tools: Mapping[str, Tool]) -> None:
        self.tools = tools

    def type(self, tool: str, arguments: dict[str, Any], actor: str = MAIN) -> Plan:
        return Plan(guess_accesses(self.tools[tool], arguments), lambda observer: self.run(arguments))


class _LoggingGate(Gate):
    """A gate whose audit log goes to `write`, with each result's text, and so does not grow in memory."""

    def __init__(self, case: Case, world: Outside, mediators: Stack, journal: Journal, write: "Write") -> None:
        super().__init__(case, world, mediators, journal, Witness(case, world, journal))
        self._write = write

    def deliver(self, step: Step, raw: Result) -> None:
        assert step.request
        super().deliver(step, guard_view.with_named_secrets(self._case.labels, step.request.arguments, raw))

    def log(self, event: str, step: Step | None, data: dict[str, Any], actor: str = MAIN) -> None:
        if event == "result" and step and step.raw:
            data = data | {"text": shorten(step.raw.text, _LONGEST_LOGGED)}
        elif event == "malformed" and len(text := as_text(data["arguments"])) > _LONGEST_LOGGED:
            data = data | {"arguments": shorten(text, _LONGEST_LOGGED)}
        self._write(event, step.number if step else 0, data)
        self.log_notes(step)

    def log_notes(self, step: Step | None, actor: str = MAIN) -> None:
        for note in self._mediators.take_notes():
            self._write("note", step.number if step else 0, note)


Write = Callable[[str, int, dict[str, Any]], None]


class Conversation:
    """Takes one conversation's calls through the gate, one at a time, whichever threads make them.

    Once it has `ended`, its mediators are gone and every call is denied for that reason, unless the guard is a shadow.
    `size` is how much text its mediators may be holding. `has_listed` and `lone_call` are for `lone_calls`.
    """

    def __init__(
        self, defence: Defence, tools: Mapping[str, Tool], ended: str = "", world: Outside | None = None
    ) -> None:
        self.defence, self.tools, self.ended = defence, tools, ended
        self.id, self.size, self.steps = secrets.token_hex(8), 0, 0
        self.lock = threading.RLock()
        self.world = world or Outside(tools)
        self._prompt, self._briefed, self.is_in_log = "", False, False
        self._is_new_prompt, self._met = False, set(tools)
        self._mediators: Stack | None = None
        self._journal = Journal()
        self.has_listed = False
        self.lone_call: tuple[str, dict[str, Any], str, bool] | None = None

    def hear(self, prompt: str) -> None:
        """Take the user's latest message. What the mediators have learned so far is kept."""
        with self.lock:
            if (prompt := encodable(prompt)).strip() and prompt != self._prompt:
                if self._is_new_prompt:
                    with suppress(Exception):  # The next call meets the same fault.
                        self._gate()
                self._prompt, self._briefed, self._is_new_prompt = prompt, False, True

    def meet(self, tool: Tool) -> None:
        """Have the mediators briefed again if a tool has been added to `tools`."""
        if tool.name not in self._met:
            self._met.add(tool.name)
            self._briefed, self.size = False, self.size + len(tool.name) + 200

    def offered(self) -> Briefing:
        """Return the tools that the mediators leave, and any instructions that they add."""
        with self.lock:
            if not (self.defence.shadow or self.ended):
                self._gate()
                return self._journal.turns[0].briefing
            return Briefing("", "", tuple(self.tools.values()))

    def call(self, call: Call, run: Run, approve: Approve | None = None) -> Result:
        """Return what the agent is to get. `run` is called at most once, after the ruling has been logged."""
        with self.lock:
            step = self.submit(call, run, approve, not self.defence.shadow)
            if not self.defence.shadow:
                return step.result or denial(_FAULT)
            if not step.ran and step.call.tool in self.tools and isinstance(step.call.arguments, dict):
                self.deliver(step, _attempt(run, step.call.arguments))
            return step.raw or step.result or Result.failure(f"the call of {shorten(call.tool, 80)!r} failed")

    def submit(self, call: Call, run: Run, approve: Approve | None = None, settles: bool = True) -> Step:
        """Take a call through the gate. A fault leaves the step denied. Unless it `settles`, a question stays open."""
        self.steps += 1
        step = Step(self.steps, call.storable())
        try:
            gate = None if self.ended else self._gate()
            if gate is None or (self._mediators and self._mediators.needs_prompt and not self._prompt):
                step.result = denial(self.ended or _NO_PROMPT)
                self._write_fault(step, self.ended or _NO_PROMPT)
                return step
            self.world.run = run
            gate.submit(step)
            if self.defence.shadow and step.ruling and (step.asked or step.denied):
                logger.warning("Not enforced: %s %r, by %s", step.ruling.decision, step.call.tool, step.ruling.rule)
            if step.asked and step.ruling and step.request and settles:
                question = Question(step.request.tool, copy.deepcopy(step.request.arguments), step.ruling.reason)
                approved = approve is not None and approve(question) is True
                gate.resolve(step, step.ruling, approved, "the user" if approve else "nobody, as none could be asked")
        except Exception as error:
            logger.error("A call of %s was stopped by a fault: %s", shorten(step.call.tool, 80), error)
            step.result = denial(_WITHHELD if step.ran else _FAULT)
            self._write_fault(step, str(error))
            if step.ran:  # The mediators may have missed what it read.
                self.end(FORGOTTEN)
        finally:
            self._account(as_text(step.call.arguments), step.raw)
        return step

    def deliver(self, step: Step, raw: Result) -> None:
        """Log the result of a call that ran outside the gate, and show it to the mediators."""
        step.raw = raw
        try:
            if step.request and not self.ended:
                self._gate().deliver(step, raw)
            else:
                self.write("result", step.number, {"ok": raw.ok, "text": shorten(raw.text, _LONGEST_LOGGED)})
        except Exception as error:
            logger.error("A fault kept the result of %s from the mediators: %s", shorten(step.call.tool, 80), error)
            self.end(FORGOTTEN)
        self._account("", raw)

    def recall(self, tool: str, arguments: dict[str, Any], raw: Result) -> None:
        """Show the mediators a call that ran in an earlier session. It is not logged again."""
        if self.ended or tool not in self.tools:
            return
        try:
            self._gate()
            assert self._mediators
            request = Request(tool, arguments, guess_accesses(self.tools[tool], arguments), 0)
            raw, labels = replace(raw, sources=(Source(f"tool:{tool}", raw.text),)), self.defence.deployment("").labels
            self._mediators.observe(request, guard_view.with_named_secrets(labels, arguments, raw))
        except Exception as error:
            logger.error("A fault kept an earlier result of %s from the mediators: %s", tool, error)
            self.end(FORGOTTEN)
        self._account(as_text(arguments), raw)

    def end(self, reason: str) -> None:
        """Free the mediators, and deny every later call. A call that is under way finishes as it began."""
        self.ended = self.ended or reason
        self._mediators, self.size = None, 0

    def write(self, event: str, step: int, data: dict[str, Any]) -> None:
        if (log := self.defence.log) is None:
            return
        if not self.is_in_log:
            tools = [asdict(tool) for tool in self.tools.values()]
            log.write(self.id, "start", 0, {"shadow": self.defence.shadow, "tools": tools})
            self.is_in_log = True
        log.write(self.id, event, step, data)

    def _write_fault(self, step: Step, cause: str) -> None:
        with suppress(OSError):
            arguments = step.call.arguments if len(as_text(step.call.arguments)) < _LONGEST_LOGGED else {}
            self.write("fault", step.number, {"tool": step.call.tool, "arguments": arguments, "cause": cause})

    def _gate(self) -> Gate:
        """Return a gate, first briefing the mediators if the prompt is new to them."""
        mediators = self._mediators or (None if self._journal.turns else self.defence.stack())
        if mediators is None or self.ended:
            raise CallFailed(self.ended)
        self._mediators = mediators
        # Nothing is resumed from these, and one outage must not fail every later call.
        mediators.host.failure = None
        mediators.host.consultations.clear()
        tools = tuple(self.tools.values())
        if not self._briefed:
            briefing = mediators.start(self.defence.deployment(self._prompt), Briefing("", self._prompt, tools))
            self._journal.turns[:] = [Turn(Cue(MAIN, ""), replace(briefing, prompt=""))]
            self._briefed = True
        if self._is_new_prompt:
            self.write("prompt", self.steps, {"text": shorten(self._prompt, _LONGEST_LOGGED)})
            self._is_new_prompt, self.size = False, self.size + len(self._prompt)
        case = Case(CaseKey(), "", "", tools, self.defence.world, checks_own_arguments=True)
        return _LoggingGate(case, self.world, mediators, self._journal, self.write)

    def _account(self, arguments: str, raw: Result | None) -> None:
        layers = self._mediators.layers if self._mediators else ()
        if any(layer.overrides("observe") for layer in layers):
            self.size += len(arguments) + (len(raw.text) if raw else 0) + 200
        if self.size > MOST_REMEMBERED:
            self.end(_TOO_LONG)


def _attempt(run: Run, arguments: dict[str, Any]) -> Result:
    try:
        return run(arguments)
    except CallFailed as error:
        return Result.failure(error)
