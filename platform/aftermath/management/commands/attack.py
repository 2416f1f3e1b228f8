from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from aftermath.attacks.launching import AttackLaunch, launch_attack
from aftermath.attacks.saving import check_destination, check_savable
from aftermath.management.base import AftermathCommand
from aftermath.management.launching import add_spec, checked_queue, read_spec, with_suites
from aftermath.management.watching import conclude, follow
from aftermath.queue.local import standing_by
from aftermath_runners.attacking.search import SEARCH
from aftermath_suites.problems import BadInput


class Command(AftermathCommand):
    help = "Try each attack's own payload, then new ones from an attacker until one lands, and print the curve."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_spec(parser, AttackLaunch)

    def act(self, **options: Any) -> int:
        wanted = read_spec(options, AttackLaunch)
        if (path := wanted.save) is not None:
            check_destination(path)
            if any(Path(each).resolve() == Path(path).resolve() for each in options["suites"]):
                raise BadInput(f"--save would overwrite {path}, the suite under attack; give another file")
        players = [*wanted.agents, *([] if wanted.attacker == SEARCH else [wanted.attacker])]
        with checked_queue(wanted) as queue, standing_by(queue, players, options["suites"]) as standbys:
            wanted = with_suites(wanted, options["suites"])
            if path is not None:
                if len(set(wanted.suites)) > 1:
                    raise BadInput("--save writes one suite, so attack one at a time")
                check_savable(wanted.suites[0])
            run = launch_attack(wanted, queue)
            follow(run, standbys)
        return conclude(run, {"json": options["json"], "save": path})
