from argparse import ArgumentParser
from dataclasses import replace
from typing import Any

from aftermath.management.base import AftermathCommand
from aftermath.management.flags import add_flags, read_flags
from aftermath.management.hook_commands import add_hook_flag, with_hooks_renewed
from aftermath.management.launching import checked_queue
from aftermath.management.watching import conclude, follow
from aftermath.queue.local import standing_by
from aftermath.results.gating.stored import gated_launch_of, launch_gated
from aftermath.results.rates.selection import find_run
from aftermath.run_spec import SERVERS


class Command(AftermathCommand):
    help = "Launch a new run with the suite versions, rows, options and release gate of an earlier one."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("run", type=int, metavar="RUN")
        add_flags(parser, "programs", "encoding", *SERVERS)
        add_hook_flag(parser)

    def act(self, **options: Any) -> int:
        wanted = replace(gated_launch_of(find_run(options["run"])), **read_flags(options, ["programs", *SERVERS]))
        wanted = replace(wanted, mediators=with_hooks_renewed(wanted.mediators, options["hook"]))
        with checked_queue(wanted) as queue, standing_by(queue, wanted.agents, map(str, wanted.suites)) as standbys:
            run = launch_gated(wanted, queue)
            follow(run, standbys)
        return conclude(run, options)
