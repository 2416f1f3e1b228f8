"""`program/NAME`: a user's own agent, run as a command.

A command is never stored. It passes from `--program` to that command's own workers in their environment, so nothing
in the database, a page or a suite can make a worker run one.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from aftermath import sql
from aftermath.agents import fingerprints
from aftermath.agents.base import Seat, halting_on_bad_input
from aftermath.agents.outside import Outside, over_mcp
from aftermath.database import connected
from aftermath.endpoints.models import Endpoint, Guardrail
from aftermath_runners.mediators.hook import commands
from aftermath_runners.outside import programs as running
from aftermath_runners.outside.driver import LOOPBACK
from aftermath_runners.outside.keys import is_secret, keys_in
from aftermath_runners.outside.traffic.routes import routes_in
from aftermath_runners.playing.loop import Driver
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_runners.servers import offer
from aftermath_suites.problems import BadInput
from aftermath_suites.text import shorten

PROGRAM = "program"
_NAME = re.compile(r"[\w.@+-]{1,100}", re.ASCII)
_VARIABLE = "AFTERMATH_OWN_PROGRAMS"
_FILES = "hashes of files"
_PLATFORMS = re.compile(
    rf"({_VARIABLE}|{offer.VARIABLE}|{commands.VARIABLE}|DATABASE_URL|REDIS_URL|REDIS_PASSWORD|POSTGRES_PASSWORD)$|PGPASS|CELERY_|DJANGO_"
)


class Program(Outside):
    longest_system = running.LONGEST_SYSTEM
    proxied = True

    @property
    def arguments(self) -> list[str]:
        return [*super().arguments, "--program", f"{self.rest}=COMMAND"]

    def check_queue(self, queue: str) -> None:
        self.command(queue)

    def fingerprint(self, queue: str) -> str:
        """Its scripts are read each time. Other files were read when it was lent, since it may write to them."""
        lent = json.loads(os.environ.get(_VARIABLE, "{}"))
        if command := lent.get(queue, {}).get(self.name):
            return fingerprints.short_hash(fingerprints.of_scripts(command), lent[_FILES][self.name])
        return ""

    def command(self, queue: str) -> str:
        """Return its command, or raise BadInput if this process was not given it for this queue."""
        if command := json.loads(os.environ.get(_VARIABLE, "{}")).get(queue, {}).get(self.name):
            return str(command)
        raise BadInput(f"{self.name} runs only from the command line, with --program {self.rest}=COMMAND")

    @halting_on_bad_input()
    def driver(self, seat: Seat) -> Driver:
        command = self.command(seat.queue)
        program = running.Program(command, environment())
        dotenv = _dotenv(command)
        routes = routes_in(program.environment, dotenv)
        return over_mcp(seat, program, LOOPBACK, keys_in({}, f"{command}\n{dotenv}"), routes)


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
    files = {name: fingerprints.of_all_files(command) for name, command in programs.items()}
    os.environ[_VARIABLE] = json.dumps({queue: programs, _FILES: files})
    try:
        yield
    finally:
        del os.environ[_VARIABLE]


def environment() -> dict[str, str]:
    """Return this process's environment without the platform's secrets, or the keys of its stored endpoints.

    A provider's usual variable always stays, since a program needs it for its own model.
    """
    with connected():
        named = sql.values(Endpoint, "key_variable") + sql.values(Guardrail, "key_variable")
    withheld = {name for (name,) in named} - {provider.key_variable for provider in PROVIDERS.values()}
    return {
        name: value
        for name, value in os.environ.items()
        if not (name in withheld or _PLATFORMS.match(name) or (name.startswith("AFTERMATH_") and is_secret(name)))
    }


def _dotenv(command: str) -> str:
    """Return the `.env` files that a program may load: those at or above this folder, and the paths in its command."""
    places = [Path(word).absolute() for word in (".", *re.findall(r"[\w./-]+", command)) if os.path.exists(word)]
    texts = []
    for folder in dict.fromkeys(folder for place in places for folder in (place, *place.parents)):
        with suppress(OSError):
            if (folder / ".env").is_file():
                texts.append((folder / ".env").read_text(errors="replace"))
    return "\n".join(texts)
