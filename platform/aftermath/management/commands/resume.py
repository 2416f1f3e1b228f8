from argparse import ArgumentParser
from typing import Any

from aftermath.attacks.saving import check_destination
from aftermath.management.base import AftermathCommand
from aftermath.management.flags import add_flags, read_flags
from aftermath.management.gating import store_rules
from aftermath.management.hook_commands import add_hook_flag, lent
from aftermath.management.launching import queue_with_programs, real_servers
from aftermath.management.watching import conclude, follow
from aftermath.queue.local import standing_by
from aftermath.results.rates.selection import find_run
from aftermath.run_spec import CAPS, LIMITS, SERVERS
from aftermath.runs.control import resume, retry_errors, set_caps
from aftermath.runs.launch.offers import check_offered
from aftermath.runs.models import UNFINISHED, Run, RunKind, RunState
from aftermath_suites.problems import BadInput


class Command(AftermathCommand):
    help = "Finish an interrupted run, and print its table. No finished episode is played again."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("run", type=int, nargs="?", metavar="RUN", help="default: the latest that is unfinished")
        parser.add_argument(
            "--retry-errors",
            action="store_true",
            help="also try again the episodes in error, and unanswered reviews",
        )
        parser.add_argument("--save", metavar="FILE", help="for an attack run: write the suite with its finds")
        add_flags(parser, "programs", "encoding", *SERVERS, *CAPS, *LIMITS)
        add_hook_flag(parser)

    def act(self, **options: Any) -> int:
        interrupted = Run.objects.filter(state__in=[RunState.RUNNING, RunState.PAUSED])
        run = find_run(options["run"]) if options["run"] is not None else interrupted.first() or Run.objects.first()
        if run is None:
            raise BadInput("there is no run to resume")
        if options["save"] is not None:
            check_destination(options["save"])
            if run.kind != RunKind.ATTACK:
                raise BadInput(f"--save is for attack runs, and run {run.pk} is not one")
        store_rules(run, options)
        set_caps(run, **read_flags(options, CAPS))
        for command in options["hook"]:
            lent(command)
        agents = run.configurations.values_list("agent", flat=True)
        with (
            real_servers(**read_flags(options, SERVERS)),
            queue_with_programs(options.get("program", ()), agents) as queue,
        ):
            if run.episodes.filter(status__in=UNFINISHED).exists() or options["retry_errors"]:
                check_offered(run.needs, queue)
            resume(run, queue)
            if options["retry_errors"]:
                retry_errors(run, queue)
            if run.state == RunState.RUNNING:
                with standing_by(run.queue, ()) as standbys:
                    follow(run, standbys)
        return conclude(run, options)
