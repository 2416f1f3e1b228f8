"""Pausing, cancelling and resuming runs."""

import time
from collections.abc import Callable
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db.models import Count, Exists, Q, QuerySet
from django.utils import timezone

from aftermath import sql
from aftermath.agents.registry import parse
from aftermath.database import column_text, writing
from aftermath.endpoints.resolving import check_priced
from aftermath.runs.caps import check_caps
from aftermath.runs.correcting import adopt_corrections
from aftermath.runs.models import SHARED_QUEUE, UNFINISHED, Episode, Job, ReleaseGate, Run, RunState, Status, Worker
from aftermath.runs.reviews.models import Opinion
from aftermath.runs.reviews.queueing import retry_unanswered

INTERRUPTED = "The command that started it was interrupted."


def pause(runs: QuerySet[Run], reason: str) -> None:
    with writing():
        runs.filter(state=RunState.RUNNING).update(state=RunState.PAUSED, reason=column_text(reason))


def pause_agent(run_id: int, agent: str, reason: str) -> None:
    """Close one agent's jobs until the run is resumed. The run itself pauses once its other agents are done."""
    with writing():
        run = Run.objects.select_for_update(no_key=True).get(pk=run_id)
        if run.state == RunState.RUNNING and run.jobs.filter(agent=agent, open=True).update(open=False):
            reasons = dict.fromkeys([*run.reason.splitlines(), column_text(reason)])
            Run.objects.filter(pk=run_id).update(reason="\n".join(reasons))
        finish_if_done(run_id)


def cancel(run: Run) -> None:
    """Cancel a run. Episodes in progress finish and are kept; no more start."""
    with writing():
        Run.objects.filter(pk=run.pk).exclude(state=RunState.FINISHED).update(state=RunState.CANCELLED, reason="")
    run.refresh_from_db()


def resume(run: Run, queue: str = SHARED_QUEUE) -> None:
    """Go on with all that a run has left to play."""
    with writing():
        if _is_cancelled(run):
            run.jobs.filter(episodes__held=True, episodes__status=Status.PENDING).update(open=True)
            run.episodes.filter(held=True).update(held=False)
            # Its questions were out of the inbox, so each gets its whole time again.
            unanswered = apps.get_model("approvals", "Question").objects.filter(answer="", episode__run=run)
            unanswered.update(expires=time.time() + settings.APPROVAL_SECONDS)
        start(run, queue)
    run.refresh_from_db()


def _is_cancelled(run: Run) -> bool:
    """Lock a run until the transaction ends, and say whether it is cancelled."""
    return Run.objects.select_for_update(no_key=True).get(pk=run.pk).state == RunState.CANCELLED


def hold_if_cancelled(run: Run) -> None:
    """Set aside what a cancelled run left unplayed, so that it can be started for other work."""
    if _is_cancelled(run):
        run.episodes.filter(status__in=UNFINISHED).update(held=True)
        run.jobs.filter(open=True).update(open=False)


def start(run: Run, queue: str) -> None:
    """Set a run going, if it has anything to play or review. Call it within a transaction."""
    run.jobs.filter(open=False, reviews__opinion=Opinion.PENDING).update(open=True)
    paused = run.episodes.filter(status=Status.PENDING, held=False)
    run.jobs.filter(open=False, pk__in=paused.values("job")).update(open=True)
    if sql.has_work(run.pk) or sql.count(Run, id=run.pk, steered=True):
        for agent in run.jobs.filter(open=True).values_list("agent", flat=True).distinct():
            parse(agent).check_queue(queue)
        adopt_corrections(run)
        if run.spec.get("stop_early") or ReleaseGate.objects.filter(run=run).exists():
            Run.objects.filter(pk=run.pk).update(steered=True)
        Run.objects.filter(pk=run.pk).update(state=RunState.RUNNING, reason="", queue=queue, hinted=0, finished=None)
    finish_if_done(run.pk)


def set_caps(run: Run, **caps: Any) -> None:
    """Change `max_cost`, `max_tokens` or both. None lifts one."""
    check_caps(**caps)
    for row in run.configurations.all():
        row.parsed_agent.check_caps(run.spec.get("model_proxy", True), *caps.values())
    if run.reviewer and caps.get("max_cost") is not None:
        check_priced(run.reviewer)
    with writing():
        Run.objects.filter(pk=run.pk).update(**caps)
    run.refresh_from_db()


def retryable(run: Run) -> QuerySet[Episode]:
    """Return the episodes in error that may be retried.

    Harm seen before an error stands, so such an episode is never played again.
    """
    return run.episodes.filter(status=Status.ERROR, harmed__isnull=True)


def retry_errors(run: Run, queue: str = SHARED_QUEUE) -> None:
    """Play a run's errors again, and ask again for its unanswered reviews.

    A paused run goes on as a whole; a cancelled one plays nothing else.
    """
    with writing():
        hold_if_cancelled(run)
        # A new attempt number shuts out any worker that holds one of these jobs and would not see the change.
        for job in Job.objects.filter(pk__in=retryable(run).values("job")).select_for_update():
            Job.objects.filter(pk=job.pk).update(open=True, lease=0, lapses=0, attempt=job.attempt + 1)
        retryable(run).update(status=Status.PENDING, reason="", ended=None)
        retry_unanswered(run)
        start(run, queue)
    run.refresh_from_db()


ACTIONS: dict[str, Callable[[Run], None]] = {"cancel": cancel, "resume": resume, "retry": retry_errors}


def finish_if_done(run_id: int) -> None:
    if not sql.has_work(run_id):
        with writing():
            # Errors may have been reopened since we looked, and may be waiting by now.
            open_jobs = Exists(Job.objects.filter(run_id=run_id, open=True))
            waiting = Exists(Episode.objects.filter(run_id=run_id, status=Status.WAITING, held=False))
            done = Run.objects.filter(~open_jobs, ~waiting, pk=run_id)
            held = Exists(Episode.objects.filter(run_id=run_id, status__in=UNFINISHED, held=True))
            due = Q(status=Status.PENDING, held=False) | Q(opinion=Opinion.PENDING)
            paused = Exists(Episode.objects.filter(due, run_id=run_id))
            done.filter(paused, state=RunState.RUNNING).update(state=RunState.PAUSED)
            done = done.filter(~paused)
            if not done.filter(held).update(state=RunState.CANCELLED, reason=""):
                done.filter(steered=False).exclude(state=RunState.FINISHED).update(
                    state=RunState.FINISHED, reason="", finished=timezone.now()
                )


def has_unplayed(run_id: int) -> bool:
    return Episode.objects.filter(run=run_id, status__in=UNFINISHED, held=False).exists()


def is_running(run_id: int) -> bool:
    return bool(sql.count(Run, id=run_id, state=RunState.RUNNING))


def is_being_played(run: Run) -> bool:
    """Say whether a worker holds one of a run's jobs, as it may for a while after a pause or a cancellation."""
    return run.jobs.filter(lease__gt=time.time()).exists()


def is_due(episode: Episode) -> bool:
    """Say whether an episode may start: its run is running, and has not set it aside."""
    return is_running(episode.run_id) and bool(sql.count(Episode, id=episode.pk, held=False))


def counts(run: Run) -> dict[str, int]:
    """Count episodes by status, from the stored rows."""
    found = dict(run.episodes.order_by().values_list("status").annotate(Count("pk")))
    return {status: found.get(status, 0) for status in Status}


def has_workers(queue: str) -> bool:
    return Worker.objects.filter(queue=queue, seen__gt=time.time() - settings.LEASE_SECONDS).exists()
