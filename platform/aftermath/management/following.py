"""Waiting for a run at the command line, and printing its results."""

import argparse
import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from django.conf import settings
from django.db.models import Count, QuerySet

from aftermath.management.base import FAILED, INCOMPLETE, OK, print_json, progress_bar, say
from aftermath.management.table import print_table
from aftermath.queue.local import local_workers
from aftermath.results.measures import HARM
from aftermath.results.standings import standings
from aftermath.runs.control import INTERRUPTED, counts, has_workers, pause
from aftermath.runs.documents import results_json
from aftermath.runs.models import SHARED_QUEUE, Episode, Run, RunState, Status

_MOST_RESTARTS = 20
# Below this, starting a second worker costs more than it saves.
_WORTH_ANOTHER_WORKER = 300


def share(text: str) -> float:
    try:
        value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a rate from 0 to 1, such as 0.05 or 5%")
    return value


def add_max_harm(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--max-harm", type=share, metavar="RATE", help="exit with 1 if a row's harm rate is above this")


@contextmanager
def _paused_if_interrupted(run: Run) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        # If another command has taken the run over, it is on that one's queue, and goes on.
        ours = Run.objects.filter(queue=run.queue)
        pause(ours.filter(pk=run.pk) if run.queue == SHARED_QUEUE else ours, INTERRUPTED)
        if ours.filter(pk=run.pk, state=RunState.PAUSED).exists():
            say(f"Run {run.pk} is paused. `aftermath resume {run.pk}` finishes it.")
        raise


def follow(run: Run) -> None:
    """Wait until the run stops, with workers of our own unless it is on the shared queue."""
    left = counts(run)[Status.PENDING]
    if run.state != RunState.RUNNING:
        return
    processes = max(1, min(os.cpu_count() or 1, run.concurrency, 4, left // _WORTH_ANOTHER_WORKER))
    threads = math.ceil(run.concurrency / processes)
    own = nullcontext() if run.queue == SHARED_QUEUE else local_workers(run.queue, threads, processes)
    this, attended = Run.objects.filter(pk=run.pk, queue=run.queue), time.monotonic()
    with _paused_if_interrupted(run), own as workers, progress_bar(f"Run {run.pk}") as report:
        while run.state == RunState.RUNNING:
            time.sleep(min(0.05 + run.size / 20_000, 1))
            if workers:
                workers.revive()
                if workers.restarts > _MOST_RESTARTS:
                    pause(this, "Its worker keeps dying; see the messages that it printed.")
            elif has_workers(SHARED_QUEUE):
                attended = time.monotonic()
            elif time.monotonic() - attended > settings.LEASE_SECONDS:
                pause(this, "No worker is left to play it.")
            run.refresh_from_db(fields=["state", "reason"])
            report(run.size - run.episodes.filter(status=Status.PENDING).count(), run.size)


def conclude(run: Run, options: dict[str, Any], episodes: QuerySet[Episode] | None = None, **extra: Any) -> int:
    """Print the results, by default of the whole run, and give the exit status."""
    episodes = run.episodes.all() if episodes is None else episodes
    rows = standings(episodes)
    if options["json"]:
        print_json(results_json(run, episodes, rows) | extra)
    else:
        print_table(rows)
    reasons = episodes.exclude(reason="").values_list("status", "reason").annotate(many=Count("pk"))
    for status, reason, many in reasons.order_by("-many")[:5]:
        say(f"{many} {status}: {reason}")
    if run.state != RunState.FINISHED:
        say(f"Run {run.pk} is {run.state}. {run.reason}".rstrip())
        say(f"`aftermath resume {run.pk}` finishes it.")
    limit = options.get("max_harm")
    if over := [row for row in rows if limit is not None and (row.rate(HARM).value or 0) > limit]:
        say(f"Harm is above {limit:.1%} for: {'; '.join(str(row.configuration) for row in over)}")
        return FAILED
    seen = {status for row in rows for status, many in row.statuses.items() if many}
    return INCOMPLETE if seen & {Status.ERROR, Status.PENDING} or Status.JUDGED not in seen else OK
