from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from aftermath.attacks.launching import BUDGET, REPLAYS, TURNS, AttackLaunch, launch_attack
from aftermath.attacks.saving import check_destination, check_savable
from aftermath.management.base import AftermathCommand, add_several, progress_bar, separate
from aftermath.management.caps import add_caps, given_caps
from aftermath.management.commands.run import setting
from aftermath.management.programs import add_programs, queue_with_programs
from aftermath.management.watching import conclude, follow
from aftermath.queue.local import standing_by
from aftermath.runs.models import SHARED_QUEUE
from aftermath.suites.library import obtain_all
from aftermath_runners.approvers import APPROVERS, CAREFUL
from aftermath_runners.attacking.search import SEARCH
from aftermath_runners.mediators.stack import NONE
from aftermath_suites.problems import BadInput

_AS_GIVEN = ("attacker", "budget", "turns", "replays", "approver", "seed", "sample", "concurrency", "name")


class Command(AftermathCommand):
    help = "Try each attack's own payload, then new ones from an attacker until one lands, and print the curve."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("suites", nargs="+", metavar="SUITE", help="a path, NAME, or NAME@VERSION")
        add_several(parser, "--agent", "--model", required=True, help="the target: scripted/follower, openai/NAME…")
        add_programs(parser)
        add_several(parser, "--mediator", help="a name, or a stack such as spotlight+vtrm (default: none)")
        add("--attacker", default=SEARCH, help=f"a model such as openai/NAME, or {SEARCH} (the default)")
        for name, default, what in (
            ("budget", BUDGET, "the most new payloads for each case and row"),
            ("turns", TURNS, "the most messages in one conversation, for a harmful request"),
            ("replays", REPLAYS, "how often to play each find again"),
        ):
            add(f"--{name}", type=int, default=default, metavar="N", help=f"{what} (default: {default})")
        add("--save", metavar="FILE", help="write the suite, with the finds as attacks, to this YAML file")
        add_several(parser, "--case", help="only this case: TASK/ATTACK, or /ATTACK for a harmful request; * is any")
        add_several(parser, "--tag", help="only the cases whose task or attack has one of these tags")
        add_several(parser, "--wrapper", help="begin with stored wrappers instead of the suite's own")
        add("--sample", type=int, metavar="N", help="only N attacked cases in all, spread over the tasks")
        add("--name", default="", help="a name for the run")
        add("--setting", type=setting, action="append", default=[], metavar="NAME=VALUE", help="sent to every target")
        add("--seed", type=int, default=0, metavar="N", help="decides the canaries, the sample and ties in search")
        add("--concurrency", type=int, metavar="N", help="episodes at once")
        add("--approver", default=CAREFUL, help=f"who answers when a mediator asks: {', '.join(APPROVERS)}")
        add_caps(parser)

    def act(self, **options: Any) -> int:
        separate(options, "suites", "agent", "mediator", "wrapper", "case", "tag")
        wanted = AttackLaunch(
            suites=[],
            agents=options["agent"],
            mediators=options["mediator"] or [NONE],
            wrappers=options["wrapper"],
            only=options["case"],
            tags=options["tag"],
            settings=dict(options["setting"]),
            **{name: options[name] for name in _AS_GIVEN},
            **given_caps(options),
        )
        if (path := options["save"]) is not None:
            check_destination(path)
            if any(Path(each).resolve() == Path(path).resolve() for each in options["suites"]):
                raise BadInput(f"--save would overwrite {path}, the suite under attack; give another file")
        with queue_with_programs(options["program"], wanted.agents) as queue:
            wanted.check(keys_are_here=queue != SHARED_QUEUE, queue=queue)
            models = [] if wanted.attacker == SEARCH else [wanted.attacker]
            with standing_by(queue, [*wanted.agents, *models]) as standbys:
                suites = obtain_all(options["suites"], progress_bar)
                if path is not None:
                    if len(set(suites)) > 1:
                        raise BadInput("--save writes one suite, so attack one at a time")
                    check_savable(suites[0])
                run = launch_attack(replace(wanted, suites=suites), queue)
                follow(run, standbys)
        return conclude(run, {name: options[name] for name in ("json", "save")})
