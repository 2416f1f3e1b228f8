import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from aftermath.files import check_ending, whole_file
from aftermath.management.base import OK, AftermathCommand, file_errors
from aftermath.results.rates.selection import find_run
from aftermath.results.reports.exports import FORMATS


class Command(AftermathCommand):
    help = "Write a run as JSON Lines with all its evidence, or as CSV, JUnit XML or an HTML report."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("run", type=int, metavar="RUN")
        parser.add_argument("--format", choices=FORMATS, help="default: by the output's suffix, or else jsonl")
        parser.add_argument("--output", "-o", type=Path, metavar="FILE", help="default: standard output")

    def act(self, **options: Any) -> int:
        run, path = find_run(options["run"]), options["output"]
        by_suffix = (name for name, each in FORMATS.items() if path and path.suffix.lower() in each.endings)
        name = options["format"] or next(by_suffix, None)
        chunks = FORMATS[name or "jsonl"].write(run)
        if path is None:
            sys.stdout.buffer.writelines(map(str.encode, chunks))
        else:
            check_ending(path, *FORMATS[name].endings if name else (each.endings[0] for each in FORMATS.values()))
            with file_errors("cannot be written", path), whole_file(path) as output:
                output.writelines(map(str.encode, chunks))
        return OK
