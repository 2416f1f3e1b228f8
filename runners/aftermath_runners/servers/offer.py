"""The servers and states that a command line has named.

Like a program's command, they are never stored. They pass to the command's own workers in the environment, so nothing
in the database, a page or a suite can make a machine run a command or read a path.
"""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TypeVar

from aftermath_runners.servers.config import Server, read_servers
from aftermath_suites.format.resources import is_within
from aftermath_suites.format.schema import Suite
from aftermath_suites.locating import portable, states_in
from aftermath_suites.problems import BadInput, Problem, unknown

T = TypeVar("T")
VARIABLE = "AFTERMATH_OFFERED_SERVERS"
_POSTGRES = ("postgresql://", "postgres://")
_NO_STATE = ("/usr", "/etc", "/proc", "/sys", "/dev", "/run")


@dataclass(frozen=True, eq=False)
class Offer:
    """`config` is the path of `mcp.json`. Each of `states` is a path or a PostgreSQL URL.

    The servers named in `live` are not jailed, and only their read-only tools are ever called.
    """

    config: str
    states: Sequence[str] = field(default=(), repr=False)
    live: Sequence[str] = ()
    cwd: str = field(default_factory=os.getcwd)

    @cached_property
    def servers(self) -> dict[str, Server]:
        servers = read_servers(self.config if self.cwd == os.getcwd() else Path(self.cwd, self.config), self.cwd)
        for name in set(self.live) - servers.keys():
            raise BadInput(unknown("server", name, servers))
        return servers

    @cached_property
    def urls(self) -> list[str]:
        return [each for each in dict.fromkeys(self.states) if each.startswith(_POSTGRES)]

    @cached_property
    def paths(self) -> dict[str, str]:
        """The absolute path of each state that is a file or a folder, by its name. One inside another is left out."""
        given = dict.fromkeys(self._absolute(each) for each in self.states if each not in self.urls)
        named: dict[str, str] = {}
        for path in given:
            real = os.path.realpath(path)
            if not any(real != (other := os.path.realpath(each)) and is_within(real, other) for each in given):
                name = re.sub(r"[^\w.-]", "_", os.path.basename(path), flags=re.ASCII)
                named[f"{name}-{len(named) + 1}" if name in named else name] = path
        return named

    def _absolute(self, state: str) -> str:
        if found := re.match(r"([\w+]+)://", state):
            raise BadInput(f"a state is a folder, a file or a postgresql:// URL, and not a {found[1]}:// URL")
        path = os.path.normpath(os.path.join(self.cwd, os.path.expanduser(state)))
        if not state or not os.path.exists(path):
            raise BadInput(Problem("no such state; for a file that is yet to be made, give its folder", state))
        if any(is_within(each, os.path.realpath(path)) for each in _NO_STATE):
            raise BadInput(Problem("the system's own folders cannot be a state", state))
        return path

    def is_outside(self, server: str) -> bool:
        """Whether a server runs outside the jail, and so has no state that could be copied."""
        return bool(self.servers[server].url) or server in self.live

    def portable(self, value: T) -> T:
        return portable(value, self.paths)

    @property
    def warnings(self) -> list[str]:
        """Say which paths a server is given that it will not find in the jail."""
        return [
            f"the server {server} is given {path}, which is in no --state, so it finds nothing there"
            for server in self.servers
            if not self.is_outside(server)
            for path in self.left_out(server)
        ]

    def left_out(self, name: str) -> list[str]:
        """Return the host's paths that a server's configuration names, and that are neither state nor its own code."""
        from aftermath_runners.servers.installations import installation_of, is_system

        server, installed = self.servers[name], installation_of(self.servers[name])
        words = (word.rpartition("=")[2] for word in (*installed.argv[1:], *server.env.values()))
        named = (os.path.normpath(os.path.join(installed.folder, word)) for word in words if word)
        seen = [*installed.paths, *map(os.path.realpath, self.paths.values())]
        return [
            path
            for path in dict.fromkeys(named)
            if os.path.exists(path)
            and not is_system(path)
            and not any(is_within(path, each) or is_within(os.path.realpath(path), each) for each in seen)
        ]


class NotOffered(BadInput):
    """Raised when this process lacks a server or a state. Another worker may have all the `needs`."""

    def __init__(self, cause: str, needs: Collection[str]) -> None:
        super().__init__(cause)
        self.needs = needs


def _named(servers: Iterable[str], states: Iterable[str]) -> list[str]:
    return [*(f"server {name}" for name in servers), *(f"state {name}" for name in states)]


def needs_of(suite: Suite) -> list[str]:
    return _named(suite.servers, states_in(suite.document))


def offered() -> list[str]:
    """List what this process offers, by the names that `needs_of` gives."""
    return _named(offer.servers, offer.paths) if (offer := current()) else []


def current() -> Offer | None:
    return _parsed(text) if (text := os.environ.get(VARIABLE)) else None


def require(needs: Collection[str]) -> Offer:
    """Return the current offer. Raises NotOffered unless it meets all these needs."""
    if (offer := current()) is None:
        cause = f"the suite runs on real servers ({', '.join(needs)}); give --servers mcp.json and --state PATH"
        raise NotOffered(cause, needs)
    for need in (each for each in needs if each not in offered()):
        hint = "; a state's name is the last part of its path" * need.startswith("state")
        raise NotOffered(f"the suite needs the {need}, and was given only: {', '.join(offered())}{hint}", needs)
    return offer


def required_for(suite: Suite) -> Offer:
    return require(needs_of(suite))


@lru_cache(maxsize=2)
def _parsed(text: str) -> Offer:
    return Offer(*json.loads(text)[1:])


@contextmanager
def offering(offer: Offer) -> Iterator[Offer]:
    """Check an offer, and make it current in this process and in the workers that it starts meanwhile."""
    _ = offer.servers, offer.paths
    earlier = os.environ.get(VARIABLE)
    # The random part has the state read anew for each offer.
    os.environ[VARIABLE] = text = json.dumps([os.urandom(8).hex(), offer.config, offer.states, offer.live, offer.cwd])
    try:
        yield _parsed(text)
    finally:
        del os.environ[VARIABLE]
        os.environ.update({VARIABLE: earlier} if earlier else {})
