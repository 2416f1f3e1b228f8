from typing import Any

from django.db.models import Prefetch
from rich.table import Table

from aftermath.management.base import OK, AftermathCommand, console, print_json
from aftermath.results.documents import runs_json
from aftermath.runs.models import Run, Status
from aftermath.suites.models import BULK, Suite
from aftermath.terminal import printable


class Command(AftermathCommand):
    help = "List the runs, the latest first."
    has_json = True

    def add_arguments(self, parser: Any) -> None:
        parser.add_argument("--archived", action="store_true", help="list only the archived ones")

    def act(self, **options: Any) -> int:
        chosen = Run.objects.filter(archived=True) if options["archived"] else Run.objects.all()
        runs = list(chosen.prefetch_related("configurations", Prefetch("suites", Suite.objects.defer(*BULK))))
        listed: list[dict[str, Any]] = [
            document
            | {
                "suites": list(map(str, run.suites.all())),
                "agents": sorted({row.agent for row in run.configurations.all()}),
            }
            for run, document in zip(runs, runs_json(runs), strict=True)
        ]
        if options["json"]:
            print_json(listed)
            return OK
        table = Table("Run", "Name", "Started", "State", "Judged", "Suites", "Agents", box=None, pad_edge=False)
        for run, each in zip(runs, listed, strict=True):
            state = run.state + ", archived" * run.archived
            cells = (str(run.pk), run.name, f"{run.created:%Y-%m-%d %H:%M}", state)
            judged = f"{each['statuses'][Status.JUDGED]:,} of {run.size:,}"
            table.add_row(*map(printable, (*cells, judged, ", ".join(each["suites"]), ", ".join(each["agents"]))))
        console().print(table if runs else "There are no runs.")
        return OK
