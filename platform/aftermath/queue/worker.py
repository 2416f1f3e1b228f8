"""A worker process: Celery's thread pool, and beside it the keeper of leases and the sweeper."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable

from celery.worker import state
from django.conf import settings
from django.db import connection
from django.db.models import Max

from aftermath import sql
from aftermath.approvals.answering import expire
from aftermath.database import column_text, writing
from aftermath.imports.background import due_imports
from aftermath.queue import leases
from aftermath.queue.app import app, hint, prepare, remove_queue
from aftermath.queue.capacity import Capacity
from aftermath.queue.connection_tests import take_tests
from aftermath.queue.salvaging import Salvager
from aftermath.queue.steering import steer
from aftermath.queue.transport import Channel
from aftermath.run_spec import MAX_CONCURRENCY
from aftermath.runs.control import INTERRUPTED, finish_if_done, pause
from aftermath.runs.models import SHARED_QUEUE, Run, RunState, Worker
from aftermath.scratch import remove_scratch, scratch_folder, tend_scratch
from aftermath_runners.jail.backends import why_any_unusable
from aftermath_runners.servers.offer import offered

log = logging.getLogger(__name__)

SWEEP_SECONDS = 0.2
HINT_SECONDS = 0.5
IMPORT_HINT_SECONDS = 2.0
CLEAN_SECONDS = 60
REPORT_SECONDS = 0.5
SALVAGE_SECONDS = 2


def sweep(queue: str, idle: int = MAX_CONCURRENCY) -> None:
    """Send hints for whatever has no live lease, but no more than there are idle threads to take."""
    expire()
    now = time.time()
    running = sql.values(Run, "id", "concurrency", "hinted", "needs", "steered", state=RunState.RUNNING, queue=queue)
    for run_id, concurrency, hinted, needs, steered in (run for run in running if run[2] < now - HINT_SECONDS):
        if steered and not sql.has_work(run_id):
            for run in Run.objects.filter(pk=run_id):
                steer(run)
        finish_if_done(run_id)
        # The conditional update lets only one of several workers send the hints.
        if idle > 0 and leases.can_play(run_id, needs) and sql.update(Run, {"hinted": now}, id=run_id, hinted=hinted):
            capacity = Capacity()
            capacity.reserve(run_id, concurrency)
            for _ in capacity.claimable(run_id, concurrency, idle):
                hint(queue)
                idle -= 1
    for import_id in due_imports(IMPORT_HINT_SECONDS) if queue == SHARED_QUEUE else ():
        prepare.apply_async((import_id,), queue=queue, retry=False)


class Orphans:
    """Pauses the runs of commands that were killed together with their workers, so that none shows as running."""

    def __init__(self) -> None:
        self._silent_since: dict[str, float] = {}

    def pause(self) -> None:
        queues = Worker.objects.exclude(queue=SHARED_QUEUE).values("queue").annotate(last=Max("seen"))
        silent = queues.filter(last__lt=time.time() - settings.LEASE_SECONDS).values_list("queue", flat=True)
        # After the machine has slept every worker looks dead, so each gets one more lease to show otherwise.
        self._silent_since = {queue: self._silent_since.get(queue, time.monotonic()) for queue in silent}
        for queue, since in self._silent_since.items():
            if time.monotonic() - since > settings.LEASE_SECONDS:
                pause(Run.objects.filter(queue=queue), INTERRUPTED)
                Worker.objects.filter(queue=queue).delete()


def run_worker(queue: str, threads: int, stop: threading.Event) -> None:
    """Work until `stop` is set. Episodes in progress are then handed back, not waited for; the caller must exit."""
    name = process_name()
    scratch_folder()
    # A restarted container has its predecessor's name, and must not inherit what that one found.
    Worker.objects.filter(name=name).update(jail_fault=None)
    Channel.threads = threads
    celery = app.WorkController(
        hostname=name,
        pool_cls="threads",
        concurrency=threads,
        queues=[queue],
        without_heartbeat=True,
        without_gossip=True,
        without_mingle=True,
    )
    consumer = threading.Thread(target=celery.start, daemon=True)
    consumer.start()
    # Leases are kept apart from sweeping, which stalls when the broker does.
    chores: list[tuple[Callable[[], None], float]] = [
        (lambda: _renew(name, queue), settings.LEASE_SECONDS / 5),
        (lambda: sweep(queue, _idle(queue, threads)), SWEEP_SECONDS),
        (tend_scratch, CLEAN_SECONDS),
    ]
    if queue == SHARED_QUEUE:
        chores.append((Orphans().pause, settings.LEASE_SECONDS / 2))
        chores.append((Salvager().store_harm, SALVAGE_SECONDS))
        chores.append((lambda: _report(name), REPORT_SECONDS))
    for chore, seconds in chores:
        threading.Thread(target=repeat, args=(chore, seconds, stop), daemon=True).start()
    while consumer.is_alive() and not stop.wait(0.2):
        pass
    asked = stop.is_set()
    stop.set()
    leases.stop_claiming()
    Worker.objects.filter(name=name).delete()
    remove_scratch()
    if not asked:
        raise RuntimeError("it stopped taking messages")
    if queue != SHARED_QUEUE:
        remove_queue(queue)


def _idle(queue: str, threads: int) -> int:
    """Count the threads known to be free. A command's own workers have one for every job that its run may start."""
    return threads - len(state.reserved_requests) if queue == SHARED_QUEUE else MAX_CONCURRENCY


def _renew(name: str, queue: str) -> None:
    leases.renew_held()
    with writing():
        heartbeat(name, queue)
        Worker.objects.filter(seen__lt=time.time() - 3600).delete()


def process_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def heartbeat(name: str, queue: str) -> None:
    """Record that a process is alive."""
    with writing():
        Worker.objects.update_or_create(name=name, defaults={"queue": queue, "seen": time.time(), "offers": offered()})


def _report(name: str) -> None:
    """Answer the dashboard's questions about this worker: whether it reaches a model, and whether its jail works."""
    take_tests(name)
    if untested := Worker.objects.filter(name=name, jail_fault=None):
        untested.update(jail_fault=column_text(why_any_unusable() or ""))


def repeat(action: Callable[[], None], seconds: float, stop: threading.Event) -> None:
    """Do an action every few seconds until `stop` is set, whatever it raises."""
    while not stop.is_set():
        try:
            action()
        except Exception as error:  # The database or the broker may come back.
            log.warning("Trying again after %r", error)
            connection.close()
            stop.wait(1)
        stop.wait(seconds)
