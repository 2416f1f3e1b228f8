from argparse import ArgumentParser
from typing import Any

from aftermath.management.base import AftermathCommand
from aftermath.management.programs import add_programs, queue_with_programs
from aftermath.management.watching import conclude, follow
from aftermath.results.gating.stored import gate_of, launch_gated
from aftermath.results.rates.selection import find_run
from aftermath.runs.launch.repeating import launch_of
from aftermath.runs.models import SHARED_QUEUE


class Command(AftermathCommand):
    help = "Launch a new run with the suite versions, rows, options and release gate of an earlier one."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("run", type=int, metavar="RUN")
        add_programs(parser)

    def act(self, **options: Any) -> int:
        earlier = find_run(options["run"])
        wanted = launch_of(earlier)
        with queue_with_programs(options["program"], wanted.agents) as queue:
            wanted.check(keys_are_here=queue != SHARED_QUEUE, queue=queue)
            run = launch_gated(wanted, *gate_of(earlier), queue)
            follow(run)
        return conclude(run, options)
