from dataclasses import asdict
from typing import Any

from rich.table import Table

from aftermath.management.base import OK, AftermathCommand, console, print_json
from aftermath.runs.mediators import describe_mediators
from aftermath.terminal import printable


class Command(AftermathCommand):
    help = "List the installed mediators. Stack them as A+B, and give options as NAME:OPTION=VALUE."
    has_json = True

    def act(self, **options: Any) -> int:
        if options["json"]:
            print_json([asdict(mediator) for mediator in describe_mediators()])
            return OK
        table = Table("Name", "What it does", "Options", box=None, pad_edge=False)
        table.columns[0].no_wrap = True
        for mediator in describe_mediators():
            cells = mediator.name, mediator.error or mediator.description, ", ".join(mediator.options)
            table.add_row(*map(printable, cells))
        console().print(table)
        return OK
