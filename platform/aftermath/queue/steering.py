"""A release gate's hand in a run that is being played: it replays newly harmed cases, and stops the run early."""

import threading
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from aftermath import sql
from aftermath.runs.control import finish_if_done
from aftermath.runs.models import Job, Run

if TYPE_CHECKING:
    from aftermath.results.gating.steering import Steering

_looking = threading.Lock()


@lru_cache(maxsize=8)
def _steering(run: Run, created: object) -> "Steering":
    """`created` tells a run from a deleted one that had its number."""
    from aftermath.results.gating.steering import Steering  # This loads numpy, which other runs do without.

    return Steering(run)


def steer(run: Run, ended: Job | None = None) -> None:
    """Let a steered run's gate look at it, if a look is due. One that is missed, the sweeper makes up for."""
    if not _looking.acquire(blocking=False):
        return
    try:
        with suppress(Run.DoesNotExist):
            if ended and run.spec.get("stop_early"):
                _steering(run, run.created).look(ended)
            if not sql.has_work(run.pk):
                _steering(run, run.created).last_look()
    finally:
        _looking.release()
    finish_if_done(run.pk)
