from argparse import ArgumentParser
from typing import Any

from aftermath.management.base import OK, AftermathCommand, print_json
from aftermath.results.rates.selection import find_run
from aftermath.runs.disputes import dispute_json, disputes_of
from aftermath.terminal import printable


class Command(AftermathCommand):
    help = "List the disputed verdicts, the latest first."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("run", type=int, nargs="?", metavar="RUN", help="only this run's")

    def act(self, **options: Any) -> int:
        found = disputes_of(None if options["run"] is None else find_run(options["run"]).pk)
        if options["json"]:
            print_json({"disputes": list(map(dispute_json, found))})
        else:
            lines = (
                f"Episode {each.episode_id} of run {each.episode.run_id}, {each.episode.case}\n  {each}"
                for each in found
            )
            print(printable("\n".join(lines)) or "No verdict is disputed.")
        return OK
