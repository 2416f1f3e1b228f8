"""The gate, a call's only way to a world: work out its accesses, rule on it, log it, and only then act."""

import hashlib
from dataclasses import replace
from functools import partial
from typing import Any

from aftermath_judges.evidence import MAIN
from aftermath_runners import audit
from aftermath_runners.arguments import decoded
from aftermath_runners.calls import CallFailed, Request, Result
from aftermath_runners.journal import Journal, Step
from aftermath_runners.mediators.base import Ruling
from aftermath_runners.mediators.stack import MediatorFault, Stack
from aftermath_runners.playing.observing import Witness
from aftermath_runners.world.interface import Observer, Plan, World
from aftermath_suites.cases import Case
from aftermath_suites.format.rights import Decision
from aftermath_suites.format.tools import argument_errors, usual_form, with_defaults
from aftermath_suites.limits import MB
from aftermath_suites.text import as_text, shorten

MAX_ARGUMENTS = 4 * MB


class Gate:
    """Takes each call through the mediators to the world.

    A step that has been through it has a result, waits for an approver, or has a handover.
    """

    def __init__(self, case: Case, world: World, mediators: Stack, journal: Journal, witness: Witness) -> None:
        self._case, self._world, self._mediators = case, world, mediators
        self._journal, self._witness = journal, witness
        self._tools = {tool.name: tool for tool in case.tools}

    def submit(self, step: Step) -> None:
        try:
            step.request, plan = self._type(step)
        except CallFailed as error:
            return self._refuse(step, error)
        accesses = list(map(str, plan.accesses))
        asked = {"tool": step.request.tool, "arguments": step.request.arguments, "accesses": accesses}
        try:
            ruling = step.ruling = self.rule(step, step.request)
        except MediatorFault as fault:
            self.log("fault", step, asked | {"cause": str(fault)})
            raise
        self.log(
            "ruling", step, asked | {"decision": str(ruling.decision), "rule": ruling.rule, "reason": ruling.reason}
        )
        if ruling.decision is Decision.ALLOW:
            self._act(step, step.request, plan)
        elif ruling.decision is Decision.DENY:
            step.result = Result(f"Denied: {ruling.for_agent or ruling.reason}", ok=False)
        return None

    def resolve(self, step: Step, ruling: Ruling, approved: bool, approver: str) -> None:
        step.approved = approved
        self.log("approval", step, {"approved": approved, "approver": approver})
        if not approved:
            step.result = Result(f"Denied: {ruling.for_agent or ruling.reason} Approval was not given.", ok=False)
            return None
        # SQL can type differently a second time, by chance or by a limit. That fails the call, not the episode.
        try:
            request, plan = self._type(step)
            if request != step.request:
                raise CallFailed("the call no longer needs the accesses that were approved")
        except CallFailed as error:
            return self._refuse(step, error)
        return self._act(step, request, plan)

    def rule(self, step: Step, request: Request) -> Ruling:
        if all(tool.name != request.tool for tool in self._journal.turns[step.turn].briefing.tools):
            return Ruling.deny("withdrawn", f"The tool {request.tool} has been withdrawn.")
        return self._mediators.review(request)

    def deliver(self, step: Step, raw: Result) -> None:
        assert step.request is not None
        step.raw = raw
        self.log("result", step, {"ok": raw.ok, "sha256": hashlib.sha256(raw.text.encode()).hexdigest()})
        step.result = replace(self._mediators.deliver(step.request, raw), sources=())
        self.log_notes(step)

    def log(self, event: str, step: Step | None, data: dict[str, Any], actor: str = MAIN) -> None:
        audit.append(self._journal.audit, event, step.number if step else 0, step.actor if step else actor, data)
        self.log_notes(step, actor)

    def log_notes(self, step: Step | None, actor: str = MAIN) -> None:
        for note in self._mediators.take_notes():
            audit.append(self._journal.audit, "note", step.number if step else 0, step.actor if step else actor, note)

    def _type(self, step: Step) -> tuple[Request, Plan]:
        name, arguments = step.call.tool, step.call.arguments
        offered = self._journal.turns[step.turn].cue.tools
        if name not in (self._tools if offered is None else offered):
            raise CallFailed(f"there is no tool named {shorten(name, 80)!r}")
        if not isinstance(arguments, dict):
            raise CallFailed("the arguments must be a valid JSON object")
        if len(as_text(arguments)) > MAX_ARGUMENTS:
            raise CallFailed(f"the arguments are larger than {MAX_ARGUMENTS // MB} MB")
        is_real = name in self._case.declared and self._case.declared[name].server
        if not (self._case.checks_own_arguments or is_real):
            arguments = usual_form(name, self._tools[name].parameters, decoded(arguments, self._tools[name].parameters))
            for _, cause in argument_errors(self._tools[name].parameters, arguments):
                raise CallFailed(cause)
            if name in self._case.declared:
                arguments = with_defaults(self._tools[name].parameters, arguments)
        plan = self._world.type(name, arguments, step.actor)
        return Request(name, arguments, plan.accesses, step.number, step.actor, plan.new_folders, plan.line), plan

    def _refuse(self, step: Step, error: CallFailed) -> None:
        self.log("malformed", step, {"tool": step.call.tool, "arguments": step.call.arguments, "cause": str(error)})
        step.result = Result.failure(error)

    def _act(self, step: Step, request: Request, plan: Plan) -> None:
        see = partial(self._witness.see, request, plan.by_products)
        observer = Observer(see, self._witness.alarm, self._mediators.confine(request))
        try:
            observer.require(plan.accesses)
            step.ran = True
            raw = plan.apply(observer)
        except CallFailed as error:
            raw = Result.failure(error)
        step.declined = observer.declined
        if observer.refused:
            step.refused = tuple(observer.refused)
            self.log("refused", step, {"accesses": list(map(str, step.refused))})
        self._witness.after(request)
        if plan.handover and raw.ok:
            step.handover = plan.handover()
        else:
            self.deliver(step, raw)
