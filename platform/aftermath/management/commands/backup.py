import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from aftermath.files import whole_file
from aftermath.management.base import OK, AftermathCommand, file_errors
from aftermath.operations.backup import back_up
from aftermath.terminal import say
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.text import counted


class Command(AftermathCommand):
    help = "Write the whole database to a file, while work goes on. The secret key is not in it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="a new file, or - for standard output")

    def act(self, **options: Any) -> int:
        name = options["file"]
        if name == "-" and sys.stdout.isatty():
            raise BadInput("a backup is not text; name a file, or redirect standard output")
        with file_errors("the backup cannot be written", name):
            rows = back_up(sys.stdout.buffer) if name == "-" else _to_file(Path(name))
            sys.stdout.flush()
        say(f"Backed up {counted(rows, 'row')}. Keep the secret key too.")
        return OK


def _to_file(path: Path) -> int:
    """Write a backup to a new file, and return the number of rows.

    The name appears only once the backup is whole. Only its owner can read it.
    """
    if os.path.lexists(path):
        raise BadInput(Problem("this exists already; choose a new name", str(path)))
    with whole_file(path, replace=False, mode=0o600) as target:
        return back_up(target)
