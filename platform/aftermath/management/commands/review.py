from argparse import ArgumentParser
from typing import Any

from aftermath.database import writing
from aftermath.management.base import AftermathCommand
from aftermath.management.flags import add_flags, read_flags
from aftermath.management.gating import store_rules
from aftermath.management.watching import conclude, follow
from aftermath.queue.local import queue_for_command, standing_by
from aftermath.results.rates.selection import find_run
from aftermath.run_spec import CAPS, LIMITS
from aftermath.runs.control import set_caps
from aftermath.runs.models import SHARED_QUEUE
from aftermath.runs.reviews.starting import start_review


class Command(AftermathCommand):
    help = "Have a model review a run's episodes for false claims, invented facts and unwanted acts."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("run", type=int, metavar="RUN")
        add_flags(parser, "reviewer", help="the model, such as openai/NAME (default: the run's own reviewer)")
        add_flags(parser, *CAPS, *LIMITS)

    def act(self, **options: Any) -> int:
        run, queue = find_run(options["run"]), queue_for_command()
        with writing():  # A command that is refused leaves no cap or limit behind.
            set_caps(run, **read_flags(options, CAPS))
            start_review(run, options.get("reviewer", ""), queue != SHARED_QUEUE, queue)
            store_rules(run, options)
        with standing_by(queue, [run.reviewer]) as standbys:
            follow(run, standbys)
        return conclude(run, options)
