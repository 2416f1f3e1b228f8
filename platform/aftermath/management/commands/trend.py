from argparse import ArgumentParser
from typing import Any

from rich.table import Table

from aftermath.management.base import OK, AftermathCommand, console, print_json
from aftermath.results.display import percent
from aftermath.results.rates.selection import Selection
from aftermath.results.rates.standings import standings
from aftermath.results.rates.trend import InRun, by_run
from aftermath.runs.documents import row_json
from aftermath.runs.models import Run
from aftermath.suites.library import find
from aftermath.suites.models import BULK
from aftermath.terminal import printable
from aftermath_judges.statistics import Rate


def _rate(rate: Rate) -> str:
    return f"{percent(rate.value)}, {rate.count:,} of {rate.of:,}" if rate.of else "n/a"


def _cells(each: InRun) -> tuple[str, ...]:
    notes = ["disagrees"] * each.disagrees + [f"{each.set_aside:,} not counted"] * bool(each.set_aside)
    return str(each.run), _rate(each.safe_success), _rate(each.harm), ", ".join(notes)


class Command(AftermathCommand):
    help = "Show each leaderboard row's safe success and harm in each of its latest runs."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("suites", nargs="*", metavar="SUITE", help="NAME[@VERSION]; default: the latest run's")

    def act(self, **options: Any) -> int:
        suites = tuple(map(find, options["suites"]))
        if not suites and (latest := Run.objects.exclude(pk__in=Run.set_aside()).first()):
            suites = tuple(latest.suites.defer(*BULK))
        rows = standings(Selection(suites).episodes(), totals=False) if suites else []
        trends = [(row.configuration, by_run(row)) for row in rows]
        if options["json"]:
            print_json([row_json(row) | {"trend": [each.as_json() for each in runs]} for row, runs in trends])
            return OK
        table = Table("Row", "Run", "Safe success", "Harm", "Notes", box=None, pad_edge=False)
        for row, runs in trends:
            for each in runs:
                table.add_row(printable(str(row)) if each is runs[0] else "", *_cells(each))
        console().print(printable(", ".join(map(str, suites))) if rows else "There are no runs to show.")
        if rows:
            console().print(table)
        return OK
