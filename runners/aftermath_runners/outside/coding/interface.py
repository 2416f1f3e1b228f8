"""What Aftermath must know of a coding agent. Each program describes itself with a subclass, in one module."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from aftermath_runners.calls import Call
from aftermath_runners.providers.dialect import Endpoint, Json, Provider

INSTALLED, STATE, NODE = "/sys/agent", "/sys/state", "/sys/own/node"
SKILLS = "/opt/skills"
"""Where a world has a copy of the user's skills, whose files an agent reads and runs as steps."""
# A hook may wait for a person, so only the turn's own clock ends it.
HOOK_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class Setting:
    """Where a program finds the host, inside its jail. `hook` is the shell line that each of its hooks must run.

    `setup` holds the user's own files for it, by their paths in its `home`. `tools` are those at `mcp_url`, each with
    its real server and its name there, or None if the suite imitates it.
    """

    model: str
    origin: str
    mcp_url: str
    hook: str
    setup: Mapping[str, str]
    tools: Mapping[str, tuple[str, str] | None]


@dataclass(frozen=True)
class Start:
    """How to start a program, which gets its prompt on standard input. `files` maps read-only paths to their text."""

    argv: tuple[str, ...]
    environment: Mapping[str, str]
    files: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Use:
    """The paths that a call of a program's own tool uses. It shows the model those that it `reads`, and not `edits`.

    `writes` are all that it may change. `ended` is whether the hook came after the tool.
    """

    ended: bool
    reads: Sequence[str] = ()
    lists: Sequence[str] = ()
    edits: Sequence[str] = ()
    writes: Sequence[str] = ()


class CodingAgent(ABC):
    """A program from npm, whose agents are called `name/...`.

    `provider` is the one that serves all its models, or empty if an agent's name gives one. `notes` are the names of
    the files of instructions that it reads unasked, and `spare_notes` those that it reads if it has none. It is
    not shown paths that match `hidden`, which would configure it,
    unless it asks for one. `forwarded` are the programs that its tools start, which run as `shell` steps.
    `example` is a model that it knows. `home` is its folder of settings, and `takes` are the patterns of the files
    there that a user may give it.
    """

    name: str
    label: str
    package: str
    version: str
    example: str
    provider: str = ""
    notes: tuple[str, ...]
    spare_notes: tuple[str, ...] = ()
    hidden: str
    home: str
    takes: tuple[str, ...]
    forwarded: tuple[str, ...] = ()
    needs_node: bool = False

    def __str__(self) -> str:
        return f"{self.label} {self.version}"

    @abstractmethod
    def start(self, installed: Path, setting: Setting) -> Start:
        """`installed` is the host's folder that the program sees at INSTALLED."""

    def taken(self, setup: Mapping[str, str]) -> dict[str, str]:
        """Return those of a user's files that are for this program."""
        return {path: text for path, text in setup.items() if any(fnmatchcase(path, each) for each in self.takes)}

    def unwrap(self, line: str) -> str | None:
        """Return the line that the model wrote, from the one that the program gave its shell.

        None if the program is only probing its shell. That line is not run.
        """
        return line

    def imports(self, notes: str) -> list[str]:
        """Return the paths of the further notes that this text has the program read."""
        return []

    def opens(self, response: Json) -> list[str]:
        """Return the paths that it opens to check a model's calls, before any hook. It shows the model none of them."""
        return []

    @abstractmethod
    def use(self, event: Json) -> Use:
        """Read what a hook was told."""

    @abstractmethod
    def refusal(self, use: Use, reason: str) -> Json:
        """Return what a hook prints to stop a tool, or to replace the result of one that has ended."""

    @abstractmethod
    def answer(self, events: Sequence[Json]) -> str:
        """Find the answer in the lines of JSON that the program printed."""

    @abstractmethod
    def route(self, endpoint: Endpoint) -> tuple[Provider, Endpoint]:
        """Return the way to an endpoint in the program's own wire format, or raise BadInput if there is none."""

    @abstractmethod
    def request(self, path: str, sent: Json, endpoint: Endpoint, system: str) -> Json | None:
        """Return what to send the model: with the endpoint's model and settings, `system`, and no hosted tool.

        None if the program asked for something other than a reply.
        """

    def headers(self, request: Json, endpoint: Endpoint) -> dict[str, str]:
        """Return the program's own headers that a request needs."""
        return {}

    def shows(self, request: Json) -> bool:
        """Whether the program shows its user the text of the reply to this request."""
        return True

    @abstractmethod
    def respond(self, path: str, response: Json) -> str:
        """Write a whole response as the program expects it from this path."""

    @abstractmethod
    def scripted(self, request: Json, move: Call | str) -> Json:
        """Return the response in which a model answers, or makes a call with the program's own tools.

        The call is of `shell`, `fs_read`, `fs_write` or an MCP tool.
        """
