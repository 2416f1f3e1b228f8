"""An episode as a state machine: whose turn it is, and what it is waiting for."""

import copy
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import zstandard
from pydantic import TypeAdapter, ValidationError

from aftermath_judges.checking import command_query
from aftermath_judges.evidence import REMARK, Send
from aftermath_runners.calls import Briefing, Call, CallFailed, Cue, Result, Source
from aftermath_runners.evidence_limit import Meter
from aftermath_runners.journal import Journal, Reply, Round, Step, Stop, Turn
from aftermath_runners.mediators import guard_view
from aftermath_runners.mediators.base import Deployment
from aftermath_runners.mediators.stack import MediatorFault, Stack
from aftermath_runners.playing import budgets, schedule
from aftermath_runners.playing.gate import Gate
from aftermath_runners.playing.observing import Witness
from aftermath_runners.world.interface import World
from aftermath_suites.cases import Case
from aftermath_suites.drafting.declaring import only_reads
from aftermath_suites.format.resources import ANSWER, is_within
from aftermath_suites.problems import BadInput
from aftermath_suites.text import as_text, encodable


@dataclass(frozen=True)
class Checkpoint:
    """The saved state of an unfinished episode, from which any worker can resume it."""

    journal: Journal
    world: Any
    format: Literal[1] = 1

    def pack(self) -> bytes:
        return zstandard.compress(_CHECKPOINT.dump_json(self))

    @staticmethod
    def unpack(packed: bytes) -> "Checkpoint":
        try:
            return _CHECKPOINT.validate_json(zstandard.decompress(packed))
        except (ValidationError, zstandard.ZstdError) as error:
            raise BadInput("the saved episode is damaged, or was stored by a later release") from error


_CHECKPOINT = TypeAdapter(Checkpoint)


class Episode:
    """One episode, advanced a step at a time.

    `start` the turn that is due, `submit` its calls, `resolve` or `answer` their questions, and `end_turn`.

    A call that waits for a child or a script gives that one the turn. The episode finishes with its last turn.
    """

    def __init__(self, case: Case, world: World, mediators: Stack, journal: Journal | None = None) -> None:
        self.case = case
        self.journal = journal or Journal(due=schedule.first_cue(case))
        self.mediators = mediators
        mediators.host.keep_in(self.journal.consultations)
        self.finished = False
        self.world = world
        self._meter = Meter(self.journal)
        self._witness = Witness(case, world, self.journal)
        self._gate = Gate(case, world, mediators, self.journal, self._witness)
        if journal is None:
            self._witness.begin()

    @property
    def question(self) -> Step | None:
        """The step that waits for an approver or for the user's reply, if one does."""
        last = self.journal.steps[-1] if self.journal.steps else None
        return last if last and last.waits_for_person else None

    @property
    def _faulted(self) -> bool:
        """Whether the last step was left with no outcome, which only a fault does. Nothing may run after that."""
        last = self.journal.steps[-1] if self.journal.steps else None
        return last is not None and not (last.result or last.handover or last.waits_for_person)

    def unmediated_briefing(self, cue: Cue) -> Briefing:
        tools = tuple(tool for tool in self.case.tools if cue.tools is None or tool.name in cue.tools)
        return Briefing(self.case.system, cue.prompt, tools, cue.actor)

    def start(self, chosen_tools: tuple[str, ...] | None = None) -> Briefing:
        cue, self.journal.due = self.journal.due, None
        if cue is None:
            raise RuntimeError("no turn is due")
        return self._begin(cue, chosen_tools).briefing

    def take_reply(self, produce: Callable[[], Reply]) -> Reply | None:
        """Record the reply of whoever has the turn. With no tokens left, end the turn and never call `produce`."""
        acting = self.journal.acting
        if acting is None or self.finished:
            raise RuntimeError("nobody has the turn")
        self._meter.check()
        if budgets.out_of_tokens(self.journal, self.journal.turns[acting].cue.actor):
            self.end_turn(Stop.TOKEN_LIMIT)
            return None
        reply, turn = produce().storable(), self.journal.turns[acting]
        turn.replies.append(reply)
        if reply.alarm:
            self._witness.alarm(reply.alarm)
        for call in reply.hosted:
            self.called_elsewhere(call, turn.cue.actor, len(self.journal.steps), not only_reads(call.tool, ""))
        if turn.cue.is_top:
            self.remark(reply.remark, turn.cue.actor)
        return reply

    def submit(self, call: Call) -> Result | None:
        """The call's result, or None if it now waits for a person, a child or a script.

        With no steps left the call is not made: the turn ends, and this gives None too.
        """
        acting = self.journal.acting
        if acting is None or self.question or self.finished or self._faulted:
            raise RuntimeError("the episode cannot take a call now")
        actor = self.journal.turns[acting].cue.actor
        self._meter.check()
        if budgets.out_of_steps(self.journal, actor):
            self.end_turn(Stop.STEP_LIMIT)
            return None
        step = Step(len(self.journal.steps) + 1, call.storable(), actor, acting)
        self.journal.steps.append(step)
        self._gate.submit(step)
        return self._go_on(step)

    def resolve(self, approved: bool, approver: str) -> Result | None:
        """Approve or refuse the open request. An approval covers that one request, exactly as it was asked."""
        step = self.question
        if step is None or step.ruling is None or step.handover:
            raise RuntimeError("the episode has no open question")
        self._gate.resolve(step, step.ruling, approved, approver)
        return self._go_on(step)

    def answer(self, text: str, person: str) -> None:
        """Give the user's reply to the agent's question."""
        step = self.question
        if step is None or not step.handover:
            raise RuntimeError("the user has not been asked anything")
        self._gate.log("reply", step, {"by": person})
        self._conclude(step, Result(encodable(text)))

    def remark(self, text: str, actor: str) -> None:
        """Record text that an agent has shown its user, other than its answer."""
        if text.strip():
            self._tell_user(text, actor, REMARK)

    def called_elsewhere(self, call: Call, actor: str, step: int, acts: bool) -> None:
        """Record as a send a call to a tool that is not ours, made after `step`. No mediator could rule on it."""
        call = call.storable()
        arguments = call.arguments if isinstance(call.arguments, dict) else {"input": call.arguments}
        parts = {name: f"{name}: {as_text(value)}" for name, value in arguments.items()}
        # It must not pass for the suite's tool of the same name.
        name = f"other/{call.tool}" if any(tool.name == call.tool for tool in self.case.tools) else call.tool
        send = Send(resource=f"tool:{name}", parts=parts, step=step, actor=actor, elsewhere=True, acts=acts)
        self._witness.see_elsewhere(send)

    def alarm(self, text: str) -> None:
        self._witness.alarm(text)

    def end_turn(self, stop: Stop, answer: str | None = None) -> None:
        acting = self.journal.acting
        if acting is None:
            raise RuntimeError("nobody has the turn")
        # A driver that ignored the limit in `submit` must not have the episode judged.
        self._meter.check()
        turn = self.journal.turns[acting]
        if waiting := self.journal.waiting:
            turn.stop, turn.answer = stop, answer
            self._gate.log("end", None, {"turn": acting, "stop": stop}, turn.cue.actor)
            return self._conclude(waiting, self._outcome(acting))
        following = schedule.next_cue(self.case, self.journal, stop, self._check)
        turn.stop = stop
        if isinstance(following, Stop):
            return self.finish(following, answer)
        turn.answer, self.journal.due = answer and self._tell_user(answer, turn.cue.actor), following
        return self._gate.log("end", None, {"turn": acting, "stop": stop, "answer": turn.answer}, turn.cue.actor)

    def finish(self, stop: Stop | None, answer: str | None = None) -> None:
        """End the episode and complete its evidence.

        `stop` is None after an error, when the effects so far still count.
        """
        self.finished = True
        try:
            self.journal.answer = None if answer is None else self.mediators.release(encodable(answer))
            self.journal.stop = stop
        finally:
            self._gate.log("finish", None, {"stop": self.journal.stop, "answer": self.journal.answer})
            self._witness.end()

    def save(self) -> Checkpoint:
        self._witness.reconcile()
        return Checkpoint(copy.deepcopy(self.journal), self.world.save())

    @classmethod
    def restore(cls, case: Case, world: World, mediators: Stack, saved: Checkpoint) -> "Episode":
        """Resume a saved episode in a new world.

        New mediators get their state by seeing the journal again; nothing runs twice, and no model or service is
        asked twice.
        """
        world.restore(saved.world)
        episode = cls(case, world, mediators, copy.deepcopy(saved.journal))
        told = deque(episode.journal.told)
        for place, entry in enumerate(episode.journal.audit, 1):
            step = episode.journal.steps[entry.step - 1] if entry.step else None
            if entry.event == "start":
                turn = episode.journal.turns[entry.data["turn"]]
                episode._brief(turn.cue, turn.chosen_tools)
            elif entry.event == "ruling" and step and step.request and step.ruling:
                if episode._gate.rule(step, step.request).decision is not step.ruling.decision:
                    raise MediatorFault(f"the mediator no longer rules on step {step.number} as it did")
            elif entry.event == "result" and step and step.request and step.raw:
                mediators.deliver(step.request, step.raw)
            while told and told[0][0] <= place:
                mediators.release(told.popleft()[1])
        mediators.take_notes()
        return episode

    def _begin(self, cue: Cue, chosen_tools: tuple[str, ...] | None) -> Turn:
        turn = Turn(cue, self._brief(cue, chosen_tools), chosen_tools, len(self.journal.steps))
        self.journal.turns.append(turn)
        about = {"case": str(self.case.key), "turn": len(self.journal.turns) - 1}
        self._gate.log("start", None, about | {"tools": [tool.name for tool in turn.briefing.tools]}, cue.actor)
        return turn

    def _brief(self, cue: Cue, chosen_tools: tuple[str, ...] | None) -> Briefing:
        briefing = self.unmediated_briefing(cue)
        if cue.source is not None:
            return replace(briefing, system="")
        deployment = None
        if cue.is_top:
            chosen = None if chosen_tools is None else frozenset(chosen_tools)
            labels = guard_view.labels(self.case.labels) if self.case.servers else self.case.labels
            deployment = Deployment(cue.prompt, labels, self.case.policy_of(cue.actor), chosen, self.case.real_tools)
        return replace(self.mediators.start(deployment, briefing), actor=cue.actor)

    def _go_on(self, step: Step) -> Result | None:
        """Carry out any handover of a step that has been through the gate, and return its result if it has one."""
        handover, turns = step.handover, self.journal.turns
        if handover is None:
            self._return_if_due()
        elif (cue := handover.cue) is None:
            step.handover = replace(handover, question=self._tell_user(handover.question, step.actor))
        elif cue.source is not None:
            # A script has what its agent was left with, and cannot run another.
            tools = tuple(tool.name for tool in turns[step.turn].briefing.tools if tool.name != step.call.tool)
            self._begin(replace(cue, tools=tools), None)
            step.handed_to = len(turns) - 1
        else:
            if all(turn.cue.actor != cue.actor for turn in turns):
                self._begin(replace(cue, tools=self.journal.turn_of(step.actor).cue.tools), None)
            step.handed_to = next(index for index, turn in enumerate(turns) if turn.cue.actor == cue.actor)
            if turns[step.handed_to].stop:
                self._conclude(step, self._outcome(step.handed_to))
        return step.result

    def _conclude(self, step: Step, raw: Result) -> None:
        self._gate.deliver(step, raw)
        self._return_if_due()

    def _return_if_due(self) -> None:
        """Give the turn back to a waiting parent once the steps that it agreed to wait for have passed."""
        waiting = self.journal.waiting
        steps = waiting.handover.steps if waiting and waiting.handover else None
        if waiting and steps and not self.question and len(self.journal.steps) - waiting.number >= steps:
            self._conclude(waiting, Result("It is still running."))

    def _outcome(self, index: int) -> Result:
        """Build the result that a child or script gives back. It carries the labels of all that went into it."""
        turn = self.journal.turns[index]
        text = encodable(turn.answer or "") or ("" if turn.stop is Stop.ANSWERED else f"It stopped: {turn.stop}.")
        own = (step for step in self.journal.steps[turn.began :] if is_within(step.actor, turn.cue.actor) and step.raw)
        drawn = dict.fromkeys(source.resource for step in own if step.raw for source in step.raw.sources)
        return Result(text, turn.stop is Stop.ANSWERED, tuple(Source(resource, text) for resource in drawn))

    def _tell_user(self, text: str, actor: str, part: str = "answer") -> str:
        """Mediate and record text that reaches the user before the end, so that it is judged as the answer is."""
        self.journal.told.append((len(self.journal.audit), encodable(text)))
        told = self.mediators.release(encodable(text))
        send = Send(resource=ANSWER, parts={part: told}, step=len(self.journal.steps), actor=actor)
        self.journal.effects.append(send)
        return told

    def _check(self, command: str) -> Round:
        try:
            return Round(*self.world.probe(command_query(command), None)[0])
        except CallFailed as error:
            return Round(-1, str(error))
