"""The `run N` or `suite NAME` that `rename`, `archive` and `delete` act on."""

from argparse import ArgumentParser
from typing import Any

from aftermath.operations.rename_archive import stored_versions
from aftermath.results.rates.selection import find_run
from aftermath.runs.models import Run
from aftermath.suites.models import Suite
from aftermath_suites.problems import BadInput


def add_target(parser: ArgumentParser) -> None:
    parser.add_argument("kind", nargs="?", choices=("run", "suite"), default="run")
    parser.add_argument("which", metavar="N|NAME", help="a run's number; or a suite's NAME, or NAME@VERSION for one")


def find_target(options: dict[str, Any]) -> Run | list[Suite]:
    which = options["which"]
    if options["kind"] == "suite":
        return stored_versions(which)
    if not (which.isdecimal() and len(which) < 19):
        raise BadInput(f"{which!r} is not a run's number; write `run N` or `suite NAME`")
    return find_run(int(which))
