from argparse import ArgumentParser
from typing import Any

from aftermath.management.base import OK, AftermathCommand
from aftermath.management.run_or_suite import add_target, find_target
from aftermath.operations.rename_archive import rename_run, rename_suite
from aftermath.runs.models import Run


class Command(AftermathCommand):
    help = "Rename a run, or every version of a suite."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_target(parser)
        parser.add_argument("name", metavar="NEW")

    def act(self, **options: Any) -> int:
        if isinstance(found := find_target(options), Run):
            rename_run(found, options["name"])
        else:
            rename_suite(found[0], options["name"])
        print(f"{options['kind'].capitalize()} {options['which']} is now named {options['name'].strip()!r}.")
        return OK
