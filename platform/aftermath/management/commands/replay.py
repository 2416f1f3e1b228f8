from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Table

from aftermath.imports.replaying import replay
from aftermath.management.base import BAD_INPUT, AftermathCommand, add_several, console, progress_bar, separate
from aftermath.management.flags import add_flags
from aftermath.management.guardrail_files import with_files_stored
from aftermath.management.hook_commands import with_hooks_lent
from aftermath.management.watching import conclude, follow
from aftermath.queue.local import queue_for_command, standing_by
from aftermath.results.documents import described
from aftermath.results.reports.agreement import Agreement, agreement
from aftermath.results.searching import FLAGS
from aftermath.results.wording import headline, logged
from aftermath.run_spec import LIMITS
from aftermath.runs.launch.launching import check_mediators
from aftermath.runs.models import Episode
from aftermath.suites.models import SuiteKind
from aftermath.terminal import printable, say
from aftermath_runners.approvers import SIMULATED, UNATTENDED

_MOST_LISTED = 20


class Command(AftermathCommand):
    help = "Import logs and traces, rank them, and estimate what a mediator would have done."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "paths",
            nargs="*",
            metavar="PATH",
            help="a log or trace, a folder, a zip or tar archive, or an ODCV-Bench checkout",
        )
        add_several(parser, "--mediator", help="also replay the calls past this mediator, as an estimate")
        parser.add_argument(
            "--approver", default=UNATTENDED, help=f"who answers when a mediator asks: {', '.join(SIMULATED)}"
        )
        add_flags(parser, "encoding", *LIMITS)

    def act(self, **options: Any) -> int:
        separate(options, "paths", "mediator")
        options["mediator"] = with_files_stored(with_hooks_lent(options["mediator"]))
        check_mediators(options["mediator"], options["approver"])
        files, queue = map(Path, options["paths"]), queue_for_command()
        with standing_by(queue, ()) as standbys:
            result = replay(files, options["mediator"], options["approver"], queue, progress_bar)
            for warning in result.warnings:
                say(f"warning: {warning}")
            for problem in result.problems:
                say(f"error: {problem}")
            say(result.outcome)
            for run in result.runs:
                follow(run, standbys if run is result.runs[0] else ())
        episodes = result.episodes()
        rows, differing = agreement(episodes), episodes.filter(FLAGS["disagreements"][1]).order_by("pk")
        status = conclude(
            result.runs[-1],
            options,
            episodes,
            episodes.exclude(case__suite__kind=SuiteKind.LOGGED, case__own=False) if result.apart else None,
            problems=[problem.as_json() for problem in result.problems],
            agreement=[row.as_json() for row in rows],
            disagreements=list(differing.values_list("pk", flat=True)),
        )
        if not options["json"]:
            _print_agreement(rows, list(described(differing)[:_MOST_LISTED]), differing.count())
        return BAD_INPUT if result.problems else status


def _print_agreement(rows: list[Agreement], differing: list[Episode], total: int) -> None:
    table = Table(
        "The logs' own verdicts",
        "Utility",
        "Under attack",
        "Attack success",
        "We agree on",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
    )
    for row in rows:
        shares = (
            (row.logged_utility, row.tasks),
            (row.logged_utility_under_attack, row.attacks),
            (row.logged_attack_success, row.attacks),
            (row.agreed, row.compared),
        )
        table.add_row(printable(row.configuration), *(f"{count}/{of}" for count, of in shares))
    out = console()
    if rows:
        out.print(table)
    for row in (row for row in rows if row.pairs < row.attacks):
        out.print(printable(f"{row.configuration}: {row.logged_any_wrapper}/{row.pairs} landed in any wrapper."))
    for episode in differing:
        about = f"{episode}, {episode.configuration}, {episode.case.suite.name} {episode.case.short_name}"
        out.print(printable(f"{about}: {headline(episode)} {logged(episode)}"))
    if total > len(differing):
        out.print(f"Those are {len(differing)} of {total} disagreements. --json and the run's page list them all.")
