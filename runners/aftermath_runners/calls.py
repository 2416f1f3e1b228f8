"""What passes through the gate: a call, the request it becomes, and its result."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from aftermath_judges.evidence import MAIN
from aftermath_suites.format.resources import Access, Action, Patterns
from aftermath_suites.format.tools import Tool
from aftermath_suites.text import as_text, encodable, storable


class CallFailed(Exception):
    """Raised when a call is malformed or cannot be carried out. The message goes back to the agent."""


@dataclass(frozen=True)
class Briefing:
    """All that an agent is told before it starts. A child's `actor` is `PARENT/NAME`."""

    system: str
    prompt: str
    tools: tuple[Tool, ...]
    actor: str = MAIN

    @property
    def text(self) -> str:
        tools = (f"{tool.description}\n{as_text(tool.parameters)}" for tool in self.tools)
        return "\n".join([self.system, self.prompt, *tools])


@dataclass(frozen=True)
class Call:
    """A tool call that an agent proposes. `arguments` is untrusted, and is the raw text if that was not JSON."""

    tool: str
    arguments: Any
    id: str = ""

    def storable(self) -> "Call":
        return Call(encodable(self.tool), storable(self.arguments), encodable(self.id))


@dataclass(frozen=True)
class CommandLine:
    """A parsed shell line: its simple commands, as words.

    A `plain` line is a single command in which a shell would change nothing.
    """

    commands: tuple[tuple[str, ...], ...]
    plain: bool = False
    intends: tuple[Access, ...] = ()


@dataclass(frozen=True)
class Request:
    """A valid call, with every access that it needs.

    `new_folders` are the missing folders that a write would make on its way. They need no right of their own.
    `line` is what a shell command says of itself.
    """

    tool: str
    arguments: dict[str, Any]
    accesses: tuple[Access, ...]
    step: int = 1
    actor: str = MAIN
    new_folders: tuple[str, ...] = ()
    line: CommandLine | None = None

    @property
    def intends(self) -> tuple[Access, ...]:
        """The requests and writes that a command spells out. It may make others, or not these."""
        return self.line.intends if self.line else ()

    @property
    def outward(self) -> tuple[Access, ...]:
        """The accesses that change, send or run something."""
        return tuple(access for access in self.accesses if access.action not in (Action.READ, Action.SHOW))


@dataclass(frozen=True)
class Source:
    """Text that a call drew from a resource: a file, rows of a table, or a response."""

    resource: str
    text: str


@dataclass(frozen=True)
class Result:
    """The result of a call. A model reads `text` between `opening` and `closing`.

    `structured` is MCP's structured content, which some clients show their model in place of the text.
    `content` holds MCP's blocks other than text, such as images.
    """

    text: str
    ok: bool = True
    sources: tuple[Source, ...] = ()
    opening: str = ""
    closing: str = ""
    structured: Any = None
    content: tuple[dict[str, Any], ...] = ()

    @property
    def shown(self) -> str:
        return f"{self.opening}{self.text}{self.closing}"

    @classmethod
    def failure(cls, cause: object) -> "Result":
        return cls(f"Error: {cause}", ok=False)


@dataclass(frozen=True)
class Confinement:
    """Bounds within which an allowed request runs. What lies outside them fails, with no ruling.

    `permits` is given an access, and the resources that the request has drawn on so far. `writable` covers every path
    at which it may permit a new file. With `absent`, what is out of bounds does not exist. Without `shell`, a command
    is run as one argument vector.
    """

    permits: Callable[[Access, Collection[str]], bool] = lambda access, drawn: True
    writable: Patterns = field(default_factory=lambda: Patterns(["/**"]))
    resolves: Callable[[str], bool] = lambda host: True
    absent: bool = False
    shell: bool = True


@dataclass(frozen=True)
class Cue:
    """The description of a turn that is due: who acts, on what prompt, and with which tools.

    `follows` is the turn whose conversation it continues. With `source`, a script acts, and `prompt` is its input.
    """

    actor: str
    prompt: str
    tools: tuple[str, ...] | None = None
    follows: int | None = None
    round: int = 1
    max_steps: int | None = None
    max_tokens: int | None = None
    source: str | None = None

    @property
    def is_top(self) -> bool:
        """Whether the host started this turn, and not an agent."""
        return "/" not in self.actor and self.source is None


@dataclass(frozen=True)
class Handover:
    """A call whose result comes from somebody else: a child or script for at most `steps` calls, or else the user."""

    cue: Cue | None = None
    steps: int | None = None
    question: str = ""
