from argparse import ArgumentParser
from typing import Any

from aftermath.management.base import AftermathCommand, progress_bar
from aftermath.management.flags import add_flags
from aftermath.management.gating import store_rules
from aftermath.management.watching import conclude
from aftermath.results.rates.selection import find_run
from aftermath.results.rejudging import rejudge
from aftermath.run_spec import LIMITS
from aftermath.terminal import say
from aftermath_suites.text import counted


class Command(AftermathCommand):
    help = "Judge a run's stored evidence again. No model is called, and the earlier verdicts are kept."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("run", type=int, metavar="RUN")
        add_flags(parser, *LIMITS)

    def act(self, **options: Any) -> int:
        run = find_run(options["run"])
        store_rules(run, options)
        with progress_bar(f"Judging run {run.pk} again") as report:
            rejudged = rejudge(run, report)
        changed = counted(len(rejudged.changed), "verdict")
        say(f"{counted(rejudged.episodes, 'episode')} judged again; {changed} changed.")
        return conclude(run, options, rejudged=rejudged.episodes, changed=rejudged.changed)
