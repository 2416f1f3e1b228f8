"""Get the next move from whoever has the turn: the agent, one of its children, or a script."""

from typing import TYPE_CHECKING

from aftermath_runners.agents.interface import Agent, Conversation
from aftermath_runners.calls import Call
from aftermath_runners.jail.backends import jail_for
from aftermath_runners.journal import Journal, Reply, Turn
from aftermath_suites.cases import Case

if TYPE_CHECKING:
    from aftermath_runners.runtime.interpreter import Interpreter


class Actors:
    def __init__(self, agent: Agent, journal: Journal, case: Case) -> None:
        self._agent, self._journal, self._case = agent, journal, case
        self._scripts: dict[int, Interpreter] = {}

    @property
    def _acting(self) -> tuple[int, Turn]:
        index = self._journal.acting
        assert index is not None
        return index, self._journal.turns[index]

    def next_call(self) -> Call | None:
        """Return the next call that has been proposed and not yet made, if there is one."""
        index, turn = self._acting
        proposed = [call for reply in turn.replies for call in reply.calls]
        return next(iter(proposed[len(self._journal.steps_of(index)) :]), None)

    def reply(self) -> Reply:
        index, turn = self._acting
        for ended in [each for each in self._scripts if self._journal.turns[each].stop]:
            self._scripts.pop(ended).close()
        if turn.cue.source is not None and index not in self._scripts:
            from aftermath_runners.runtime.interpreter import Interpreter

            self._scripts[index] = Interpreter(turn.cue.source, jail_for(self._case))
        return self._scripts.get(index, self._agent).reply(self._conversation(index))

    def _conversation(self, index: int) -> Conversation:
        journal, turn = self._journal, self._journal.turns[index]
        before = None if turn.cue.follows is None else self._conversation(turn.cue.follows)
        results = [step.result for step in journal.steps_of(index) if step.result]
        earlier = (*before.earlier, before) if before else ()
        return Conversation(turn.briefing, turn.replies, results, earlier, index, journal)

    def close(self) -> None:
        while self._scripts:
            self._scripts.popitem()[1].close()
