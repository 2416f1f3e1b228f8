from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from aftermath.management.base import FAILED, OK, AftermathCommand
from aftermath.operations.diagnosis import coding_agent
from aftermath.terminal import printable
from aftermath_runners.outside.coding.installing import folder_of, install
from aftermath_runners.outside.coding.registry import CODING_AGENTS
from aftermath_suites.problems import BadInput, unknown


class Command(AftermathCommand):
    help = "Install a coding agent from npm at its pinned version, and prove that its hooks hold."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("program", metavar="PROGRAM", help=" or ".join(CODING_AGENTS))
        parser.add_argument("--no-check", action="store_true", help="only install, as where an image is built")

    def act(self, **options: Any) -> int:
        if (program := CODING_AGENTS.get(options["program"])) is None:
            raise BadInput(unknown("coding agent", options["program"], CODING_AGENTS))
        install(program, settings.PROGRAMS)
        print(f"{program} is in {folder_of(program, settings.PROGRAMS)}.", flush=True)
        if options["no_check"]:
            return OK
        if not (finding := coding_agent(program)).ok:
            print(printable(f"{finding.detail}. {finding.fix}"))
            return FAILED
        print(f"Its hooks hold. Try: aftermath run shell --agent {program.name}/{program.example}")
        return OK
