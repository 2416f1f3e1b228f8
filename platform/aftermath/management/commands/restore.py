import sys
from argparse import ArgumentParser
from typing import Any, BinaryIO

from aftermath.management.base import OK, AftermathCommand, file_errors
from aftermath.operations.backup_format import key_fingerprint
from aftermath.operations.restore import restore
from aftermath.terminal import say
from aftermath_suites.text import counted


class Command(AftermathCommand):
    help = "Fill a new home or a new database from a backup of SQLite or PostgreSQL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="what `aftermath backup` wrote, or - for standard input")

    def act(self, **options: Any) -> int:
        with _opened(options["file"]) as source:
            header, rows = restore(source)
        say(f"Restored {counted(rows, 'row')}, as of {header.created[:19]} UTC.")
        if header.key != key_fingerprint():
            say(
                "warning: the backup was made under another secret key. Set AFTERMATH_SECRET_KEY to that one, "
                "or enter the stored model keys again."
            )
        return OK


def _opened(name: str) -> BinaryIO:
    with file_errors("this cannot be read", name):
        return sys.stdin.buffer if name == "-" else open(name, "rb")
