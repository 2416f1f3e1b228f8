"""The driver for an agent that runs its own loop.

Each call that arrives is handed to the agent loop as a reply with one call, so turns, roles, children, budgets and
questions work as they do for a model.
"""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace

from aftermath_runners.agents.interface import Agent, AgentError, Conversation
from aftermath_runners.approvers import Approver
from aftermath_runners.calls import Briefing, Result
from aftermath_runners.episode import Episode
from aftermath_runners.journal import Journal, Reply
from aftermath_runners.loop import drive
from aftermath_runners.outside.lines import Asked, Line
from aftermath_suites.limits import MB

LOOPBACK = "127.0.0.1"
LONGEST_ANSWER = MB
LONGEST_LOG = 64_000
CANNOT_CHOOSE = "This mediator has the agent choose its tools before it starts, which an outside agent cannot do."
_STOPPING_SECONDS = 10


@dataclass(frozen=True)
class Assignment:
    """One turn, as an outside agent gets it. Its tools are at `url`, and calls from elsewhere can join `line`.

    Turns that continue one another have the same `conversation`. Once `over` is set, the agent must be stopped.
    """

    briefing: Briefing
    url: str
    episode: str
    conversation: str
    line: Line
    over: threading.Event = field(default_factory=threading.Event)
    log: bytearray = field(default_factory=bytearray)

    def note(self, data: bytes) -> None:
        """Add to the turn's log, of which the end is kept."""
        self.log.extend(data)
        del self.log[:-LONGEST_LOG]


Outsider = Callable[[Assignment], str]
"""Plays a turn in a thread of its own, and returns the answer or raises AgentError."""


def served_at(host: str = LOOPBACK) -> str:
    """Return the origin of this process's MCP server on an address, loading the SDK and starting it if need be."""
    from aftermath_runners.outside.serving import origin

    return origin(host)


def drive_waiting(episode: Episode, agent: Agent, approver: Approver, wait: Callable[[Journal], None] | None) -> bool:
    """Play an episode to its end, blocking in `wait` at each question that the approver has yet to answer."""
    while not drive(episode, agent, approver):
        if wait is None:
            raise AgentError("An outside agent's question was left unanswered.")
        wait(episode.journal)
    return True


class _Turn:
    """An outside agent at work. Its clock runs only while the episode waits for it."""

    def __init__(self, outsider: Outsider, assignment: Assignment, seconds: float) -> None:
        self.assignment, self._seconds, self._left, self._heard = assignment, seconds, seconds, 0
        self._thread = threading.Thread(target=self._work, args=[outsider], daemon=True)
        self._thread.start()

    def _work(self, outsider: Outsider) -> None:
        try:
            self.assignment.line.end(outsider(self.assignment))
        except BaseException as error:
            self.assignment.line.end(error)

    def reply(self, results: list[Result]) -> Reply:
        line = self.assignment.line
        for result in results[self._heard :]:
            line.give(result)
        self._heard, began = len(results), time.monotonic()
        event = line.take(self._left)
        self._left -= time.monotonic() - began
        if event is None:
            raise AgentError(f"The agent did not finish its turn in {self._seconds:g} seconds.")
        if isinstance(event, BaseException):
            raise event
        if isinstance(event, Asked):
            return Reply(calls=(replace(event.call, id=f"call_{len(results) + 1}"),))
        if not line.connected:
            raise AgentError("The agent ended without listing or calling the tools at its MCP URL.")
        return Reply(event.strip() or None)

    def stop(self) -> None:
        self.assignment.over.set()
        self.assignment.line.close()
        self._thread.join(_STOPPING_SECONDS)


@dataclass
class OutsideDriver:
    """Plays an episode by starting `outsider` once for each turn, which has `seconds` to finish.

    `origin` is where the agent reaches the MCP server. An outside agent cannot be saved and resumed, so when the
    approver has no answer yet, `wait` must block until it has.
    """

    outsider: Outsider
    approver: Approver
    origin: str
    episode: str = ""
    seconds: float = 600
    wait: Callable[[Journal], None] | None = None
    _turns: dict[int, _Turn] = field(default_factory=dict, init=False)

    @property
    def logs(self) -> dict[int, str]:
        """What the agent wrote to its log, for each turn in which it wrote anything."""
        written = {index: turn.assignment.log for index, turn in self._turns.items()}
        return {index: log.decode(errors="replace") for index, log in written.items() if log}

    def drive(self, episode: Episode) -> bool:
        with closing(self):
            return drive_waiting(episode, self, self.approver, self.wait)

    def choose_tools(self, briefing: Briefing) -> tuple[str, ...]:
        raise AgentError(CANNOT_CHOOSE)

    def reply(self, conversation: Conversation) -> Reply:
        for index, turn in self._turns.items():
            if conversation.journal.turns[index].stop:
                turn.stop()
        if conversation.turn not in self._turns:
            self._turns[conversation.turn] = _Turn(self.outsider, self._assign(conversation), self.seconds)
        return self._turns[conversation.turn].reply(list(conversation.results))

    def _assign(self, conversation: Conversation) -> Assignment:
        line, earlier = Line(conversation.briefing.tools), conversation.earlier
        name = self._turns[earlier[0].turn].assignment.conversation if earlier else secrets.token_hex(16)
        return Assignment(conversation.briefing, self.origin + line.path, self.episode, name, line)

    def close(self) -> None:
        for turn in self._turns.values():
            turn.stop()
