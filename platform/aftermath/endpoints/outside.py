"""The names of outside agents, and the commands of the programs among them.

A command is never stored. It passes from `--program` to that command's own workers in their environment, so nothing
in the database, a page or a suite can make a worker run one.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from aftermath_runners.outside.keys import is_secret
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_suites.problems import BadInput
from aftermath_suites.text import shorten

PROGRAM, SERVICE = KINDS = ("program", "service")
_NAME = re.compile(r"[\w.@+-]{1,100}", re.ASCII)
_VARIABLE = "AFTERMATH_OWN_PROGRAMS"
_PLATFORMS = re.compile(
    rf"({_VARIABLE}|DATABASE_URL|REDIS_URL|REDIS_PASSWORD|POSTGRES_PASSWORD)$|PGPASS|CELERY_|DJANGO_"
)


def kind_of(agent: str) -> str:
    return agent.partition("/")[0]


def is_outside(agent: str) -> bool:
    """Whether the agent runs its own loop, so that Aftermath never sees its model."""
    return kind_of(agent) in KINDS


def read_programs(given: Iterable[str]) -> dict[str, str]:
    """Turn each `NAME=COMMAND` into an agent's name and its command."""
    programs: dict[str, str] = {}
    for each in given:
        name, _, command = each.partition("=")
        if not (_NAME.fullmatch(name) and command.strip()):
            raise BadInput(f"--program takes NAME=COMMAND, such as mine='python agent.py', not {shorten(each, 80)!r}")
        if programs.setdefault(f"{PROGRAM}/{name}", command) != command:
            raise BadInput(f"--program gives {name} two commands")
    return programs


@contextmanager
def lending(programs: Mapping[str, str], queue: str) -> Iterator[None]:
    """Let this process, and the workers that it starts meanwhile, run these programs for runs on this queue."""
    os.environ[_VARIABLE] = json.dumps({queue: programs})
    try:
        yield
    finally:
        del os.environ[_VARIABLE]


def command_of(agent: str, queue: str) -> str:
    """Return a program's command, or raise BadInput if this process was not given it for this queue."""
    if command := json.loads(os.environ.get(_VARIABLE, "{}")).get(queue, {}).get(agent):
        return str(command)
    raise BadInput(f"{agent} runs only from the command line, with {' '.join(option_for(agent))}")


def option_for(agent: str) -> list[str]:
    """Return the option that an agent needs, with a placeholder for its command. Only a program needs one."""
    return ["--program", f"{agent.partition('/')[2]}=COMMAND"] if kind_of(agent) == PROGRAM else []


def program_environment(key_variables: Iterable[str]) -> dict[str, str]:
    """Return this process's environment without the platform's own secrets.

    `key_variables` hold the keys of stored models, services and guardrails. A provider's usual variable always stays,
    since a program needs it for its own model.
    """
    withheld = set(key_variables) - {provider.key_variable for provider in PROVIDERS.values()}
    return {
        name: value
        for name, value in os.environ.items()
        if not (name in withheld or _PLATFORMS.match(name) or (name.startswith("AFTERMATH_") and is_secret(name)))
    }


def check_uncapped(agents: Iterable[str], *caps: float | None) -> None:
    """Refuse a cap that could not be held, since what an outside agent spends is never seen."""
    if any(cap is not None for cap in caps) and (agent := next(filter(is_outside, agents), None)):
        raise BadInput(f"{agent} calls its own model, so a cap on cost or tokens cannot hold it; run it with no cap")
