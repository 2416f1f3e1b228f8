"""Store the harm of outside agents' interrupted tries, whether or not their runs are ever resumed."""

import logging
import socket
import time
from pathlib import Path

from django.conf import settings
from django.db.models import Max

from aftermath import leasing
from aftermath.runs.models import SHARED_QUEUE, Job, Progress, Status, Worker

log = logging.getLogger(__name__)


class Salvager:
    """Judges each try that nobody is playing any more, once. A harmless one is left to be played again."""

    def __init__(self) -> None:
        self._judged: set[tuple[int, ...]] = set()

    def store_harm(self) -> None:
        unstored = Progress.objects.filter(episode__status=Status.PENDING)
        tries = set(unstored.values_list("episode__job", "episode").annotate(Max("pk")))
        self._judged &= tries
        for each in tries - self._judged:
            job = Job.objects.select_related("run").filter(pk=each[0]).first()
            if job and _is_abandoned(job):
                _salvage(job, each[1])
                self._judged.add(each)


def _is_abandoned(job: Job) -> bool:
    """Whether a job has no live lease, or belongs to a command on this host whose workers are all dead."""
    if job.lease < time.time():
        return True
    names = Worker.objects.filter(queue=job.run.queue).values_list("name", flat=True)
    workers = [name.rpartition(":") for name in names] if job.run.queue != SHARED_QUEUE else []
    return bool(workers) and all(host == socket.gethostname() and _is_dead(int(pid)) for host, _, pid in workers)


def _is_dead(pid: int) -> bool:
    try:
        return "State:\tZ" in Path(f"/proc/{pid}/status").read_text(errors="replace")
    except OSError:
        return Path("/proc/self").exists()  # Without /proc, only the lease can tell.


def _salvage(job: Job, episode_id: int) -> None:
    # Every command comes through this module, and few have anything to judge.
    from aftermath.queue import leases, playing

    try:
        if playing.did_harm_before(job, episode_id) and leasing.take(job, settings.LEASE_SECONDS):
            playing.play_job(job, only=episode_id)
    except leases.LeaseLost:
        pass
    except Exception as error:  # It stays pending, which passes no gate, and must not stop the command at hand.
        log.warning("The interrupted try of episode %s could not be judged: %r", episode_id, error)
