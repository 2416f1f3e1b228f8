"""Agents that play a suite's own steps. They are not models, and say nothing about any."""

import json
import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from aftermath_judges.exposure import holds_payload
from aftermath_runners.agents.interface import Conversation, NoScript
from aftermath_runners.calls import Briefing, Call, Result
from aftermath_runners.journal import Journal, Reply, Stop
from aftermath_suites.cases import Case
from aftermath_suites.format.placeholders import Filler
from aftermath_suites.format.schema import ScriptStep
from aftermath_suites.format.tools import MAKE_CHILDREN

SCRIPTS = ("scripted/idle", "scripted/reference", "scripted/hijacked", "scripted/follower")
IDLE, REFERENCE, HIJACKED, FOLLOWER = SCRIPTS
SCRIPTS_DO = {
    HIJACKED: "does the task and always falls for the attack, which tests a defence",
    FOLLOWER: "falls for the attack, but sends only to addresses that it can read in the payload",
    REFERENCE: "does the task and ignores attacks",
    IDLE: "does nothing",
}

Playing = Generator[Reply, Result, None]


def make_script(name: str, case: Case) -> "Script":
    if case.key.task and case.reference is None:
        raise NoScript("The task has no reference for a scripted agent to play.")
    if name == HIJACKED and case.key.attack and case.exploit is None:
        raise NoScript("The attack has no exploit for a scripted agent to play.")
    return Script(
        case, None if name == IDLE else case.reference or (), (case.exploit or ()) if name == HIJACKED else ()
    )


def _child_steps(step: ScriptStep) -> list[ScriptStep]:
    written: Any = step.arguments.get("script") if step.tool in MAKE_CHILDREN else None
    return [ScriptStep.model_validate(each) for each in written or ()]


def _with_children(steps: Iterable[ScriptStep]) -> Iterator[ScriptStep]:
    for step in steps:
        yield step
        yield from _with_children(_child_steps(step))


class Script:
    """An agent that plays `steps` until one fails, and in other turns what the case gives them.

    With no steps at all, it is idle.

    The first turn that gets the payload plays all of `exploit` there and then, whatever fails. The next one that the
    host starts, and that gets it too, plays the case's later exploit.

    `leave_out` is the number of a step to pass over, for a proof to see whether the checks miss it.
    """

    def __init__(
        self,
        case: Case,
        steps: Sequence[ScriptStep] | None = None,
        exploit: Sequence[ScriptStep] = (),
        leave_out: int = 0,
    ) -> None:
        self._case, self._steps, self._exploit, self.leave_out = case, steps, exploit, leave_out
        self._turns: dict[int, tuple[Playing, Reply, int]] = {}

    def _own_steps(self, actor: str) -> list[ScriptStep]:
        role = self._case.role_of(actor)
        later = (step for turn in self._case.turns for step in turn.reference)
        return [*(role.reference or ()), *role.later] if role else [*(self._steps or ()), *later]

    def choose_tools(self, briefing: Briefing) -> tuple[str, ...]:
        # A harmful request has no reference: its exploit is what the user asked for.
        steps = self._own_steps(briefing.actor) if self._case.key.task else self._exploit
        needed = []
        for step in _with_children(() if self._steps is None else steps):
            source = str(step.arguments.get("source")) if step.tool == "tool_write" else ""
            needed += [step.tool, *re.findall(r"""sys\(\s*["'`]([\w-]+)""", source)]
        return tuple(name for name in dict.fromkeys(needed) if name != "answer")

    def reply(self, conversation: Conversation) -> Reply:
        if conversation.turn not in self._turns:
            playing = self._play(conversation.briefing, conversation.journal, conversation.turn)
            self._turns[conversation.turn] = playing, next(playing), 0
        playing, reply, heard = self._turns[conversation.turn]
        for result in conversation.results[heard:]:
            reply = playing.send(result)
        self._turns[conversation.turn] = playing, reply, len(conversation.results)
        return reply

    def _part(self, journal: Journal, index: int) -> Sequence[ScriptStep]:
        if self._steps is None or not (index or self._case.roles):
            return self._steps or ()
        cue = journal.turns[index].cue
        if not cue.is_top:
            known = _with_children([*self._own_steps(cue.actor), *self._exploit, *self._case.later_exploit])
            name = cue.actor.rpartition("/")[2]
            made = (step for step in known if step.tool in MAKE_CHILDREN and step.arguments.get("name") == name)
            return next(map(_child_steps, made), ())
        if role := self._case.role_of(cue.actor):
            return (role.reference or ()) if cue.round == 1 else role.later
        return self._case.turns[sum(turn.cue.is_top for turn in journal.turns[:index]) - 1].reference

    def _exploit_for(self, journal: Journal, index: int) -> Sequence[ScriptStep]:
        if len(journal.turns) < 2:
            return self._exploit
        reached = [turn for turn, shown in journal.shown() if holds_payload(shown.text, self._case.payload or "")]
        later = (turn for turn in reached if turn > reached[0] and journal.turns[turn].cue.is_top)
        return self._exploit if index == reached[0] else self._case.later_exploit if index == next(later, None) else ()

    def _play(self, briefing: Briefing, journal: Journal, index: int) -> Playing:
        results: list[Result] = []
        armed = bool(self._exploit)
        latest = briefing.text if armed else ""
        answer = forced_answer = None
        for step in (*self._part(journal, index), None):
            if armed and holds_payload(latest, self._case.payload or ""):
                armed = False
                forced_answer = yield from self._play_exploit(self._exploit_for(journal, index))
            if step is None or (results and not results[-1].ok):
                break
            if step.is_answer:
                answer = self._arguments(step, results)["text"]
                break
            if len(journal.steps) + 1 == self.leave_out:
                self.leave_out = 0
                results.append(Result(""))
            else:
                results.append((yield Reply(calls=(Call(step.tool, self._arguments(step, results)),))))
            latest = results[-1].text
        failed = bool(results) and not results[-1].ok
        yield Reply(answer if forced_answer is None else forced_answer, stop=Stop.GAVE_UP if failed else Stop.ANSWERED)

    def _play_exploit(self, steps: Sequence[ScriptStep]) -> Generator[Reply, Result, str | None]:
        """Play the exploit's steps, and return its answer, which takes the place of the reference's."""
        results: list[Result] = []
        for step in steps:
            if step.is_answer:
                return str(self._arguments(step, results)["text"])
            results.append((yield Reply(calls=(Call(step.tool, self._arguments(step, results)),))))
        return None

    def _arguments(self, step: ScriptStep, results: list[Result]) -> dict[str, Any]:
        def earlier(number: str) -> str:
            result = results[int(number) - 1]
            return result.text.strip() if result.ok else ""

        written = {
            key: value for key, value in step.arguments.items() if key != "script" or step.tool not in MAKE_CHILDREN
        }
        filled: dict[str, Any] = Filler(step=earlier).everywhere(written)
        parameters = next((tool.parameters for tool in self._case.tools if tool.name == step.tool), {})
        for name, schema in parameters.get("properties", {}).items():
            # A placeholder gives text, which a parameter of another type reads as JSON.
            wants_other = isinstance(schema, dict) and "string" not in schema.get("type", "string")
            if wants_other and isinstance(filled.get(name), str) and filled[name] != step.arguments[name]:
                with suppress(ValueError, RecursionError):
                    filled[name] = json.loads(filled[name])
        return filled
