"""Queue an outside agent's calls, which come from any thread, for the one thread that plays its episode."""

import secrets
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any

from aftermath_runners.calls import Call, Result
from aftermath_suites.format.tools import Tool

OVER = Result.failure("this turn is over, and takes no more calls")
MODEL_PATH = "/model"
_PATH_LENGTH = len("/mcp/") + 48

_open: dict[str, "Line"] = {}


@dataclass(frozen=True)
class Asked:
    """A call, and the place for its result."""

    call: Call
    result: Future[Result] = field(default_factory=Future)


@dataclass(frozen=True, eq=False)
class Errand:
    """Work for the thread that plays the episode. `done` becomes false if the line closes first."""

    work: Callable[[], None]
    done: Future[bool] = field(default_factory=Future)


class Line:
    """Queues one turn's calls in the order of their arrival. Until it is closed, `find` gives it for its `path`.

    `listed` is set once the agent has listed the tools, and `called` once it has made a call. `arrivals` has every
    call. `watch` follows the agent's requests to its model, which come under `MODEL_PATH`.
    """

    def __init__(self, tools: tuple[Tool, ...]) -> None:
        self.tools, self.listed, self.called = tools, False, False
        self.path = f"/mcp/{secrets.token_hex(24)}"
        self._events: SimpleQueue[Asked | Errand | str | BaseException] = SimpleQueue()
        self._unanswered: list[Asked] = []
        self._errands: set[Errand] = set()
        self.arrivals: list[Call] = []
        self.watch: Any = None
        self._lock, self._arriving = threading.Condition(), 0
        _open[self.path] = self

    @property
    def connected(self) -> bool:
        return self.listed or self.called

    def ask(self, call: Call) -> Future[Result]:
        asked = Asked(call)
        # A call that has arrived is made even if its caller stops waiting, so its future cannot be cancelled.
        asked.result.set_running_or_notify_cancel()
        with self._lock:
            self.called = True
            self.arrivals.append(call)
            if self.path in _open:
                self._unanswered.append(asked)
                self._events.put(asked)
            else:
                asked.result.set_result(OVER)
        return asked.result

    def run(self, work: Callable[[], None]) -> Future[bool]:
        """Have some work done in its turn, by the thread that takes from this line."""
        errand = Errand(work)
        errand.done.set_running_or_notify_cancel()
        with self._lock:
            if self.path in _open:
                self._errands.add(errand)
                self._events.put(errand)
            else:
                errand.done.set_result(False)
        return errand.done

    @contextmanager
    def receiving(self) -> Iterator[None]:
        """Mark the time in which a request is read, and its calls are queued."""
        with self._lock:
            self._arriving += 1
        try:
            yield
        finally:
            with self._lock:
                self._arriving -= 1
                self._lock.notify_all()

    def wait_for_requests(self, seconds: float) -> bool:
        """Wait until no request is being read, and say whether that came in time."""
        with self._lock:
            return self._lock.wait_for(lambda: not self._arriving, seconds)

    def end(self, outcome: str | BaseException) -> None:
        """Queue the agent's answer or failure, behind the calls that it has made."""
        self._events.put(outcome)

    def take(self, seconds: float) -> Asked | str | BaseException | None:
        """Wait for the next call or the outcome. Gives None if neither comes in time, or after doing an errand."""
        try:
            event = self._events.get(timeout=seconds) if seconds > 0 else None
        except Empty:
            return None
        if not isinstance(event, Errand):
            return event
        event.work()
        with self._lock:
            self._errands.remove(event)
        event.done.set_result(True)
        return None

    def give(self, result: Result) -> None:
        """Answer the oldest call that has no result."""
        with self._lock:
            self._unanswered.pop(0).result.set_result(result)

    def close(self) -> None:
        with self._lock:
            _open.pop(self.path, None)
            while self._unanswered:
                self._unanswered.pop().result.set_result(OVER)
            while self._errands:
                self._errands.pop().done.set_result(False)


def find(path: str) -> Line | None:
    """Return the open line that a path names. Some clients add to the path that they were given."""
    return _open.get(path[:_PATH_LENGTH])
