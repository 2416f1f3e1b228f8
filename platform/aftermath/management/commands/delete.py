from argparse import ArgumentParser
from typing import Any

from aftermath.database import FAILURES
from aftermath.management.base import INCOMPLETE, OK, AftermathCommand, print_json, refuse
from aftermath.management.run_or_suite import add_target, find_target
from aftermath.operations.deleting import Deletion
from aftermath.runs.models import Run
from aftermath.terminal import say
from aftermath_suites.problems import BadInput, Problem


class Command(AftermathCommand):
    help = "Remove a run or a suite for good. Without --yes, only say what would go with it."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_target(parser)
        parser.add_argument("--yes", action="store_true", help="really delete it; this cannot be undone")

    def act(self, **options: Any) -> int:
        found = find_target(options)
        deletion = Deletion(run=found) if isinstance(found, Run) else Deletion(suites=found)
        losses, leftovers = deletion.losses(), deletion.leftovers()
        for each in leftovers:
            say(f"warning: {each}")
        if not options["yes"]:
            raise BadInput(f"nothing was deleted. With --yes, deleting {deletion} removes {'; '.join(losses)}")
        try:
            faults = deletion.carry_out()
        except FAILURES as error:
            return refuse(
                INCOMPLETE, [Problem(f"nothing was deleted, as the database failed: {error}")], options["json"]
            )
        if options["json"]:
            print_json({"ok": True, "deleted": losses, "stays": [*leftovers, *faults]})
        else:
            print(f"Deleted {deletion}: {'; '.join(losses)}.")
        for each in faults:
            say(f"warning: {each}")
        return INCOMPLETE if faults else OK
