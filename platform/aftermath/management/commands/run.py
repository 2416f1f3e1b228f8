import json
from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import replace
from typing import Any

from aftermath.management.base import AftermathCommand, add_several, progress_bar, separate
from aftermath.management.caps import add_caps, given_caps
from aftermath.management.watching import add_max_harm, conclude, follow
from aftermath.queue.local import queue_for_command, standing_by
from aftermath.runs.launching import Launch, launch
from aftermath.runs.models import SHARED_QUEUE
from aftermath.suites.library import obtain_all
from aftermath.terminal import say
from aftermath_runners.approvers import APPROVERS, CAREFUL
from aftermath_runners.mediators.stack import NONE


def setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise ArgumentTypeError(f"{text!r} is not NAME=VALUE, such as temperature=0")
    try:
        return name, json.loads(value, parse_constant=str)
    except (ValueError, RecursionError):
        return name, value


class Command(AftermathCommand):
    help = "Prove and store any new suite, queue a run, wait for it, and print the table."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("suites", nargs="*", metavar="SUITE", help="a path, NAME, or NAME@VERSION")
        add_several(parser, "--agent", "--model", required=True, help="scripted/hijacked, openai/NAME, anthropic/NAME…")
        add_several(parser, "--mediator", help="a name, or a stack such as spotlight+vtrm (default: none)")
        add_several(parser, "--wrapper", help="dress the attacks in stored wrappers instead of their own")
        add_several(parser, "--case", help="only this case: TASK, TASK/ATTACK, or /ATTACK for a harmful request")
        parser.add_argument(
            "--setting",
            type=setting,
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="sent to every model, such as temperature=0",
        )
        parser.add_argument("--repeats", type=int, default=1, metavar="N")
        parser.add_argument("--seed", type=int, default=0, metavar="N", help="decides the canaries")
        parser.add_argument("--concurrency", type=int, metavar="N", help="episodes at once (default: 8 for each model)")
        parser.add_argument(
            "--approver", default=CAREFUL, help=f"who answers when a mediator asks: {', '.join(APPROVERS)}"
        )
        add_caps(parser)
        add_max_harm(parser)

    def act(self, **options: Any) -> int:
        separate(options, "suites", "agent", "mediator", "wrapper", "case")
        wanted = Launch(
            suites=[],
            agents=options["agent"],
            mediators=options["mediator"] or [NONE],
            repeats=options["repeats"],
            seed=options["seed"],
            concurrency=options["concurrency"],
            approver=options["approver"],
            wrappers=options["wrapper"],
            only=options["case"],
            settings=dict(options["setting"]),
            **given_caps(options),
        )
        queue = queue_for_command()
        wanted.check(keys_are_here=queue != SHARED_QUEUE)
        with standing_by(queue, wanted.agents) as standby:
            suites = obtain_all(options["suites"], progress_bar)
            for warning in (warning for suite in suites for warning in suite.warnings):
                say(f"warning: {warning}")
            run = launch(replace(wanted, suites=suites), queue)
            follow(run, standby)
        return conclude(run, options)
