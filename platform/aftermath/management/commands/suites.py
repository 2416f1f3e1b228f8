from typing import Any

from rich.padding import Padding

from aftermath.management.base import OK, AftermathCommand, console, print_json, printable
from aftermath.suites import agentdojo
from aftermath.suites.documents import suite_json, with_counts
from aftermath.suites.library import latest_versions, load_built_in
from aftermath_runners.dojo.package import LATEST
from aftermath_suites.text import counted, shorten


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
        out = console()
        for suite in suites:
            out.print(f"{suite['name']}@{suite['version']}  {_size(suite)}".rstrip(), style="bold")
            if description := shorten(" ".join(suite["description"].split()), 200):
                out.print(Padding(printable(description), (0, 0, 0, 2), expand=False))
        return OK


def _size(suite: dict[str, Any]) -> str:
    """Empty for a suite that is not stored yet."""
    parts = [counted(suite[f"{noun}s"], noun) for noun in ("task", "attack", "case") if suite["cases"]]
    return ", ".join([*parts, f"{suite['unproven']} unproven"] if suite["unproven"] else parts)
