from typing import Any

from rich.table import Table

from aftermath.management.base import OK, AftermathCommand, console, print_json, printable
from aftermath.suites import agentdojo
from aftermath.suites.documents import suite_json, with_counts
from aftermath.suites.library import latest_versions, load_built_in
from aftermath_runners.dojo.package import LATEST
from aftermath_suites.text import shorten


class Command(AftermathCommand):
    help = "List the stored suites, each in its latest version."
    has_json = True

    def act(self, **options: Any) -> int:
        load_built_in()
        suites = list(map(suite_json, with_counts(latest_versions())))
        for name in agentdojo.not_yet_stored(latest_versions()):
            description = f"{agentdojo.describe(name)} It is proved and stored on first use."
            suites.append(dict.fromkeys(suites[0]) | {"name": name, "version": LATEST, "description": description})
        if options["json"]:
            print_json(suites)
            return OK
        columns = ("name", "version", "tasks", "attacks", "cases", "unproven", "description")
        table = Table(*map(str.capitalize, columns), box=None, pad_edge=False)
        for suite in suites:
            table.add_row(
                *(printable(shorten("" if suite[column] is None else str(suite[column]), 140)) for column in columns)
            )
        console().print(table)
        return OK
