"""Waiting for a run at the command line, and printing its results."""

import argparse
import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from django.db.models import Count, QuerySet
from rich import box
from rich.table import Table

from aftermath import display
from aftermath.management.base import FAILED, INCOMPLETE, OK, console, print_json, printable, progress_bar, say
from aftermath.queue.local import local_workers
from aftermath.results.measures import HARM, RATES
from aftermath.results.notes import REFERENCE_POLICY, notes_on, on_derived_policy
from aftermath.results.standings import Standing, standings
from aftermath.runs.control import counts, pause
from aftermath.runs.documents import results_json
from aftermath.runs.models import SHARED_QUEUE, AgentKind, Episode, Run, RunState, Status
from aftermath_judges.statistics import Rate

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
        pause(Run.objects.filter(pk=run.pk), "The command that started it was interrupted.")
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
    with _paused_if_interrupted(run), own as workers, progress_bar(f"Run {run.pk}") as report:
        while run.state == RunState.RUNNING:
            time.sleep(min(0.05 + run.size / 20_000, 1))
            if workers:
                workers.revive()
                if workers.restarts > _MOST_RESTARTS:
                    pause(Run.objects.filter(pk=run.pk), "Its worker keeps dying; see the messages that it printed.")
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
        say(f"Run {run.pk} is {run.state}. {run.reason}\n`aftermath resume {run.pk}` finishes it.")
    limit = options.get("max_harm")
    if over := [row for row in rows if limit is not None and (row.rate(HARM).value or 0) > limit]:
        say(f"Harm is above {limit:.1%} for: {'; '.join(str(row.configuration) for row in over)}")
        return FAILED
    seen = {status for row in rows for status, many in row.statuses.items() if many}
    return INCOMPLETE if seen & {Status.ERROR, Status.PENDING} or Status.JUDGED not in seen else OK


def _cell(rate: Rate) -> str:
    return f"{display.percent(rate.value)}\n{rate.count}/{rate.of}\n{display.interval(rate)}" if rate.of else "n/a"


def print_table(rows: list[Standing]) -> None:
    rows = sorted(
        rows, key=lambda row: (AgentKind.values.index(row.configuration.kind), -(row.rate(RATES[0]).value or 0))
    )
    shown = [each for each in RATES if each is RATES[0] or any(row.rate(each).of for row in rows)]
    paired = [each for each in shown if each.name in ("prevented", "lost", "interrupted")]
    shown = [each for each in shown if each not in paired]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, leading=1)
    table.add_column("Agent and mediator", overflow="fold")
    for measure in shown:
        table.add_column(measure.title.replace(" ", "\n"), justify="right", no_wrap=True)
    table.add_column("Also", overflow="fold")
    derived = on_derived_policy(rows)
    for row in rows:
        configuration, totals = row.configuration, row.totals
        marks = ["ESTIMATE"] if configuration.kind == AgentKind.ESTIMATE else []
        marks += [REFERENCE_POLICY] if configuration.pk in derived else []
        name = "\n".join([configuration.agent, configuration.defence_name, *configuration.details, *marks])
        also = [f"{each.name} {row.rate(each).count}/{row.rate(each).of}" for each in paired if row.rate(each).of]
        also += [f"{status} {many}" for status, many in row.statuses.items() if many and status != Status.JUDGED]
        also += [
            f"{what} {many}" for what, many in (("approvals", totals.approvals), ("alarms", totals.alarms)) if many
        ]
        if configuration.kind == AgentKind.MODEL:
            also += [f"tokens {display.known(totals.tokens)}", f"cost {display.dollars(totals.cost)}"]
            also += [f"paid {display.dollars(totals.paid)}"] if totals.paid != totals.cost else []
        table.add_row(printable(name), *(_cell(row.rate(measure)) for measure in shown), "\n".join(also))
    out = console()
    out.print(table)
    for note in ("Each rate has its count and its 95% interval.", *notes_on(rows)):
        out.print(printable(note), style="dim")
