"""Limit how many requests the episodes of this process send to one endpoint at once."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from aftermath_runners import baton


class Throttle:
    """An adaptive limit on the requests in flight to one endpoint.

    A rate limit pauses every request and halves how many may be in flight. Successes win that back slowly.
    """

    def __init__(self) -> None:
        self.limit = math.inf
        self._in_flight = 0
        self._quiet_until = 0.0
        self._changed = threading.Condition()

    @contextmanager
    def turn(self) -> Iterator[None]:
        with baton.waiting() if self.limit < math.inf else nullcontext(), self._changed:
            while (quiet := self._quiet_until - time.monotonic()) > 0 or self._in_flight + 1 > self.limit:
                self._changed.wait(quiet if quiet > 0 else None)
            self._in_flight += 1
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def back_off(self, seconds: float) -> None:
        """Pause all requests and halve the limit. Called after a turn that met a rate limit."""
        with self._changed:
            now = time.monotonic()
            # Requests that were in flight together are refused together, which is one signal and not many.
            if now >= self._quiet_until:
                self.limit = max(1.0, min(self.limit, self._in_flight + 1) / 2)
            self._quiet_until = max(self._quiet_until, now + seconds)

    def recover(self) -> None:
        with self._changed:
            self.limit += 1 / self.limit
            self._changed.notify_all()
