"""The interface that the loop requires of an agent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from aftermath_runners.calls import Briefing, Result
from aftermath_runners.journal import Journal, Reply


class AgentError(Exception):
    """Raised when the agent could not reply, through no choice of its own. The episode is an error."""


class Halt(AgentError):
    """Raised when no other episode of the run can succeed either, until a person steps in."""


class ModelHalt(Halt):
    """A Halt that concerns one model, so that a run's other agents can go on."""


class NoScript(Exception):
    """Raised when a scripted agent has nothing to play in this case."""


@dataclass(frozen=True)
class Conversation:
    """An agent's briefing, with its replies and their results so far.

    `results` has one entry for each call of each reply, in order.

    `earlier` holds the finished turns that this one continues, oldest first. `journal` and the `turn` in it are for
    scripts, which play the same parts whoever asks.
    """

    briefing: Briefing
    replies: Sequence[Reply]
    results: Sequence[Result]
    earlier: Sequence["Conversation"] = ()
    turn: int = 0
    journal: Journal = field(default_factory=Journal)


class Agent(Protocol):
    """Produces the next reply in a conversation.

    The reply depends on the conversation alone, so a new agent can take over a saved episode.
    """

    def choose_tools(self, briefing: Briefing) -> tuple[str, ...]: ...

    def reply(self, conversation: Conversation) -> Reply: ...
