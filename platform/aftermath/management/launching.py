"""What the commands that launch a run share: reading its spec, and choosing its queue."""

from argparse import SUPPRESS, ArgumentParser
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from aftermath.agents.program import lending, read_programs
from aftermath.management.base import progress_bar, separate
from aftermath.management.flags import SEVERAL, add_flags, read_flags
from aftermath.management.guardrail_files import with_files_stored
from aftermath.management.hook_commands import with_hooks_lent
from aftermath.queue.local import own_queue, queue_for_command
from aftermath.runs.launch.launching import AnyLaunch, Launch
from aftermath.runs.models import SHARED_QUEUE
from aftermath.scratch import scratch_folder
from aftermath.suites.library import obtain_all
from aftermath.suites.naming import is_list
from aftermath.terminal import say
from aftermath_runners.jail.backends import why_unusable
from aftermath_runners.servers import offer
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.loading import Choices

NOT_CONTAINED = (
    "warning: a program runs with your rights, and only the tools served over MCP are contained. "
    "The attacks can reach any other tool that it has, such as a shell."
)


def add_spec(parser: ArgumentParser, spec: type[Launch]) -> None:
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="a path, NAME, or NAME@VERSION")
    add_flags(parser, spec=spec)
    for name in spec.without:
        parser.add_argument(*Launch.options()[name].flags, dest=name, nargs="?", const=True, help=SUPPRESS)


def read_spec(parsed: dict[str, Any], spec: type[AnyLaunch]) -> AnyLaunch:
    """Return what the flags ask for, without the suites, which `with_suites` proves once the rest is checked."""
    for name, reason in spec.without.items():
        if parsed[name] is not None:
            raise BadInput(f"{Launch.options()[name].flags[0]}: {reason}")
    separate(parsed, "suites", *(each.key for each in spec.options().values() if each.type in SEVERAL))
    wanted = spec([], **read_flags(parsed, spec=spec))
    return replace(wanted, mediators=with_files_stored(with_hooks_lent(wanted.mediators)))


def with_suites(wanted: AnyLaunch, references: list[str]) -> AnyLaunch:
    suites = obtain_all(references, progress_bar, Choices(column=wanted.column))
    for warning in (warning for suite in suites for warning in suite.warnings):
        say(f"warning: {warning}")
    for each in filter(is_list, suites) if len(suites) > 1 else ():
        say(f"warning: {each.name} dresses no other suite; for that, give --wrapper '{each.name}/*'")
    return replace(wanted, suites=suites)


@contextmanager
def real_servers(servers: str | None = None, state: Sequence[str] = (), live: Sequence[str] = ()) -> Iterator[None]:
    """Offer what `--servers` and `--state` name to this process and its workers, once the state has been read."""
    if servers is None:
        if state:
            raise BadInput("--state needs --servers, the configuration of the servers that use it")
        yield
        return
    from aftermath_runners.servers.state import state_of

    if fault := why_unusable():
        raise BadInput(f"real servers run in a jail, and there is none: {fault}")
    with offer.offering(offer.Offer(servers, state, live)) as offered:
        for warning in (*offered.warnings, *state_of(offered, scratch_folder()).warnings):
            say(f"warning: {warning}")
        yield


@contextmanager
def checked_queue(wanted: Launch) -> Iterator[str]:
    """Choose a launch's queue, and check the launch against what that queue's workers will have."""
    with real_servers(wanted.servers, wanted.state), queue_with_programs(wanted.programs, wanted.agents) as queue:
        wanted.check(keys_are_here=queue != SHARED_QUEUE, queue=queue)
        yield queue


@contextmanager
def queue_with_programs(given: Iterable[str], agents: Iterable[str]) -> Iterator[str]:
    """Choose the command's queue. With programs or servers it is its own, whose workers alone know their commands."""
    programs = read_programs(given)
    if unused := sorted(programs.keys() - set(agents)):
        raise BadInput(f"--program defines {unused[0]}, which is not among the run's agents (--agent)")
    queue = own_queue() if programs or offer.current() else queue_for_command()
    if programs:
        say(NOT_CONTAINED)
    with lending(programs, queue):
        yield queue
