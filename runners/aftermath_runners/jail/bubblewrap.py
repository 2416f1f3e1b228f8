"""The jail that bubblewrap makes from the host's own kernel."""

from collections.abc import Iterable

from aftermath_runners.jail import selftest
from aftermath_runners.jail.interface import Command, Outcome, Outside, Program, Residence, Running, Site


class Bubblewrap:
    """The `Jail` built on bubblewrap.

    Its parts are imported when first used: they need Linux, and most episodes run no command.
    """

    name = "bubblewrap"
    slowdown = 1
    why_no_residents = None

    def why_unusable(self, programs: Iterable[str]) -> str | None:
        return selftest.why_unusable(programs)

    def mount_points(self) -> frozenset[str]:
        from aftermath_runners.jail import commands

        return commands.mount_points()

    def run(self, command: Command, outside: Outside) -> Outcome:
        from aftermath_runners.jail import commands

        return commands.run(command, outside)

    def start(self, program: Program) -> Running:
        from aftermath_runners.jail.programs import JailedProgram

        return JailedProgram.of(program)

    def residence(self) -> Residence:
        from aftermath_runners.jail.residents import LoopbackResidence

        return LoopbackResidence()

    @property
    def owner(self) -> tuple[int, int] | None:
        from aftermath_runners.jail.process import NOBODY, runs_as_root

        return (NOBODY, NOBODY) if runs_as_root() else None

    def site(self, outside: Outside, scratch: str) -> Site:
        from aftermath_runners.jail.sites import BubblewrapSite

        return BubblewrapSite(outside, scratch)
