"""Leases, which give a job to one worker at a time.

Whatever a worker stores, it stores only while its attempt is still the latest.
"""

import itertools
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection
from django.db.models import F, Model

from aftermath import leasing, shutdown, sql
from aftermath.database import FAILURES, column_text, connected, failure_reason, writing
from aftermath.queue.capacity import Capacity, lapses
from aftermath.runs.control import finish_if_done, has_unplayed, pause
from aftermath.runs.models import Job, Run, RunState
from aftermath_runners.agents.interface import AgentError
from aftermath_runners.servers.offer import offered
from aftermath_suites.text import shorten

log = logging.getLogger(__name__)

MAX_LAPSES = 5

_held: dict[tuple[int, int], Job] = {}
_stranded: dict[tuple[int, int], tuple[Job, str]] = {}
_served: dict[int, int] = {}
_turns = itertools.count(1)


class LeaseLost(Exception):
    """Raised when another worker has taken the job over."""


class MidEpisodeStore:
    """Something that stores rows while an episode is being played.

    `failure` is what kept it from doing so. The agent is then stopped, and the episode's error is not its result.
    """

    failure: Exception | None = None

    @contextmanager
    def storing(self) -> Iterator[None]:
        try:
            with connected():
                yield
        except (LeaseLost, *FAILURES) as error:
            self.failure = error
            raise AgentError("The episode was cut off from its job.") from error


def claim(run_id: int | None, queue: str) -> Job | None:
    """Lease the next job that can start, if there is one.

    With no run named, the one with the fewest jobs in progress goes first, so that none starves another.
    """
    settle_stranded()
    with writing():
        sql.lock_claims()  # Runs share an endpoint's concurrency.
        job = None if shutdown.stopping.is_set() else _take(run_id, queue)
    # Record it only after the commit, or a claim whose transaction failed would be renewed for ever.
    if job:
        _held[job.pk, job.attempt] = job
    return job


def can_play(run_id: int, needs: str) -> bool:
    """Whether this worker offers the real servers and states in a run's column `needs`. Reviews need none."""
    return needs == "[]" or set(json.loads(needs)) <= set(offered()) or not has_unplayed(run_id)


def _take(only: int | None, queue: str) -> Job | None:
    running = sql.values(Run, "id", "concurrency", "needs", state=RunState.RUNNING, queue=queue)
    runs = {run_id: most for run_id, most, needs in running if only in (None, run_id) and can_play(run_id, needs)}
    capacity = Capacity()
    for run_id in sorted(runs, key=lambda each: (capacity.by_run[each], _served.get(each, 0), each)):
        for job in capacity.claimable(run_id, runs[run_id], 1):
            if leasing.take(job, settings.LEASE_SECONDS, lapses=lapses(job)):
                capacity.taken(job)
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
        leasing.release(job)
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
            sql.close_job_if_done(job.pk)
    if last:
        finish_if_done(job.run_id)


def seize(job: Job) -> bool:
    """End whoever's lease is on a job, so that they store nothing more. Call it within a transaction.

    Returns False if the job has been deleted.
    """
    return bool(Job.objects.filter(pk=job.pk).update(attempt=F("attempt") + 1, lease=0))


def insert(job: Job, model: type[Model], **columns: object) -> None:
    """Add a row, or raise LeaseLost if the job is no longer ours."""
    if not sql.insert_if_held(job.pk, job.attempt, model, columns):
        raise LeaseLost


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
        leasing.release(job)
