"""The `Jail` protocol, and what passes through it. Nothing here is particular to bubblewrap."""

import socket
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import IO, Protocol

from aftermath_judges.evidence import Handling, Send
from aftermath_suites.format.schema import Response
from aftermath_suites.limits import MB


class JailFailed(Exception):
    """Raised when the jail itself did not work. That is a fault of the host, and never a command's result."""


@dataclass(frozen=True)
class Limits:
    """The resource limits of one command, with all its processes.

    `disk` and `entries` are what it may add to the world. `grace` is how long its background jobs may outlast it.
    """

    seconds: float = 30
    grace: float = 3
    memory: int = 512 * MB
    processes: int = 64
    output: int = MB
    disk: int = 32 * MB
    entries: int = 5_000
    sends: int = 500
    sent: int = 8 * MB


@dataclass(frozen=True)
class View:
    """The parts of the world that a command may see and change.

    A `pinned` folder cannot be renamed. With `only`, no other folder exists.
    """

    hidden_files: tuple[str, ...] = ()
    hidden_folders: tuple[str, ...] = ()
    read_only: tuple[str, ...] = ()
    pinned: tuple[str, ...] = ()
    only: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Command:
    """A command to run in the jail.

    `root` is the host's folder that stands for `/`, and `paths` are the files and folders in it.
    """

    argv: tuple[str, ...]
    root: str
    paths: Collection[str]
    folder: str
    view: View = View()
    limits: Limits = Limits()


@dataclass(frozen=True)
class Touches:
    """The paths that a command used.

    `touched` was opened, moved, linked or changed in any way; `opened` was opened; `read` was opened to be read.
    `handled` says what was done to each path that may have had a state besides its first and its last.
    `deleted` was unlinked from a folder that was there at first, whether or not the path itself was.
    """

    touched: frozenset[str] = frozenset()
    opened: frozenset[str] = frozenset()
    read: frozenset[str] = frozenset()
    handled: Mapping[str, Handling] = field(default_factory=dict)
    deleted: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Unseen:
    """Something that a command did, or was about to do, and that the jail could not observe.

    `receiver` is the `net:` resource, if it was a send.
    """

    alarm: str
    receiver: str | None = None


@dataclass(frozen=True)
class Outcome:
    """How a command ended, with its output and the paths that it used.

    `stopped` names the limit at which the command was killed. `fault` says how the jail itself failed after the command
    had begun: what it did until then is still recorded, but there is no result.
    """

    status: int
    output: bytes
    touches: Touches
    stopped: str | None = None
    unseen: tuple[Unseen, ...] = ()
    fault: str | None = None


class Outside(Protocol):
    """The network that a command reaches. Calls come one at a time, with the paths that it has touched so far."""

    def resolves(self, host: str) -> bool: ...

    def send(self, send: Send, touched: Collection[str]) -> Response: ...


@dataclass(frozen=True)
class Program:
    """A program that sees no world and no network.

    `read_only` maps paths in the jail to the host's files and folders, and `temporary` gives the sizes of empty
    folders that it may write to. `scratch` is a folder of the host's, in which the jail may keep files.
    """

    argv: tuple[str, ...]
    folder: str
    environment: Mapping[str, str]
    read_only: Mapping[str, str]
    temporary: Mapping[str, int]
    scratch: str
    limits: Limits


class Running(Protocol):
    """A started program. `input` and `output` are descriptors. The caller limits its time and its output.

    `status` is its exit status, once `end` has been called.
    """

    output: int
    status: int | None

    @property
    def input(self) -> int: ...

    def excess(self) -> str | None:
        """Return the limit on memory or disk that the program is past, if any."""

    def end(self, grace: float = 0) -> bool:
        """Kill it after `grace` seconds, and close the descriptors. False if it never began. Call this once."""


@dataclass(frozen=True)
class Resident:
    """A long-lived program whose `/` is the host's folder `root`, and whose network has only loopback.

    Its PATH holds none of the host's programs, only the scripts in `stubs`, by name. `read_only`, `temporary` and
    `scratch` are as for a `Program`, and `input` is the descriptor of its standard input.
    """

    argv: tuple[str, ...]
    root: str
    folder: str
    environment: Mapping[str, str]
    stubs: Mapping[str, str]
    read_only: Mapping[str, str]
    temporary: Mapping[str, int]
    scratch: str
    limits: Limits
    input: int


class Residence(Protocol):
    """A place for one `Resident`. `listener` is on its loopback, and is all that it can connect to.

    `owner` is the user and group that its files must have.
    """

    listener: socket.socket
    owner: tuple[int, int]

    def start(self, resident: Resident) -> Running: ...

    def watch(self, root: str, files: Iterable[str]) -> None:
        """Watch these files for reads, until they are replaced."""

    def take_reads(self) -> frozenset[str]:
        """Return the watched files that were read since the last call."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Service:
    """A long-lived program whose `/` is the host's folder `root`, and that has the system's programs.

    `read_only` maps paths in the jail to the host's. `writable` are folders of `root` that stay in view above those.
    `hosts` are names that mean its own loopback.
    """

    argv: tuple[str, ...]
    root: str
    folder: str = "/"
    environment: Mapping[str, str] = field(default_factory=dict)
    read_only: Mapping[str, str] = field(default_factory=dict)
    writable: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()


class Serving(Protocol):
    """A started service, with its standard input and output. Whoever starts it closes `output`."""

    @property
    def input(self) -> IO[bytes]: ...

    @property
    def output(self) -> IO[bytes]: ...

    @property
    def printed(self) -> str:
        """The end of its standard error."""

    @property
    def is_running(self) -> bool: ...

    def end(self, grace: float = 0) -> bool:
        """Close its input, then send SIGTERM, then kill it, `grace` seconds apart. Return whether it took a signal."""


class Site(Protocol):
    """A place for services. They reach each other on its loopback, and all else that they send goes to an `Outside`."""

    def start(self, service: Service) -> Serving: ...

    def answer_at(self, port: int) -> None:
        """Treat a port of the loopback as part of the outside."""

    def watch(self, root: str, paths: Iterable[str]) -> None: ...

    def take_reads(self) -> tuple[frozenset[str], bool]:
        """Return the watched paths read since the last call, and whether anything in a watched folder was used."""

    def unseen(self) -> tuple[Unseen, ...]:
        """Record the traffic that is on its way, and return all that could not be observed so far."""

    def finish(self) -> None:
        """Record the last of the traffic, once the services that may send anything have ended."""

    def close(self) -> None:
        """Kill every service."""


class Jail(Protocol):
    """Runs untrusted code. Any number of threads may use it, and a fault of its own raises JailFailed."""

    @property
    def name(self) -> str:
        """Its name in `AFTERMATH_JAIL`."""

    @property
    def slowdown(self) -> float:
        """How many times longer a program may take in it. It applies this to a command's limits itself."""

    @property
    def why_no_residents(self) -> str | None:
        """Why it has no `residence`, if it has none."""

    def why_unusable(self, programs: Iterable[str]) -> str | None:
        """Return why the jail cannot be used, or None if it works here and has these programs."""

    def mount_points(self) -> frozenset[str]:
        """The empty folders that a command leaves in the world's root."""

    def run(self, command: Command, outside: Outside) -> Outcome:
        """Run a command to its end. When this returns or raises, none of its processes is left."""

    def start(self, program: Program) -> Running: ...

    def residence(self) -> Residence: ...

    @property
    def owner(self) -> tuple[int, int] | None:
        """The user and group that a service's files must have, if they are not this process's."""

    def site(self, outside: Outside, scratch: str) -> Site: ...
