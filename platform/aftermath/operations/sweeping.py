"""The sweeper: upkeep that goes on while workers are busy or gone, and one log of what changes."""

import logging
import os
import socket
import time

from django.conf import settings
from django.db import connection
from django.db.models import Max, Q

from aftermath.database import writing
from aftermath.operations import fleet
from aftermath.queue.worker import Orphans, sweep
from aftermath.runs.control import has_workers
from aftermath.runs.models import SHARED_QUEUE, Run, RunState, Worker

log = logging.getLogger(__name__)


class Changes:
    """Logs each run and worker whose state differs from the last look."""

    def __init__(self) -> None:
        self._newest = Run.objects.aggregate(newest=Max("pk", default=0))["newest"]
        self._running: set[int] = set()
        self._workers: set[str] = set()

    def log(self) -> None:
        watched = Q(state=RunState.RUNNING) | Q(pk__in=self._running) | Q(pk__gt=self._newest)
        runs = list(Run.objects.filter(watched).order_by("pk"))
        for run in runs:
            if run.state != RunState.RUNNING or run.pk not in self._running:
                level = logging.WARNING if run.state == RunState.PAUSED else logging.INFO
                log.log(
                    level, "%s is %s", run, run.state, extra={"run": run.pk, "state": run.state, "reason": run.reason}
                )
        self._running = {run.pk for run in runs if run.state == RunState.RUNNING}
        self._newest = max([self._newest, *(run.pk for run in runs)])

        alive = {f"{each.host}:{each.process}": each.alive for each in fleet.members() if each.role == fleet.WORKER}
        workers = {name for name in alive if alive[name]}
        for name in sorted(workers ^ self._workers):
            state = "alive" if name in workers else "silent" if name in alive else "stopped"
            level = logging.WARNING if state == "silent" else logging.INFO
            log.log(level, "The worker %s is %s", name, state, extra={"worker": name, "state": state})
        self._workers = workers


def keep_sweeping() -> None:
    """Until interrupted. It outlasts the loss of the database or the broker."""
    name, orphans, changes = f"{socket.gethostname()}:{os.getpid()}", Orphans(), Changes()
    try:
        while True:
            try:
                orphans.pause()
                changes.log()
                # With nobody to take them, hints would pile up in the broker.
                if has_workers(SHARED_QUEUE):
                    sweep(SHARED_QUEUE)
                # Last, so that a sweeper that cannot do its work does not pass for healthy.
                with writing():
                    Worker.objects.update_or_create(name=name, defaults={"queue": fleet.SWEEPER, "seen": time.time()})
            except Exception as error:
                log.warning("Trying again after %r", error)
                connection.close()
            time.sleep(min(1, settings.LEASE_SECONDS / 5))
    finally:
        # The interruption may have come in the middle of a query.
        connection.close()
        Worker.objects.filter(name=name).delete()
