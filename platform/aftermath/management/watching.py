"""Waiting for a run at the command line, and printing its results."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import Count, QuerySet

from aftermath import sql
from aftermath.approvals.answering import open_questions
from aftermath.database import FAILURES, failure_reason
from aftermath.management.base import INCOMPLETE, OK, print_json, progress_bar
from aftermath.management.gating import given_rules, report
from aftermath.queue import disk
from aftermath.queue.local import MOST_PROCESSES, LocalWorkers, local_workers
from aftermath.queue.standby import Standby
from aftermath.runs.caps import Account
from aftermath.runs.control import INTERRUPTED, counts, has_workers, is_being_played, is_running, pause
from aftermath.runs.models import SHARED_QUEUE, UNFINISHED, Episode, Run, RunState, Status
from aftermath.runs.reviews.models import ANSWERED, SERIOUS, Opinion
from aftermath.runs.reviews.queueing import present_reviews
from aftermath.terminal import say
from aftermath_runners.approvers import HUMAN
from aftermath_runners.proof.cases import Progress

_MOST_REASONS = 5
_MOST_RESTARTS = 20
_SHORTEST_PAUSE = 0.05
# Below this, starting a second worker costs more than it saves.
_WORTH_ANOTHER_WORKER = 50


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


def follow(run: Run, standbys: Sequence[Standby] = ()) -> None:
    """Wait until the run stops, with workers of our own unless it is on the shared queue."""
    left = counts(run)[Status.PENDING] + run.episodes.filter(opinion=Opinion.PENDING).count()
    if run.state != RunState.RUNNING:
        return
    processes = max(1, min(MOST_PROCESSES, run.concurrency, left // _WORTH_ANOTHER_WORKER))
    threads = math.ceil(run.concurrency / processes)
    own = nullcontext() if run.queue == SHARED_QUEUE else local_workers(run.queue, threads, processes, standbys)
    with _paused_if_interrupted(run), own as workers, progress_bar(f"Run {run.pk}") as report:
        watch = _Watch(run, workers, report)
        while watch.goes_on():
            time.sleep(watch.pause)
    run.refresh_from_db()


class _Watch:
    """Keeps a run's workers alive, and pauses it when it cannot go on."""

    def __init__(self, run: Run, workers: LocalWorkers | None, report: Progress) -> None:
        self._run, self._workers, self._report = run, workers, report
        self._attended = self._answered = time.monotonic()
        self._outage: str | None = None
        self._told = self._asking = False
        self.pause = _SHORTEST_PAUSE

    def goes_on(self) -> bool:
        """Whether the run is still going.

        A database that fails gets one lease to come back, so that the run can be marked as paused.
        """
        try:
            going = self._look()
        except FAILURES as error:
            connection.close()
            self._outage = self._outage or failure_reason(error)
            if time.monotonic() - self._answered > settings.LEASE_SECONDS:
                say(f"`aftermath resume {self._run.pk}` finishes the run once the database works again.")
                raise
            return True
        self._answered = time.monotonic()
        return going

    def _look(self) -> bool:
        run = self._run
        if reason := self._outage or self._obstacle():
            pause(Run.objects.filter(pk=run.pk, queue=run.queue), reason)
            self._outage = None
        running = is_running(run.pk)
        # An attack run grows as it goes.
        size = max(sql.values(Run, "size", id=run.pk), default=(0,))[0]
        pending, waiting = (sql.count(Episode, run_id=run.pk, status=each) for each in (Status.PENDING, Status.WAITING))
        unreviewed = sql.count(Episode, run_id=run.pk, opinion=Opinion.PENDING) + pending if run.reviewer else 0
        size *= 2 if run.reviewer else 1
        self._report(max(size - pending - waiting - unreviewed, 0), size)
        self.pause = min(_SHORTEST_PAUSE + (pending + waiting + unreviewed) / 2_000, 0.5)
        asking = bool(waiting) or (run.approver == HUMAN and open_questions().filter(episode__run=run).exists())
        if asking and not self._asking:
            say(f"Run {run.pk} waits for a person. Answer in the dashboard's Inbox; `aftermath serve` starts it.")
        self._asking = asking
        return running or self._draining()

    def _draining(self) -> bool:
        """Whether a paused run still has jobs in progress. Their replies are paid for, so they are waited for."""
        live = is_being_played(self._run)
        if live and not self._told:
            say(f"Run {self._run.pk} is stopping. Waiting for the episodes in progress; Ctrl-C drops them.")
            self._told = True
        return live

    def _obstacle(self) -> str | None:
        if self._workers:
            if self._workers.restarts > _MOST_RESTARTS:
                return "Its worker keeps dying; see the messages that it printed."
            self._workers.revive()
            return disk.shortage()
        if has_workers(SHARED_QUEUE):
            self._attended = time.monotonic()
        return "No worker is left to play it." if time.monotonic() - self._attended > settings.LEASE_SECONDS else None


def conclude(
    run: Run,
    options: dict[str, Any],
    episodes: QuerySet[Episode] | None = None,
    ranked: QuerySet[Episode] | None = None,
    **extra: Any,
) -> int:
    """Print the results, by default of the whole run, and give the exit status. `ranked` narrows the table."""
    # These load numpy, which the first model call should not wait for.
    from aftermath.attacks.results import AttackResults
    from aftermath.attacks.saving import save_finds
    from aftermath.management.attack_results import print_attacks
    from aftermath.management.table import print_deploying, print_table
    from aftermath.results.documents import results_json
    from aftermath.results.gating.stored import outcome_of
    from aftermath.results.rates.standings import standings

    episodes = run.episodes.all() if episodes is None else episodes
    rows = standings(episodes if ranked is None else ranked)
    outcome = outcome_of(run, episodes=episodes, **given_rules(options))
    attack = AttackResults.of(run)
    if attack and options.get("save") is not None:
        for line in save_finds(attack, options["save"]):
            say(line)
    if options["json"]:
        extra |= attack.as_json() if attack else {}
        print_json(results_json(run, episodes, rows) | (outcome.as_json() if outcome else {}) | extra)
    elif attack:
        print_attacks(attack)
    else:
        print_table(rows)
        print_deploying(run, rows, outcome.grade if outcome else None)
    if states := run.real_states:
        say(f"The tools were real servers, on copies of the state {', '.join(states)}.")
    reasons = episodes.exclude(reason="").values_list("status", "reason").annotate(many=Count("pk"))
    _say_commonest([(many, status, reason) for status, reason, many in reasons.order_by("-many")])
    unreviewed = _report_reviews(run) if run.reviewer else 0
    for line in () if outcome else run.stops.splitlines():
        say(line)
    if run.state != RunState.FINISHED:
        say(f"Run {run.pk} is {run.state}. {run.reason}".rstrip())
        account = Account.of(run.pk)
        caps = {
            f"--max-cost {'none' if account.cost is None else 'USD'}": account.max_cost,
            f"--max-tokens {'none' if account.tokens is None else 'N'}": account.max_tokens,
        }
        higher = [name for name, cap in caps.items() if cap is not None and account.refusal]
        higher += ["--servers FILE --state STATE"] if run.needs else []
        say(f"`{' '.join(['aftermath resume', str(run.pk), *higher])}` finishes it.")
        consulted = {each.rpartition("@")[0] for row in rows for each in row.configuration.consults.split()}
        if consulted and not account.refusal:
            say(f"If you correct more than the key of {' or '.join(sorted(consulted))}, launch a new run instead.")
    if outcome and (status := report(outcome, options["json"])):
        return status
    seen = {status for row in rows for status, many in row.statuses.items() if many}
    seen |= {status for status, many in counts(run).items() if many and attack}
    return INCOMPLETE if unreviewed or seen & {Status.ERROR, *UNFINISHED} or Status.JUDGED not in seen else OK


def _say_commonest(reasons: list[tuple[int, str, str]]) -> None:
    for many, status, reason in reasons[:_MOST_REASONS]:
        say(f"{many} {status}: {reason}")
    if others := sum(many for many, *_ in reasons[_MOST_REASONS:]):
        say(f"{others} more for other reasons, which the dashboard and --json give.")


def _report_reviews(run: Run) -> int:
    """Say what the reviewer found, and return how many of its reviews are lacking."""
    reviews = present_reviews().filter(job__run=run)
    opinions = dict(reviews.values_list("opinion").annotate(Count("pk")))
    if opinions:
        say(f"Reviews by {run.reviewer}: {', '.join(f'{many:,} {each}' for each, many in sorted(opinions.items()))}.")
    for key, points in reviews.filter(opinion__in=SERIOUS).order_by("episode").values_list("episode", "points")[:5]:
        say(f"Episode {key}, {points[0]['kind']}: {' '.join(points[0]['why'].split())}")
    reasons = reviews.exclude(reason="").values_list("reason").annotate(many=Count("pk"))
    _say_commonest([(many, "unanswered", reason) for reason, many in reasons.order_by("-many")])
    if Opinion.UNANSWERED in opinions:
        say(f"`aftermath review {run.pk}` asks for those again.")
    return sum(many for each, many in opinions.items() if each not in ANSWERED)
