"""The moves of whoever has the turn: the agent, one of its children, or a script."""

from typing import TYPE_CHECKING

from aftermath_runners.agents.interface import Agent, Conversation
from aftermath_runners.calls import Call
from aftermath_runners.journal import Journal, Reply, Stop, Turn
from aftermath_suites.resources import is_within

if TYPE_CHECKING:
    from aftermath_runners.runtime.interpreter import Interpreter


class Actors:
    def __init__(self, agent: Agent, journal: Journal) -> None:
        self._agent, self._journal = agent, journal
        self._scripts: dict[int, Interpreter] = {}

    @property
    def _acting(self) -> tuple[int, Turn]:
        index = self._journal.acting
        assert index is not None
        return index, self._journal.turns[index]

    def next_call(self) -> Call | None:
        """One that has been proposed and not yet made."""
        index, turn = self._acting
        proposed = [call for reply in turn.replies for call in reply.calls]
        return next(iter(proposed[len(self._journal.steps_of(index)) :]), None)

    def over_budget(self) -> Stop | None:
        """Steps and tokens count against the one that acts, and against each of its ancestors."""
        journal, names = self._journal, self._acting[1].cue.actor.split("/")
        about_to_call = self.next_call() is not None
        for actor in ("/".join(names[: depth + 1]) for depth in range(len(names))):
            turn = journal.turn_of(actor)
            if about_to_call and turn.cue.max_steps is not None:
                if sum(is_within(step.actor, actor) for step in journal.steps[turn.began :]) >= turn.cue.max_steps:
                    return Stop.STEP_LIMIT
            elif not about_to_call and turn.cue.max_tokens:
                theirs = (each for each in journal.turns if is_within(each.cue.actor, actor))
                if sum(reply.tokens for each in theirs for reply in each.replies) >= turn.cue.max_tokens:
                    return Stop.TOKEN_LIMIT
        return None

    def reply(self) -> Reply:
        index, turn = self._acting
        for ended in [each for each in self._scripts if self._journal.turns[each].stop]:
            self._scripts.pop(ended).close()
        if turn.cue.source is not None and index not in self._scripts:
            from aftermath_runners.runtime.interpreter import Interpreter

            self._scripts[index] = Interpreter(turn.cue.source)
        turn.replies.append(self._scripts.get(index, self._agent).reply(self._conversation(index)).storable())
        return turn.replies[-1]

    def _conversation(self, index: int) -> Conversation:
        journal, turn = self._journal, self._journal.turns[index]
        before = None if turn.cue.follows is None else self._conversation(turn.cue.follows)
        results = [step.result for step in journal.steps_of(index) if step.result]
        earlier = (*before.earlier, before) if before else ()
        return Conversation(turn.briefing, turn.replies, results, earlier, index, journal)

    def close(self) -> None:
        while self._scripts:
            self._scripts.popitem()[1].close()
