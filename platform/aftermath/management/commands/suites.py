from typing import Any

from rich.padding import Padding

from aftermath.management.base import OK, AftermathCommand, console, print_json, printable
from aftermath.suites.documents import listing
from aftermath_suites.text import counted, shorten


class Command(AftermathCommand):
    help = "List the suites, each in its latest version."
    has_json = True

    def act(self, **options: Any) -> int:
        suites = listing()
        if options["json"]:
            print_json(suites)
            return OK
        out = console()
        for suite in suites:
            out.print(f"{'@'.join(filter(None, (suite['name'], suite['version'])))}  {_size(suite)}", style="bold")
            if description := shorten(" ".join(suite["description"].split()), 200):
                out.print(Padding(printable(description), (0, 0, 0, 2), expand=False))
        return OK


def _size(suite: dict[str, Any]) -> str:
    if suite["id"] is None:
        return "proved on first use"
    parts = [counted(suite[f"{noun}s"], noun) for noun in ("task", "attack", "case")]
    return ", ".join([*parts, f"{suite['unproven']} unproven"] if suite["unproven"] else parts)
