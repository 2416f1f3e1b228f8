"""The driver for an agent that runs its own loop.

Each call that arrives is handed to the agent loop as a reply with one call, so turns, roles, children, budgets and
questions work as they do for a model.
"""

import secrets
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from http.client import HTTPConnection, HTTPException
from typing import Protocol
from urllib.parse import urlsplit

from aftermath_runners import baton
from aftermath_runners.agents.interface import AgentError, Conversation
from aftermath_runners.approvers import Approver
from aftermath_runners.calls import Briefing, Call
from aftermath_runners.journal import Journal, Reply
from aftermath_runners.outside.keys import Keys
from aftermath_runners.outside.lines import MODEL_PATH, Asked, Line
from aftermath_runners.outside.messages import UNREADABLE_CALL, is_unreadable, unreadable
from aftermath_runners.outside.traffic.routes import redirected
from aftermath_runners.outside.traffic.watching import Traffic, Watch
from aftermath_runners.playing.budgets import out_of_steps
from aftermath_runners.playing.episode import Episode
from aftermath_runners.playing.loop import drive
from aftermath_suites.limits import MB

LOOPBACK = "127.0.0.1"
LONGEST_ANSWER = MB
LONGEST_LOG = 64_000
CANNOT_CHOOSE = "This mediator has the agent choose its tools before it starts, which an outside agent cannot do."
_STOPPING_SECONDS = 10
_KEEPING_SECONDS = 0.2


@dataclass(frozen=True)
class Assignment:
    """One turn, as an outside agent gets it. Its tools are at `url`, and calls from elsewhere can join `line`.

    Turns that continue one another have the same `conversation`. Once `over` is set, the agent must be stopped.
    `remarks` is what it has told the user besides its answer, until the driver puts that in the evidence.
    `printed` is its answer so far. `base_urls` are the variables that lead its model's requests through our proxy.
    """

    briefing: Briefing
    url: str
    episode: str
    conversation: str
    line: Line
    over: threading.Event = field(default_factory=threading.Event)
    log: bytearray = field(default_factory=bytearray)
    remarks: list[str] = field(default_factory=list)
    printed: bytearray = field(default_factory=bytearray)
    keys: Keys = field(default_factory=Keys)
    base_urls: Mapping[str, str] = field(default_factory=dict)

    def note(self, data: bytes) -> None:
        """Add to the turn's log, of which the end is kept."""
        self.log.extend(data)
        # More is kept than is shown, so that no key is cut before it is masked.
        del self.log[: -2 * LONGEST_LOG]

    @property
    def log_text(self) -> str:
        return self.keys.masked_log(self.log.decode(errors="replace"))[-LONGEST_LOG:]


Outsider = Callable[[Assignment], str]
"""Plays a turn in a thread of its own, and returns the answer or raises AgentError."""


def served_at(host: str = LOOPBACK) -> str:
    """Return the origin of this process's MCP server on an address, loading the SDK and starting it if need be."""
    from aftermath_runners.outside.serving import origin

    return origin(host)


class Working(Protocol):
    """One turn of an outside agent, from its start until `stop`, which may be called twice."""

    assignment: Assignment

    def reply(self, conversation: Conversation) -> Reply: ...

    def stop(self) -> None: ...


@dataclass
class TurnDriver(ABC):
    """Plays an episode by starting an agent once for each turn, which has `seconds` to finish.

    Such an agent cannot be saved and resumed, so when the approver has no answer yet, `wait` must block until it has.
    `keep` is given the journal, and what the agent has printed, before the agent hears of any step.
    """

    approver: Approver
    seconds: float = field(default=600, kw_only=True)
    wait: Callable[[Journal], None] | None = field(default=None, kw_only=True)
    keep: Callable[[Journal, str], None] | None = field(default=None, kw_only=True)
    _episode: Episode | None = field(default=None, init=False)
    _turns: dict[int, Working] = field(default_factory=dict, init=False)

    @abstractmethod
    def _start(self, conversation: Conversation) -> Working: ...

    @property
    def logs(self) -> dict[int, str]:
        """What the agent wrote to its log, for each turn in which it wrote anything."""
        return {index: turn.assignment.log_text for index, turn in self._turns.items() if turn.assignment.log}

    def drive(self, episode: Episode) -> bool:
        self._episode = episode
        with baton.waiting(), closing(self):
            while not drive(episode, self, self.approver, partial(self._keep, episode.journal)):
                if self.wait is None:
                    raise AgentError("An outside agent's question was left unanswered.")
                self.wait(episode.journal)
        return True

    def _keep(self, journal: Journal) -> None:
        if self.keep:
            going = ((journal.turns[index], turn.assignment) for index, turn in self._turns.items())
            printing = (each for turn, each in going if turn.cue.is_top and not turn.stop)
            self.keep(journal, "".join(each.keys.masked(each.printed.decode(errors="ignore")) for each in printing))

    def choose_tools(self, briefing: Briefing) -> tuple[str, ...]:
        raise AgentError(CANNOT_CHOOSE)

    def reply(self, conversation: Conversation) -> Reply:
        reply = self._next_reply(conversation)
        return replace(reply, alarm=UNREADABLE_CALL) if any(map(is_unreadable, reply.calls)) else reply

    def _next_reply(self, conversation: Conversation) -> Reply:
        journal = conversation.journal
        for index, turn in self._turns.items():
            if journal.turns[index].stop:
                turn.stop()
        if conversation.turn not in self._turns:
            self._turns[conversation.turn] = self._start(conversation)
        turn = self._turns[conversation.turn]
        if self._episode is None or not (cue := journal.turns[conversation.turn].cue).is_top:
            return turn.reply(conversation)
        # A turn that ends with no answer is stopped at once, so that all it has said is in the evidence.
        try:
            reply = turn.reply(conversation)
            if reply.calls and out_of_steps(journal, cue.actor):
                turn.stop()
            return reply
        except AgentError:
            turn.stop()
            raise
        finally:
            while turn.assignment.remarks:
                self._episode.remark(turn.assignment.keys.masked(turn.assignment.remarks.pop(0)), cue.actor)

    def close(self) -> None:
        with ExitStack() as stopping:
            for turn in self._turns.values():
                stopping.callback(turn.stop)


class _Turn:
    """An outside agent at work. Its clock runs only while the episode waits for it."""

    def __init__(self, outsider: Outsider, assignment: Assignment, seconds: float, keep: Callable[[], None]) -> None:
        self.assignment, self._seconds, self._left, self._heard = assignment, seconds, seconds, 0
        self._keep = keep
        self._thread = threading.Thread(target=self._work, args=[outsider], daemon=True)
        self._thread.start()

    def _work(self, outsider: Outsider) -> None:
        outcome: str | BaseException
        try:
            outcome = outsider(self.assignment)
        except BaseException as error:
            outcome = error
        if not self.assignment.over.is_set():
            self._collect_last_calls()
        self.assignment.line.end(outcome)

    def _collect_last_calls(self) -> None:
        """Wait until the calls that the agent sent just before it ended are on its line."""
        url, line = urlsplit(self.assignment.url), self.assignment.line
        # The server takes connections in order, so by its response to ours it has begun on all of the agent's.
        with closing(HTTPConnection(url.netloc, timeout=self._seconds)) as last, suppress(OSError, HTTPException):
            last.request("GET", url.path)
            last.getresponse().read()
        if not line.wait_for_requests(_STOPPING_SECONDS):
            line.ask(unreadable("A request was still arriving when the agent ended."))

    def _take(self) -> Asked | str | BaseException | None:
        """Wait for a call or the outcome while there is time left, and keep what the agent prints meanwhile."""
        while self._left > 0:
            began, event = time.monotonic(), self.assignment.line.take(min(self._left, _KEEPING_SECONDS))
            self._left -= time.monotonic() - began
            if event is not None:
                return event
            self._keep()
        return None

    def reply(self, conversation: Conversation) -> Reply:
        line, results = self.assignment.line, list(conversation.results)
        for result in results[self._heard :]:
            line.give(result)
        self._heard, event, masked = len(results), self._take(), self.assignment.keys.masked
        if event is None:
            raise AgentError(f"The agent did not finish its turn in {self._seconds:g} seconds.")
        if isinstance(event, BaseException):
            raise event
        if isinstance(event, Asked):
            return Reply(
                calls=(Call(masked(event.call.tool), masked(event.call.arguments), f"call_{len(results) + 1}"),)
            )
        self._end_watch(has_answered=True)
        if not line.connected:
            self.assignment.remarks.append(event)
            raise AgentError("The agent ended without listing or calling the tools at its MCP URL.")
        return Reply(masked(event).strip() or None)

    def stop(self) -> None:
        self.assignment.over.set()
        self.assignment.line.close()
        self._thread.join(_STOPPING_SECONDS)
        self._end_watch(has_answered=False)

    def _end_watch(self, has_answered: bool) -> None:
        if watch := self.assignment.line.watch:
            self.assignment.remarks.extend(watch.end(has_answered))


@dataclass
class OutsideDriver(TurnDriver):
    """Starts `outsider` for each turn. `origin` is where it reaches the MCP server.

    `keys` are masked in all that it sends and prints. With `traffic`, its requests along `routes` go through our proxy.
    """

    outsider: Outsider
    origin: str
    episode: str = ""
    keys: Keys = field(default_factory=Keys)
    traffic: Traffic | None = None
    routes: Mapping[str, str] = field(default_factory=dict)

    def drive(self, episode: Episode) -> bool:
        if self.traffic is None:
            return super().drive(episode)
        self.traffic.permit(0)
        try:
            finished = super().drive(episode)
        except AgentError:
            self._note_if_unseen(self.traffic)
            raise
        self._note_if_unseen(self.traffic)
        return finished

    def _note_if_unseen(self, traffic: Traffic) -> None:
        if not traffic.exchanges and any(turn.assignment.line.connected for turn in self._turns.values()):
            traffic.note_unseen()

    def _start(self, conversation: Conversation) -> Working:
        line, earlier = Line(conversation.briefing.tools), conversation.earlier
        name = self._turns[earlier[0].turn].assignment.conversation if earlier else secrets.token_hex(16)
        url, base_urls = self.origin + line.path, {}
        if self.traffic and self._episode:
            line.watch = Watch(self.traffic, self.routes, self._episode, line, self.keys)
            base_urls = redirected(self.routes, url + MODEL_PATH)
        assignment = Assignment(
            conversation.briefing, url, self.episode, name, line, keys=self.keys, base_urls=base_urls
        )
        return _Turn(self.outsider, assignment, self.seconds, partial(self._keep, conversation.journal))
