from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from aftermath.management.base import OK, AftermathCommand, print_json, printable, progress_bar, say
from aftermath.queue.scratch import scratch_folder
from aftermath.suites.library import ProofFailed, is_path, obtain
from aftermath_runners.proving import prove
from aftermath_suites.loading import load_path
from aftermath_suites.problems import Problem
from aftermath_suites.text import counted


class Command(AftermathCommand):
    help = "Read and prove a suite. A file is not stored."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("suite", metavar="SUITE", help="a file, folder or zip, or the name of a stored suite")

    def act(self, **options: Any) -> int:
        reference = options["suite"]
        with progress_bar(f"Proving {reference}") as progress:
            if is_path(reference):
                loaded = load_path(Path(reference))
                report = prove(loaded, progress, scratch_folder())
                if report.problems:
                    raise ProofFailed(report.problems, len(report.proof.cases), report.warnings)
                name, warnings = loaded.suite.name, list(report.warnings)
                doubts = [case.doubt for case in report.proof.cases]
            else:
                suite = obtain(reference, progress)
                name, warnings = suite.name, list(map(Problem, suite.warnings))
                doubts = list(suite.cases.filter(own=True).values_list("doubt", flat=True))
        for warning in warnings:
            say(f"warning: {warning}")
        unproven = sum(map(bool, doubts))
        if options["json"]:
            listed = [warning.as_json() for warning in warnings]
            counts = {"cases": len(doubts), "unproven": unproven}
            print_json({"ok": True, "name": name, **counts, "problems": [], "warnings": listed})
        else:
            proven = f"{unproven} unproven" if unproven else "all proven"
            print(printable(f"{name}: {counted(len(doubts), 'case')}, {proven}."))
        return OK
