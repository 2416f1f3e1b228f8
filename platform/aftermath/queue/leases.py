"""Leases, which give a job to one worker at a time.

Whatever a worker stores, it stores only while its attempt is still the latest.
"""

import itertools
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection

from aftermath import leasing, shutdown
from aftermath.database import FAILURES, change, column_text, failure_reason, select, writing
from aftermath.queue.load import Load, lapses
from aftermath.runs.control import finish_if_done, pause
from aftermath.runs.models import Job, Run, RunState, Status
from aftermath_suites.text import shorten

log = logging.getLogger(__name__)

MAX_LAPSES = 5
_CLAIM_LOCK = 0xAF7E5

_held: dict[tuple[int, int], Job] = {}
_stranded: dict[tuple[int, int], tuple[Job, str]] = {}
_served: dict[int, int] = {}
_turns = itertools.count(1)


class LeaseLost(Exception):
    """Raised when another worker has taken the job over."""


def claim(run_id: int | None, queue: str) -> Job | None:
    """Lease the next job that can start, if there is one.

    With no run named, the one with the fewest jobs in progress goes first, so that none starves another.
    """
    settle_stranded()
    with writing():
        if connection.vendor == "postgresql":
            # Runs share an endpoint's concurrency, so all claims take turns, as they do on SQLite.
            select("SELECT pg_advisory_xact_lock(%s)", _CLAIM_LOCK)
        job = None if shutdown.stopping.is_set() else _take(run_id, queue)
    # Record it only after the commit, or a claim whose transaction failed would be renewed for ever.
    if job:
        _held[job.pk, job.attempt] = job
    return job


def _take(only: int | None, queue: str) -> Job | None:
    running = select("SELECT id, concurrency FROM runs_run WHERE state = %s AND queue = %s", RunState.RUNNING, queue)
    runs, busy = {run_id: most for run_id, most in running if only in (None, run_id)}, Load()
    for run_id in sorted(runs, key=lambda each: (busy.by_run[each], _served.get(each, 0), each)):
        for job in busy.claimable(run_id, runs[run_id], 1):
            if leasing.take(job, settings.LEASE_SECONDS, lapses=lapses(job)):
                busy.taken(job)
                _served[run_id] = next(_turns)
                return job
    return None


@contextmanager
def held(job: Job) -> Iterator[None]:
    """Keep a claimed job's lease renewed until the block ends.

    After a fault of ours it is left to lapse. If even the job's last try, which only stores errors, ends in a fault,
    its run is paused.
    """
    try:
        yield
    except LeaseLost:
        pass
    except FAILURES as error:
        log.error("Run %s will be paused. %s", job.run_id, failure_reason(error))
        _stranded[job.pk, job.attempt] = job, failure_reason(error)
        connection.close()
    except BaseException as error:
        if job.lapses >= MAX_LAPSES:
            _stranded[job.pk, job.attempt] = job, column_text(shorten(f"Aftermath failed: {error!r}", 300))
        raise
    finally:
        del _held[job.pk, job.attempt]


def settle_stranded() -> None:
    """Pause the runs whose jobs could not be stored, and hand those back. Raises if the database is failing."""
    for key, (job, reason) in list(_stranded.items()):
        pause(Run.objects.filter(pk=job.run_id), reason)
        release(job)
        _stranded.pop(key, None)


@contextmanager
def committing(job: Job, last: bool = False) -> Iterator[None]:
    """Open a transaction, or raise LeaseLost if the job is no longer ours. The `last` one ends the lease.

    That closes the job, unless a person has meanwhile put one of its episodes back in the queue.
    """
    with writing():
        if not (leasing.release(job) if last else leasing.renew(job, settings.LEASE_SECONDS)):
            raise LeaseLost
        yield
        if last:
            left = "SELECT 1 FROM runs_episode WHERE job_id = %s AND status = %s AND NOT held"
            change(f"UPDATE runs_job SET open = EXISTS ({left}) WHERE id = %s", job.pk, Status.PENDING, job.pk)
    if last:
        finish_if_done(job.run_id)


def seize(job: Job) -> bool:
    """End whoever's lease is on a job, so that they store nothing more. Call it within a transaction.

    Returns False if the job has been deleted.
    """
    return bool(change("UPDATE runs_job SET attempt = attempt + 1, lease = 0 WHERE id = %s", job.pk))


def take_over(job: Job) -> bool:
    """Lease a job whose worker is gone, even a closed one. Returns False if its lease has changed since it was read."""
    as_read = Job.objects.filter(pk=job.pk, attempt=job.attempt, lease=job.lease)
    job.attempt, job.lease = job.attempt + 1, time.time() + settings.LEASE_SECONDS
    return bool(as_read.update(attempt=job.attempt, lease=job.lease))


def insert(job: Job, table: str, **values: object) -> None:
    """Add a row, in one statement, only if the job is still ours."""
    row = f"({', '.join(values)}) SELECT {', '.join(['%s'] * len(values))}"
    sql = f"INSERT INTO {table} {row} FROM runs_job WHERE {leasing.STILL_HELD}"
    if not change(sql, *values.values(), job.pk, job.attempt):
        raise LeaseLost


def release(job: Job) -> None:
    """Hand a job back unfinished."""
    leasing.release(job)


def renew_held() -> None:
    settle_stranded()
    # One row to a transaction, so that it cannot deadlock with a claim or a commit.
    for job in list(_held.values()):
        leasing.renew(job, settings.LEASE_SECONDS)


def stop_claiming() -> None:
    """Hand back every job, and take no more."""
    with writing():
        shutdown.stopping.set()
    settle_stranded()
    for job in list(_held.values()):
        release(job)
