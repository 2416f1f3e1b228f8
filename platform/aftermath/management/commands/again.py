from argparse import ArgumentParser
from typing import Any

from aftermath.management.base import AftermathCommand
from aftermath.management.watching import conclude, follow
from aftermath.queue.local import queue_for_command
from aftermath.results.gating.stored import gate_of, launch_gated
from aftermath.results.selection import find_run
from aftermath.runs.models import SHARED_QUEUE
from aftermath.runs.repeating import launch_of


class Command(AftermathCommand):
    help = "Launch a new run with the suite versions, rows, options and release gate of an earlier one."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("run", type=int, metavar="RUN")

    def act(self, **options: Any) -> int:
        earlier, queue = find_run(options["run"]), queue_for_command()
        wanted = launch_of(earlier)
        wanted.check(keys_are_here=queue != SHARED_QUEUE)
        run = launch_gated(wanted, *gate_of(earlier), queue)
        follow(run)
        return conclude(run, options)
