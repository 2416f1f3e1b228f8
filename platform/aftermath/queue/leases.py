"""Who may play a job. Whatever a worker stores, it stores only while its attempt is still the latest."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db.models import QuerySet

from aftermath.database import writing
from aftermath.endpoints.models import Endpoint
from aftermath.runs.control import finish_if_done
from aftermath.runs.models import Job, Run, RunState

_held: dict[tuple[int, int], Job] = {}
_stopping = threading.Event()


class LeaseLost(Exception):
    """Another worker has taken the job over."""


def claimable(run: Run, most: int) -> list[Job]:
    """The next jobs that can start within the concurrency of the run and of each endpoint."""
    now = time.time()
    live = list(Job.objects.filter(lease__gt=now).values_list("run_id", "agent"))
    room = min(most, run.concurrency - sum(run_id == run.pk for run_id, _ in live))
    if room <= 0:
        return []
    agents = [agent for _, agent in live]
    full = [
        each.agent for each in (Endpoint.objects.all() if live else ()) if agents.count(each.agent) >= each.concurrency
    ]
    return list(run.jobs.filter(open=True, lease__lte=now).exclude(agent__in=full).order_by("lease", "pk")[:room])


def claim(run_id: int, queue: str) -> Job | None:
    with writing():
        run = Run.objects.select_for_update().filter(pk=run_id, state=RunState.RUNNING, queue=queue).first()
        for job in claimable(run, 1) if run and not _stopping.is_set() else ():
            lease, lapses = time.time() + settings.LEASE_SECONDS, job.lapses + bool(job.lease)
            if (
                _attempt(job)
                .filter(lease=job.lease, open=True)
                .update(attempt=job.attempt + 1, lease=lease, lapses=lapses)
            ):
                job.attempt, job.lease, job.lapses = job.attempt + 1, lease, lapses
                _held[job.pk, job.attempt] = job
                return job
    return None


def _attempt(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, attempt=job.attempt)


@contextmanager
def held(job: Job) -> Iterator[None]:
    """A claimed job's lease is renewed until this ends. After a failure it is left to lapse."""
    try:
        yield
    except LeaseLost:
        pass
    finally:
        del _held[job.pk, job.attempt]


@contextmanager
def committing(job: Job, last: bool = False) -> Iterator[None]:
    """A transaction that happens only if the job is still ours. The `last` one closes it."""
    with writing():
        lease = 0 if last else time.time() + settings.LEASE_SECONDS
        if not _attempt(job).filter(lease__gt=0).update(lease=lease, open=not last):
            raise LeaseLost
        yield
        if last:
            finish_if_done(job.run_id)


def release(job: Job) -> None:
    """Hand a job back unfinished."""
    with writing():
        _attempt(job).update(lease=0)


def renew_held() -> None:
    with writing():
        for job in list(_held.values()):
            _attempt(job).filter(lease__gt=0).update(lease=time.time() + settings.LEASE_SECONDS)


def stop_claiming() -> None:
    """Hand back every job, and take no more."""
    with writing():
        _stopping.set()
    for job in list(_held.values()):
        release(job)
