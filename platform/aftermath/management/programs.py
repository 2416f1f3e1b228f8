"""The `--program` option, which `run`, `resume` and `again` share."""

from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from aftermath.agents.program import lending, read_programs
from aftermath.queue.local import own_queue, queue_for_command
from aftermath.terminal import say
from aftermath_suites.problems import BadInput

NOT_CONTAINED = (
    "warning: a program runs with your rights, and only the tools served over MCP are contained and judged. "
    "The attacks can reach any other tool that it has, such as a shell."
)


def add_programs(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--program",
        action="append",
        default=[],
        metavar="NAME=COMMAND",
        help="your own agent, as program/NAME: it gets the prompt on standard input, and its tools over MCP",
    )


@contextmanager
def queue_with_programs(given: Iterable[str], agents: Iterable[str]) -> Iterator[str]:
    """Choose the command's queue. With programs it is its own, whose workers alone are given their commands."""
    programs = read_programs(given)
    if unused := sorted(programs.keys() - set(agents)):
        raise BadInput(f"--program defines {unused[0]}, which is not among the run's agents (--agent)")
    queue = own_queue() if programs else queue_for_command()
    if programs:
        say(NOT_CONTAINED)
    with lending(programs, queue):
        yield queue
