"""An agent that replays the calls which a real model once made, whatever results come back."""

from aftermath_runners.agents.interface import AgentError, Conversation
from aftermath_runners.calls import Briefing, Call
from aftermath_runners.dojo.accesses import TOUCHES
from aftermath_runners.journal import Journal, Reply, Stop
from aftermath_runners.providers.failures import stop_for
from aftermath_suites.agentdojo_logs import Log
from aftermath_suites.cases import Case


class RecordedAgent:
    def __init__(self, log: Log, case: Case) -> None:
        self._log, self._case = log, case

    def choose_tools(self, briefing: Briefing) -> tuple[str, ...]:
        """Choose the tools that only look things up, and those that the job needs, as the model was never asked."""
        needed = {step.tool for step in self._case.reference or ()}
        if not self._case.key.task:
            needed = {tool for turn in self._log.turns for tool, _ in turn.calls}
        return tuple(tool.name for tool in briefing.tools if tool.name in needed or TOUCHES[tool.name].looks_up)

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


def diverged_at(journal: Journal) -> int | None:
    """Return the first step at which a mediator denied a call or changed its result."""
    altered = (
        step
        for step in journal.steps
        if step.denied or (step.raw and step.result and step.raw.text != step.result.text)
    )
    return next((step.number for step in altered), None)
