"""The hooks' commands that this process may run.

A command is never stored: a row has only its label, `NAME@HASH`. It passes from a command line to that command's own
workers in their environment, so nothing in the database, a page or a suite can make a worker run one.
"""

import json
import os
from dataclasses import asdict, dataclass

from aftermath_suites.problems import BadInput
from aftermath_suites.text import shorten

VARIABLE = "AFTERMATH_OWN_HOOKS"


class NotLent(BadInput):
    """Raised when this process was not given a hook's command."""


@dataclass(frozen=True)
class Command:
    """A shell line, the folder that it runs in, and the variables that it must not get."""

    line: str
    folder: str
    withheld: list[str]


def lend(label: str, command: Command) -> None:
    """Let this process, and the workers that it starts, run a command."""
    os.environ[VARIABLE] = json.dumps(json.loads(os.environ.get(VARIABLE, "{}")) | {label: asdict(command)})


def are_lent() -> bool:
    return VARIABLE in os.environ


def command_of(label: str) -> Command:
    """Return the command with this label, or raise NotLent if this process was not given it."""
    if found := json.loads(os.environ.get(VARIABLE, "{}")).get(label):
        return Command(**found)
    raise NotLent(
        f"the command of {shorten(label, 60)} was not given, and comes only from the command line or Python; "
        "`again` and `resume` take it as --hook COMMAND, and `resume` needs it and its files unchanged"
    )
