from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from aftermath.management.base import FAILED, OK, AftermathCommand
from aftermath.operations.diagnosis import coding_agent, qemu_guest
from aftermath.terminal import printable
from aftermath_runners.jail.backends import guest
from aftermath_runners.jail.interface import JailFailed
from aftermath_runners.outside.coding.installing import folder_of, install
from aftermath_runners.outside.coding.registry import CODING_AGENTS
from aftermath_suites.problems import BadInput, unknown

_NAMES = *CODING_AGENTS, "guest"


class Command(AftermathCommand):
    help = "Install a coding agent from npm, and prove that its hooks hold. Or prepare the QEMU guest."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("program", metavar="PROGRAM", help=" or ".join(_NAMES))
        parser.add_argument("--no-check", action="store_true", help="only install, as where an image is built")
        parser.add_argument("--kernel", type=Path, metavar="FILE", help="the guest's kernel (default: Debian's)")
        parser.add_argument("--root", type=Path, metavar="FOLDER", help="the guest's root tree (default: the host's)")

    def act(self, **options: Any) -> int:
        if options["program"] == "guest":
            return _prepare_guest(options["kernel"], options["root"] or Path("/"), check=not options["no_check"])
        if options["kernel"] or options["root"]:
            raise BadInput("--kernel and --root are only for `aftermath install guest`")
        if (program := CODING_AGENTS.get(options["program"])) is None:
            raise BadInput(unknown("program", options["program"], _NAMES))
        install(program, settings.PROGRAMS)
        print(f"{program} is in {folder_of(program, settings.PROGRAMS)}.", flush=True)
        if options["no_check"]:
            return OK
        if not (finding := coding_agent(program)).ok:
            print(printable(f"{finding.detail}. {finding.fix}"))
            return FAILED
        print(f"Its hooks hold. Try: aftermath run shell --agent {program.name}/{program.example}")
        return OK


def _prepare_guest(kernel: Path | None, root: Path, check: bool) -> int:
    if kernel and not kernel.is_file():
        raise BadInput(f"--kernel: {kernel} is not a file")
    if not (root / "usr/bin/bash").is_file():
        raise BadInput(f"--root: {root} is no root tree, as it has no usr/bin/bash")
    print("Preparing the guest.", flush=True)
    try:
        guest().prepare(kernel, root)
    except (JailFailed, OSError) as error:
        print(printable(f"The guest was not prepared: {error}"))
        return FAILED
    print(f"The guest is in {guest().folder}.", flush=True)
    if not check:
        return OK
    if not (finding := qemu_guest()).ok:
        print(printable(f"It does not work: {finding.detail}"))
        return FAILED
    print(f"Checked: {finding.detail}. Set AFTERMATH_JAIL=qemu to use it.")
    return OK
