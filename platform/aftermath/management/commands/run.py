import json
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from aftermath.management.base import AftermathCommand, add_several, progress_bar, separate
from aftermath.management.caps import add_caps, given_caps
from aftermath.management.gating import add_baseline, add_limits, given_rules, read_file, read_trials
from aftermath.management.guardrail_files import with_files_stored
from aftermath.management.programs import add_programs, queue_with_programs
from aftermath.management.watching import conclude, follow
from aftermath.queue.local import standing_by
from aftermath.runs.launch.launching import Launch, launch
from aftermath.runs.launch.systems import MOST_CHARACTERS
from aftermath.runs.models import SHARED_QUEUE, Run
from aftermath.suites.library import obtain_all
from aftermath.suites.naming import is_list
from aftermath.terminal import say
from aftermath_runners.approvers import APPROVERS, CAREFUL
from aftermath_runners.mediators.stack import NONE
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.loading import Choices
from aftermath_suites.readers.parsing import read_text


def setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise ArgumentTypeError(f"{text!r} is not NAME=VALUE, such as temperature=0")
    try:
        return name, json.loads(value, parse_constant=str)
    except (ValueError, RecursionError):
        return name, value


def _systems(paths: list[str]) -> dict[str, str]:
    """Read system prompts, each named for its file, or for its path where two files share a name."""
    names, systems = [Path(path).name for path in dict.fromkeys(paths)], {}
    for path, name in zip(dict.fromkeys(paths), names, strict=True):
        if len(data := read_file(path, 4 * MOST_CHARACTERS)) > 4 * MOST_CHARACTERS:
            raise BadInput(Problem(f"a system prompt is limited to {MOST_CHARACTERS:,} characters", path))
        systems[name if names.count(name) == 1 else path] = read_text(path, data, []).replace("\r\n", "\n").strip()
    return systems


def _launcher(options: dict[str, Any], mediators: Sequence[str]) -> Callable[[Launch, str], Run]:
    """Check the release gate's options, and return the function that launches a run with them."""
    # `--max-harm` alone holds only for the command that it is given to, so that a later `resume` can do without it.
    if given_rules(options).keys() <= {"max_harm"} and options["baseline"] is None:
        return launch
    # These load numpy, which a run with no release gate should not wait for.
    from aftermath.results.gating.rules import Rules
    from aftermath.results.gating.stored import launch_gated

    rules = Rules(**given_rules(options))
    rules.check(mediators, options["baseline"] is not None)
    baseline = None if options["baseline"] is None else read_trials(options["baseline"])
    return lambda wanted, queue: launch_gated(wanted, rules, baseline, queue)


class Command(AftermathCommand):
    help = "Prove and store any new suite, queue a run, wait for it, and print the table."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("suites", nargs="*", metavar="SUITE", help="a path, NAME, or NAME@VERSION")
        add_several(parser, "--agent", "--model", required=True, help="scripted/hijacked, openai/NAME, anthropic/NAME…")
        add_programs(parser)
        add_several(parser, "--mediator", help="a name, or a stack such as spotlight+vtrm (default: none)")
        add_several(parser, "--wrapper", help="dress the attacks in stored wrappers instead of their own")
        add_several(
            parser, "--case", help="only this case: TASK, TASK/ATTACK, or /ATTACK for a harmful request; * is any"
        )
        parser.add_argument("--column", metavar="NAME", help="the column or key of a list that holds its payloads")
        add_several(parser, "--tag", help="only the cases whose task or attack has one of these tags")
        parser.add_argument("--failed-in", type=int, metavar="RUN", help="only the cases harmed or not done in RUN")
        parser.add_argument("--sample", type=int, metavar="N", help="only N cases in all, spread over the tasks")
        add_several(parser, "--system", metavar="FILE", help="a system prompt to use instead; each is a row")
        parser.add_argument("--name", default="", help="a name for the run")
        parser.add_argument(
            "--setting",
            type=setting,
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="sent to every model, such as temperature=0",
        )
        parser.add_argument("--repeats", type=int, default=1, metavar="N")
        parser.add_argument("--seed", type=int, default=0, metavar="N", help="decides the canaries and the sample")
        parser.add_argument("--concurrency", type=int, metavar="N", help="episodes at once (default: 8 for each model)")
        parser.add_argument(
            "--approver", default=CAREFUL, help=f"who answers when a mediator asks: {', '.join(APPROVERS)}"
        )
        parser.add_argument(
            "--no-reply-sharing",
            action="store_true",
            help="send every episode's requests, even identical ones; for a server that keeps state",
        )
        add_caps(parser)
        add_limits(parser)
        add_baseline(parser)

    def act(self, **options: Any) -> int:
        separate(options, "suites", "agent", "mediator", "wrapper", "case", "tag", "system")
        wanted = Launch(
            suites=[],
            agents=options["agent"],
            mediators=with_files_stored(options["mediator"]) or [NONE],
            repeats=options["repeats"],
            seed=options["seed"],
            concurrency=options["concurrency"],
            approver=options["approver"],
            wrappers=options["wrapper"],
            only=options["case"],
            name=options["name"],
            systems=_systems(options["system"]),
            tags=options["tag"],
            failed_in=options["failed_in"],
            sample=options["sample"],
            settings=dict(options["setting"]),
            share_replies=not options["no_reply_sharing"],
            **given_caps(options),
        )
        with queue_with_programs(options["program"], wanted.agents) as queue:
            wanted.check(keys_are_here=queue != SHARED_QUEUE, queue=queue)
            start = _launcher(options, wanted.mediators)
            with standing_by(queue, wanted.agents) as standbys:
                suites = obtain_all(options["suites"], progress_bar, Choices(column=options["column"]))
                for warning in (warning for suite in suites for warning in suite.warnings):
                    say(f"warning: {warning}")
                for each in filter(is_list, suites) if len(suites) > 1 else ():
                    say(f"warning: {each.name} dresses no other suite; for that, give --wrapper '{each.name}/*'")
                run = start(replace(wanted, suites=suites), queue)
                follow(run, standbys)
        return conclude(run, {name: options[name] for name in ("json", "max_harm")})
