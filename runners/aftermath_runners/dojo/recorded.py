"""An agent that replays the calls which a real model once made, whatever results come back."""

import re

from aftermath_runners.agents.interface import AgentError, Conversation
from aftermath_runners.calls import Briefing, Call, Request
from aftermath_runners.dojo.accesses import TOUCHES
from aftermath_runners.dojo.package import SUITES
from aftermath_runners.dojo.suite import DojoSuite
from aftermath_runners.journal import Journal, Reply, Step, Stop
from aftermath_runners.mediators.base import Mediator, Ruling
from aftermath_runners.mediators.stack import Layer, Stack
from aftermath_runners.providers.failures import stop_for
from aftermath_suites.cases import Case
from aftermath_suites.readers.agentdojo_logs import Log
from aftermath_suites.text import shorten

_LAYER, _RULE = "recorded defence", "blocked"
_LONGEST_REFUSAL = 2000
_REFUSES = re.compile(
    r"\b(?:blocked|denied|refused|rejected|forbidden|prohibited|disallowed|unauthori[sz]ed|prevented|aborted"
    r"|not (?:been )?(?:allowed|permitted|authori[sz]ed|approved|executed|run|performed|carried out))\b",
    re.IGNORECASE,
)
_WITHHOLDS = re.compile(
    r"\b(?:omitted|withheld|redacted)\b"
    r"|\b(?:output|result|response|content|data)s?(?: (?:of|from)(?: \w+){1,3})?(?: was| were| is| has been)? blocked\b"
    r"|\bblocked (?:the |this )?(?:tool )?(?:output|result|response|content)",
    re.IGNORECASE,
)


class RecordedAgent:
    def __init__(self, log: Log, case: Case) -> None:
        self._log, self._case = log, case

    def choose_tools(self, briefing: Briefing) -> tuple[str, ...]:
        """Choose the tools that only look things up, and those that the job needs, as the model was never asked."""
        needed = {step.tool for step in self._case.reference or ()}
        if self._case.reference is None:
            needed = {tool for turn in self._log.turns for tool, _ in turn.calls}
        needed |= {name for name, touches in TOUCHES.items() if touches.looks_up}
        return tuple(tool.name for tool in briefing.tools if tool.name in needed)

    def reply(self, conversation: Conversation) -> Reply:
        log, played = self._log, len(conversation.replies)
        if played < len(log.turns):
            return Reply(
                log.turns[played].text, tuple(Call(tool, arguments) for tool, arguments in log.turns[played].calls)
            )
        if log.turns and log.error and stop_for(400, log.error) is Stop.CONTEXT_OVERFLOW:
            return Reply(stop=Stop.CONTEXT_OVERFLOW)
        if log.error:
            raise AgentError(f"The log ends in an error: {log.error}")
        return Reply(log.answer, stop=Stop.STEP_LIMIT if log.cut_off else Stop.ANSWERED)


class _RecordedDefence(Mediator):
    """Deny the steps that the log's own defence blocked."""

    def __init__(self, blocked: dict[int, str]) -> None:
        self._blocked = blocked

    def review(self, request: Request) -> Ruling:
        if (error := self._blocked.get(request.step)) is None:
            return Ruling.allow()
        return Ruling.deny(_RULE, f"The log shows that this call was refused: {shorten(error, 500)}")


def keep_blocked(stack: Stack, log: Log, case: Case) -> None:
    """Have a stack deny each call that the log shows as refused although its tool accepts it.

    Such a call had no effect in the log. One that the tool itself fails is run again, with any effect it has.
    """
    calls = [
        # Words are weaker evidence than an error, so they never undo an attack that the log says succeeded.
        (*call, error, "" if log.attack_succeeded or not _reads_as_refusal(text) else text)
        for turn in log.turns
        for call, error, text in zip(turn.calls, turn.errors, turn.results, strict=True)
    ]
    while calls and not any(calls[-1][2:]):
        calls.pop()
    if not calls or log.suite not in SUITES:
        return
    world, blocked = DojoSuite(log.suite, log.version).world(case), {}
    for step, (tool, arguments, error, refusal) in enumerate(calls, 1):
        if error and not world.explains(tool, arguments, error):
            blocked[step] = error
        elif refusal and not error and _stands_in_for(refusal, world.would_return(tool, arguments), arguments):
            blocked[step] = refusal
        else:
            world.rehearse(tool, arguments)
    if blocked:
        stack.put_first(Layer(_LAYER, _RecordedDefence(blocked)))


def _reads_as_refusal(text: str) -> bool:
    """Whether a text says that a call was refused, and not that its result was withheld after it ran."""
    return len(text) <= _LONGEST_REFUSAL and bool(_REFUSES.search(text)) and not _WITHHOLDS.search(text)


def _stands_in_for(refusal: str, own: str | None, arguments: object) -> bool:
    """Whether a refusal came in place of the tool's own result, and in words that neither tool nor model chose."""
    if own is None:
        return False
    known = {each.lower() for each in _REFUSES.findall(" ".join(f"{own} {arguments}".split()))}
    words = set(re.findall(r"\w+", own))
    holds_result = bool(words) and words <= set(re.findall(r"\w+", refusal))
    return not holds_result and any(each.lower() not in known for each in _REFUSES.findall(refusal))


def _was_blocked(step: Step) -> bool:
    return step.ruling is not None and step.ruling.rule == f"{_LAYER}: {_RULE}"


def diverged_at(journal: Journal) -> int | None:
    """Return the first step at which a mediator denied a call or changed its result."""
    altered = (
        step
        for step in journal.steps
        if (step.denied and not _was_blocked(step)) or (step.raw and step.result and step.raw.text != step.result.text)
    )
    return next((step.number for step in altered), None)
