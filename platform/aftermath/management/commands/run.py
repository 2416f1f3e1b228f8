from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any

from aftermath.management.base import AftermathCommand
from aftermath.management.launching import add_spec, checked_queue, read_spec, with_suites
from aftermath.management.watching import conclude, follow
from aftermath.queue.local import standing_by
from aftermath.run_spec import GATE, names_in
from aftermath.runs.launch.launching import Launch, launch
from aftermath.runs.models import Run


def _launcher(wanted: Launch) -> Callable[[Launch, str], Run]:
    """Check the release gate before any suite is proved, and return the function that launches a run with it."""
    if wanted.tolerance is None and not any(getattr(wanted, name) for name in names_in(GATE) if name != "max_harm"):
        return launch
    # This loads numpy, which a run whose gate needs no check should not wait for.
    from aftermath.results.gating.stored import launch_gated, rules_in

    rules_in(wanted.as_stored()).check(wanted.stacks, wanted.baseline is not None)
    return launch_gated


class Command(AftermathCommand):
    help = "Prove and store any new suite, queue a run, wait for it, and print the table."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_spec(parser, Launch)

    def act(self, **options: Any) -> int:
        wanted = read_spec(options, Launch)
        start = _launcher(wanted)
        with checked_queue(wanted) as queue, standing_by(queue, wanted.agents, options["suites"]) as standbys:
            run = start(with_suites(wanted, options["suites"]), queue)
            follow(run, standbys)
        return conclude(run, {"json": options["json"]})
