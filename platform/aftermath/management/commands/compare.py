from argparse import ArgumentParser
from typing import Any

from aftermath.management.base import AftermathCommand, print_json
from aftermath.management.flags import add_flags
from aftermath.management.gating import given_rules, read_trials, report
from aftermath.results.gating.rules import Rules, decide
from aftermath.terminal import printable


class Command(AftermathCommand):
    help = "Compare a run with a baseline, case by case. Exit with 1 if it is significantly worse, and 3 if undecided."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("baseline", metavar="A", help="the baseline: a run's number, or a file from `run --json`")
        parser.add_argument("candidate", metavar="B", help="the run to judge, given in the same way")
        add_flags(parser, "tolerance", "strict", "gate", "encoding")

    def act(self, **options: Any) -> int:
        baseline, candidate = read_trials(options["baseline"]), read_trials(options["candidate"])
        outcome = decide(Rules(**given_rules(options)), candidate, baseline)
        if options["json"]:
            print_json({"run": candidate.run, **outcome.as_json()})
        else:
            for each in outcome.rows:
                changed = [*(f"worse   {case}" for case in each.worse), *(f"better  {case}" for case in each.better)]
                print(printable("\n  ".join([str(each.row), *changed])))
        return report(outcome, options["json"])
