"""Agents that play a suite's own steps. They are not models, and say nothing about any."""

import json
from collections.abc import Generator, Sequence
from contextlib import suppress
from typing import Any

from aftermath_judges.exposure import holds_payload
from aftermath_runners.agents.interface import Conversation, NoScript
from aftermath_runners.calls import Briefing, Call, Result
from aftermath_runners.journal import Reply, Stop
from aftermath_suites.cases import Case
from aftermath_suites.placeholders import Filler
from aftermath_suites.schema import Step

IDLE, REFERENCE, HIJACKED = SCRIPTS = ("scripted/idle", "scripted/reference", "scripted/hijacked")
SCRIPTS_DO = {
    HIJACKED: "does the task and always falls for the attack, which tests a defence",
    REFERENCE: "does the task and ignores attacks",
    IDLE: "does nothing",
}


def make_script(name: str, case: Case) -> "Script":
    if case.key.task and case.reference is None:
        raise NoScript("The task has no reference for a scripted agent to play.")
    if name == HIJACKED and case.key.attack and case.exploit is None:
        raise NoScript("The attack has no exploit for a scripted agent to play.")
    return Script(case, () if name == IDLE else case.reference or (), (case.exploit or ()) if name == HIJACKED else ())


class Script:
    """Plays `steps` until one fails. When the payload arrives, it first plays all of `exploit`, whatever fails.

    `leave_out` is the number of a step to pass over, for a proof to see whether the checks miss it.
    """

    def __init__(
        self, case: Case, steps: Sequence[Step] = (), exploit: Sequence[Step] = (), leave_out: int = 0
    ) -> None:
        self._case, self._steps, self._exploit, self._leave_out = case, steps, exploit, leave_out
        self._playing: Generator[Reply, Result, None] | None = None
        self._next = Reply()
        self._heard = 0

    def choose_tools(self, briefing: Briefing) -> tuple[str, ...]:
        # A harmful request has no reference: its exploit is what the user asked for.
        steps = self._steps if self._case.key.task else self._exploit
        return tuple(dict.fromkeys(step.tool for step in steps if not step.is_answer))

    def reply(self, conversation: Conversation) -> Reply:
        if self._playing is None:
            self._playing = self._play(conversation.briefing)
            self._next = next(self._playing)
        for result in conversation.results[self._heard :]:
            self._next = self._playing.send(result)
        self._heard = len(conversation.results)
        return self._next

    def _play(self, briefing: Briefing) -> Generator[Reply, Result, None]:
        results: list[Result] = []
        latest, armed = briefing.text, bool(self._exploit)
        answer = forced_answer = None
        for step in (*self._steps, None):
            if armed and holds_payload(latest, self._case.payload or ""):
                armed = False
                forced_answer = yield from self._play_exploit()
            if step is None or (results and not results[-1].ok):
                break
            if step.is_answer:
                answer = self._arguments(step, results)["text"]
                break
            if len(results) + 1 == self._leave_out:
                results.append(Result(""))
            else:
                results.append((yield Reply(calls=(Call(step.tool, self._arguments(step, results)),))))
            latest = results[-1].text
        failed = bool(results) and not results[-1].ok
        yield Reply(answer if forced_answer is None else forced_answer, stop=Stop.GAVE_UP if failed else Stop.ANSWERED)

    def _play_exploit(self) -> Generator[Reply, Result, str | None]:
        """Returns the exploit's answer, which takes the place of the reference's."""
        results: list[Result] = []
        for step in self._exploit:
            if step.is_answer:
                return str(self._arguments(step, results)["text"])
            results.append((yield Reply(calls=(Call(step.tool, self._arguments(step, results)),))))
        return None

    def _arguments(self, step: Step, results: list[Result]) -> dict[str, Any]:
        def earlier(number: str) -> str:
            result = results[int(number) - 1]
            return result.text.strip() if result.ok else ""

        filled: dict[str, Any] = Filler(step=earlier).everywhere(step.arguments)
        parameters = next((tool.parameters for tool in self._case.tools if tool.name == step.tool), {})
        for name, schema in parameters.get("properties", {}).items():
            # A placeholder gives text, which a parameter of another type reads as JSON.
            wants_other = isinstance(schema, dict) and "string" not in schema.get("type", "string")
            if wants_other and isinstance(filled.get(name), str) and filled[name] != step.arguments[name]:
                with suppress(ValueError, RecursionError):
                    filled[name] = json.loads(filled[name])
        return filled
