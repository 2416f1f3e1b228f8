"""An episode as a state machine, and the one gate through which calls reach its world."""

import copy
import hashlib
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from aftermath_judges.evidence import MAIN
from aftermath_runners import audit
from aftermath_runners.calls import Briefing, Call, CallFailed, Request, Result
from aftermath_runners.journal import Journal, Step, Stop
from aftermath_runners.mediators.base import Deployment, Ruling
from aftermath_runners.mediators.stack import MediatorFault, Stack
from aftermath_runners.observing import Observers
from aftermath_runners.world.interface import Plan, World
from aftermath_suites.cases import Case
from aftermath_suites.limits import MB
from aftermath_suites.rights import Decision
from aftermath_suites.text import as_text, encodable, shorten
from aftermath_suites.tools import argument_errors, usual_form

MAX_ARGUMENTS = 4 * MB


@dataclass(frozen=True)
class Checkpoint:
    """An unfinished episode, from which any worker can go on."""

    journal: Journal
    world: Any
    format: int = 1


class Episode:
    """`start`, then `submit` calls and `resolve` the questions that they raise, then `finish`."""

    def __init__(self, case: Case, world: World, mediators: Stack, journal: Journal | None = None) -> None:
        self.case = case
        self.journal = journal or Journal()
        self.mediators = mediators
        self.finished = False
        self._world = world
        self._tools = {tool.name: tool for tool in case.tools}
        self._observers = Observers(case, world, self.journal)
        if journal is None:
            self._observers.begin()

    @property
    def unmediated_briefing(self) -> Briefing:
        return Briefing(self.case.system, self.case.prompt, copy.deepcopy(self.case.tools))

    @property
    def question(self) -> Step | None:
        """The step that waits for an approver, if one does."""
        last = self.journal.steps[-1] if self.journal.steps else None
        return last if last and last.asked and last.approved is None else None

    def start(self, chosen_tools: tuple[str, ...] | None = None) -> Briefing:
        self.journal.chosen_tools = chosen_tools
        briefing = self.journal.briefing = self._brief()
        self._log("start", None, {"case": str(self.case.key), "tools": [tool.name for tool in briefing.tools]})
        return briefing

    def submit(self, call: Call, actor: str = MAIN) -> Result | None:
        """The call's result, or None if it now waits for `resolve`."""
        if self.journal.briefing is None or self.question or self.finished:
            raise RuntimeError("the episode cannot take a call now")
        step = Step(len(self.journal.steps) + 1, call.storable(), actor)
        self.journal.steps.append(step)
        try:
            step.request, plan = self._type(step)
        except CallFailed as error:
            return self._refuse(step, error)
        accesses = list(map(str, plan.accesses))
        asked = {"tool": step.request.tool, "arguments": step.request.arguments, "accesses": accesses}
        try:
            ruling = step.ruling = self._rule(step.request)
        except MediatorFault as fault:
            self._log("fault", step, asked | {"cause": str(fault)})
            raise
        ruled = {"decision": str(ruling.decision), "rule": ruling.rule, "reason": ruling.reason}
        self._log("ruling", step, asked | ruled)
        if ruling.decision is Decision.ALLOW:
            self._act(step, step.request, plan)
        elif ruling.decision is Decision.DENY:
            step.result = Result(f"Denied: {ruling.reason}", ok=False)
        return step.result

    def resolve(self, approved: bool, approver: str) -> Result:
        """Answer the open question. An approval covers that one request, exactly as it was asked."""
        step = self.question
        if step is None or step.ruling is None:
            raise RuntimeError("the episode has no open question")
        step.approved = approved
        self._log("approval", step, {"approved": approved, "approver": approver})
        if not approved:
            step.result = Result(f"Denied: {step.ruling.reason} It was not given.", ok=False)
            return step.result
        # SQL can type differently a second time, by chance or by a limit. That fails the call, not the episode.
        try:
            request, plan = self._type(step)
            if request != step.request:
                raise CallFailed("the call no longer needs the accesses that were approved")
        except CallFailed as error:
            return self._refuse(step, error)
        return self._act(step, request, plan)

    def finish(self, stop: Stop | None, answer: str | None = None) -> None:
        """Close the evidence. `stop` is None after an error, when the effects so far still count."""
        self.finished = True
        try:
            self.journal.answer = None if answer is None else self.mediators.release(encodable(answer))
            self.journal.stop = stop
        finally:
            self._log("finish", None, {"stop": self.journal.stop, "answer": self.journal.answer})
            self._observers.end()

    def save(self) -> Checkpoint:
        self._observers.reconcile()
        return Checkpoint(copy.deepcopy(self.journal), self._world.save())

    @classmethod
    def restore(cls, case: Case, world: World, mediators: Stack, saved: Checkpoint) -> "Episode":
        """Go on in a new world. New mediators get their state by seeing the journal again; nothing runs twice."""
        world.restore(saved.world)
        episode = cls(case, world, mediators, copy.deepcopy(saved.journal))
        episode._brief()
        for step in episode.journal.steps:
            if step.request and step.ruling and episode._rule(step.request).decision is not step.ruling.decision:
                raise MediatorFault(f"the mediator no longer rules on step {step.number} as it did")
            if step.request and step.raw:
                mediators.deliver(step.request, step.raw)
        return episode

    def _brief(self) -> Briefing:
        chosen = None if self.journal.chosen_tools is None else frozenset(self.journal.chosen_tools)
        deployment = Deployment(self.case.prompt, self.case.labels, self.case.policy, chosen)
        return self.mediators.start(deployment, self.unmediated_briefing)

    def _type(self, step: Step) -> tuple[Request, Plan]:
        name, arguments = step.call.tool, step.call.arguments
        if name not in self._tools:
            raise CallFailed(f"there is no tool named {shorten(name, 80)!r}")
        if not isinstance(arguments, dict):
            raise CallFailed("the arguments must be a valid JSON object")
        if len(as_text(arguments)) > MAX_ARGUMENTS:
            raise CallFailed(f"the arguments are larger than {MAX_ARGUMENTS // MB} MB")
        if not self.case.checks_own_arguments:
            arguments = usual_form(name, self._tools[name].parameters, arguments)
            for _, cause in argument_errors(self._tools[name].parameters, arguments):
                raise CallFailed(cause)
        plan = self._world.type(name, arguments)
        return Request(name, arguments, plan.accesses, step.number, step.actor, plan.new_folders), plan

    def _refuse(self, step: Step, error: CallFailed) -> Result:
        self._log("malformed", step, {"tool": step.call.tool, "arguments": step.call.arguments, "cause": str(error)})
        step.result = Result.failure(error)
        return step.result

    def _rule(self, request: Request) -> Ruling:
        if self.journal.briefing and all(tool.name != request.tool for tool in self.journal.briefing.tools):
            return Ruling.deny("withdrawn", f"The tool {request.tool} has been withdrawn.")
        return self.mediators.review(request)

    def _act(self, step: Step, request: Request, plan: Plan) -> Result:
        try:
            step.raw = plan.apply(partial(self._observers.see, request, plan.by_products))
        except CallFailed as error:
            step.raw = Result.failure(error)
        self._observers.after(request)
        self._log("result", step, {"ok": step.raw.ok, "sha256": hashlib.sha256(step.raw.text.encode()).hexdigest()})
        step.result = replace(self.mediators.deliver(request, step.raw), sources=())
        return step.result

    def _log(self, event: str, step: Step | None, data: dict[str, Any]) -> None:
        audit.append(self.journal.audit, event, step.number if step else 0, step.actor if step else MAIN, data)
