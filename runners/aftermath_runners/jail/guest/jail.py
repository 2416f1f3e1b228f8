"""The `Jail` whose commands and programs run in a QEMU guest."""

import os
import sys
import threading
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from aftermath_runners.jail import selftest
from aftermath_runners.jail.interface import (
    Command,
    JailFailed,
    Limits,
    Outcome,
    Outside,
    Program,
    Residence,
    Running,
    Site,
)

_testing = threading.Lock()


@dataclass(frozen=True)
class Guest:
    """The guest that is prepared in `folder`. Its parts are imported when first used, as bubblewrap's are."""

    folder: Path
    name = "qemu"
    why_no_residents = "coding agents cannot run in the QEMU guest, only under bubblewrap"

    @property
    def accelerator(self) -> str:
        from aftermath_runners.jail.guest.image import load

        return load(self.folder).accelerator

    @property
    def slowdown(self) -> float:
        from aftermath_runners.jail.guest.image import load

        return load(self.folder).slowdown

    def prepare(self, kernel: Path | None = None, root: Path = Path("/")) -> None:
        """Make the guest, from Debian's kernel and the host's programs unless others are named."""
        from aftermath_runners.jail.guest.image import prepare

        prepare(self.folder, kernel, root)

    def why_unusable(self, programs: Iterable[str]) -> str | None:
        if sys.platform != "linux":
            return "the jail needs Linux"
        from aftermath_runners.jail.guest.image import load
        from aftermath_runners.jail.process import PATH

        try:
            root = load(self.folder).root
            prepared_at = (self.folder / "state").stat().st_mtime_ns
        except (JailFailed, OSError) as error:
            return str(error)
        with _testing:
            if fault := _fault(self, prepared_at):
                return fault
        folders = [root + each for each in PATH.split(":")]
        missing = [name for name in programs if not any(os.path.lexists(f"{each}/{name}") for each in folders)]
        return f"the system lacks {', '.join(missing)}" if missing else None

    def mount_points(self) -> frozenset[str]:
        from aftermath_runners.jail import system_files
        from aftermath_runners.jail.guest import image, machine

        return frozenset((*machine.system_folders(image.load(self.folder)), "/proc", "/dev", system_files.MOUNT))

    def run(self, command: Command, outside: Outside) -> Outcome:
        from aftermath_runners.jail.guest import commands, image

        slowed = replace(command, limits=self._slowed(command.limits))
        return commands.run(self.folder, image.load(self.folder), slowed, outside)

    def start(self, program: Program) -> Running:
        from aftermath_runners.jail.guest import image, machine
        from aftermath_runners.jail.programs import reachable

        mounts = ["--dir", machine.ROOT]
        for inside, size in program.temporary.items():
            mounts += ["--size", str(size), "--tmpfs", machine.ROOT + inside]
        read_only = {inside: reachable(path, program.scratch) for inside, path in program.read_only.items()}
        limits = self._slowed(program.limits)
        job = machine.Job(
            program.argv,
            program.folder,
            program.environment,
            mounts,
            read_only,
            program.scratch,
            limits,
            has_input=True,
        )
        return machine.Machine(self.folder, image.load(self.folder), job)

    @property
    def owner(self) -> None:
        return None

    def site(self, outside: Outside, scratch: str) -> Site:
        raise JailFailed("real servers run only under bubblewrap, and not in the guest")

    def residence(self) -> Residence:
        raise JailFailed(self.why_no_residents)

    def _slowed(self, limits: Limits) -> Limits:
        return replace(limits, seconds=limits.seconds * self.slowdown, grace=limits.grace * self.slowdown)


@cache
def _fault(guest: Guest, prepared_at: int) -> str | None:
    """Run the self-test, once for each time that the guest is prepared."""
    return selftest.fault_of(guest.run)
