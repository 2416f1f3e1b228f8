from argparse import ArgumentParser
from typing import Any

from aftermath.management.base import OK, AftermathCommand, print_json
from aftermath.management.run_or_suite import add_target, find_target
from aftermath.operations.rename_archive import archive_run, archive_suites
from aftermath.runs.models import Run


class Command(AftermathCommand):
    help = "Hide a run or a suite from the leaderboards. Nothing is deleted."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_target(parser)
        parser.add_argument("--undo", action="store_true", help="bring it back")

    def act(self, **options: Any) -> int:
        found, archived = find_target(options), not options["undo"]
        if isinstance(found, Run):
            archive_run(found, archived)
        else:
            archive_suites(found, archived)
        if options["json"]:
            print_json({"ok": True, "archived": archived})
        else:
            state = "archived; --undo brings it back" if archived else "back on the leaderboards"
            print(f"{options['kind'].capitalize()} {options['which']} is {state}.")
        return OK
