"""The sweeper: upkeep that goes on while workers are busy or gone, and one log of what changes."""

import logging
import threading

from django.conf import settings
from django.db import connection
from django.db.models import Max, Q

from aftermath.operations import fleet
from aftermath.queue.worker import Orphans, heartbeat, process_name, repeat, sweep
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


class Sweeper:
    def __init__(self) -> None:
        self._name, self._orphans, self._changes = process_name(), Orphans(), Changes()

    def once(self) -> None:
        self._orphans.pause()
        self._changes.log()
        # One hint for each worker, since those that nobody takes would pile up in the broker.
        if workers := sum(each.alive and each.role == fleet.WORKER for each in fleet.members()):
            sweep(SHARED_QUEUE, workers)
        # Last, so that a sweeper that cannot do its work does not pass for healthy.
        heartbeat(self._name, fleet.SWEEPER)

    def until_interrupted(self) -> None:
        try:
            repeat(self.once, min(1, settings.LEASE_SECONDS / 5), threading.Event())
        finally:
            # The interruption may have come in the middle of a query.
            connection.close()
            Worker.objects.filter(name=self._name).delete()
