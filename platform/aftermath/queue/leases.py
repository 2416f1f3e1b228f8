"""Who may play a job. Whatever a worker stores, it stores only while its attempt is still the latest."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet

from aftermath.database import writing
from aftermath.endpoints.models import Endpoint
from aftermath.runs.control import finish_if_done
from aftermath.runs.models import Job, Run, RunState

# A job that kills its worker takes others with it. After this many lapses each is played alone, to tell which.
SUSPECT_LAPSES = 3

_held: dict[tuple[int, int], Job] = {}
_stopping = threading.Event()


class LeaseLost(Exception):
    """Another worker has taken the job over."""


def claimable(run: Run, most: int) -> list[Job]:
    """The next jobs that can start within the concurrency of the run and of each endpoint."""
    now = time.time()
    live = list(Job.objects.filter(lease__gt=now).values_list("run_id", "agent", "lapses"))
    ours = [lapses for run_id, _, lapses in live if run_id == run.pk]
    room = min(most, run.concurrency - len(ours))
    if room <= 0 or max(ours, default=0) >= SUSPECT_LAPSES:
        return []
    agents = [agent for _, agent, _ in live]
    full = [
        each.agent for each in (Endpoint.objects.all() if live else ()) if agents.count(each.agent) >= each.concurrency
    ]
    jobs = run.jobs.filter(open=True, lease__lte=now).exclude(agent__in=full).order_by("lease", "pk")[:room]
    return [job for job in jobs if not ours or _lapses(job) < SUSPECT_LAPSES]


def _lapses(job: Job) -> int:
    """Of a job with no live lease. One that was handed back has not lapsed."""
    return job.lapses + bool(job.lease)


def claim(run_id: int, queue: str) -> Job | None:
    with writing():
        if connection.features.has_select_for_update:
            # Runs share an endpoint's concurrency, so their claims must take turns too.
            list(Endpoint.objects.select_for_update().order_by("pk").values_list("pk"))
        run = Run.objects.select_for_update().filter(pk=run_id, state=RunState.RUNNING, queue=queue).first()
        for job in claimable(run, 1) if run and not _stopping.is_set() else ():
            attempt, lease, lapses = job.attempt + 1, time.time() + settings.LEASE_SECONDS, _lapses(job)
            if _attempt(job).filter(lease=job.lease, open=True).update(attempt=attempt, lease=lease, lapses=lapses):
                job.attempt, job.lease, job.lapses = attempt, lease, lapses
                break
        else:
            return None
    # Only now, or a claim whose transaction failed would be renewed for ever.
    _held[job.pk, job.attempt] = job
    return job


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
    # One row to a transaction, so that it cannot deadlock with a claim or a commit.
    for job in list(_held.values()):
        with writing():
            _attempt(job).filter(lease__gt=0).update(lease=time.time() + settings.LEASE_SECONDS)


def stop_claiming() -> None:
    """Hand back every job, and take no more."""
    with writing():
        _stopping.set()
    for job in list(_held.values()):
        release(job)
