from argparse import ArgumentParser
from typing import Any

from aftermath.management.base import OK, AftermathCommand, print_json
from aftermath.management.things import add_thing, thing
from aftermath.operations.deleting import Deletion
from aftermath.runs.models import Run
from aftermath_suites.problems import BadInput


class Command(AftermathCommand):
    help = "Remove a run or a suite for good. Without --yes, only say what would go with it."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_thing(parser)
        parser.add_argument("--yes", action="store_true", help="really delete it; this cannot be undone")

    def act(self, **options: Any) -> int:
        found = thing(options)
        deletion = Deletion(run=found) if isinstance(found, Run) else Deletion(suites=found)
        losses = deletion.losses()
        if not options["yes"]:
            raise BadInput(f"nothing was deleted. With --yes, deleting {deletion} removes {'; '.join(losses)}")
        deletion.carry_out()
        if options["json"]:
            print_json({"ok": True, "deleted": losses})
        else:
            print(f"Deleted {deletion}: {'; '.join(losses)}.")
        return OK
