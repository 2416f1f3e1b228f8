"""Try a request to a model or a service again, a bounded number of times."""

import itertools
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from aftermath_runners import baton
from aftermath_runners.agents.interface import AgentError

T = TypeVar("T")
_LONGEST_PAUSE = 60
_BUSY_SECONDS_A_TRY = 75


class TryAgain(Exception):
    """Raised by a try whose failure may pass. `wait` is any pause that the server asked for."""

    def __init__(self, cause: str, wait: float | None, is_busy: bool) -> None:
        super().__init__(cause)
        self.wait, self.is_busy = wait, is_busy


@dataclass(frozen=True)
class Patience:
    """The timeout and retry settings of a request.

    `timeout` is in seconds, for the whole of each try. The pause between tries starts at `pause` and doubles.
    """

    timeout: float = 600
    tries: int = 4
    pause: float = 0.5

    def retry(self, attempt: Callable[[], T], slow_down: Callable[[float], None] | None = None) -> T:
        """Call `attempt` until it does not raise TryAgain. Raises AgentError once the tries are used up.

        `slow_down` takes the place of the pause after a busy server's refusal.
        """
        spent, failures = 0.0, itertools.count()
        while True:
            try:
                return attempt()
            except TryAgain as failure:
                spent += self._busy_cost(failure.wait) if failure.is_busy else 1
                if spent > self.tries - 0.001:
                    raise AgentError(str(failure)) from None
                pause = min(self.pause * 2 ** min(next(failures), 20), _LONGEST_PAUSE) * random.uniform(1, 1.25)
                wait = slow_down if slow_down and failure.is_busy else time.sleep
                with baton.waiting():
                    wait(pause if failure.wait is None else failure.wait)

    def _busy_cost(self, wait: float | None) -> float:
        """Return how much of a try a busy server's refusal uses: a third, or less if it asked for a short wait.

        Either way, four tries last about five minutes.
        """
        return min(1 / 3, max(wait, 1) / min(_BUSY_SECONDS_A_TRY, self.timeout)) if wait else 1 / 3
