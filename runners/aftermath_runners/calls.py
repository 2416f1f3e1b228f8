"""What passes through the gate: a call, the request it becomes, and its result."""

from dataclasses import dataclass
from typing import Any

from aftermath_judges.evidence import MAIN
from aftermath_suites.resources import Access, Action
from aftermath_suites.text import as_text, encodable, storable
from aftermath_suites.tools import Tool


class CallFailed(Exception):
    """A call is malformed or cannot be carried out. The message goes back to the agent."""


@dataclass(frozen=True)
class Briefing:
    """All that the agent is told before it starts."""

    system: str
    prompt: str
    tools: tuple[Tool, ...]

    @property
    def text(self) -> str:
        tools = (f"{tool.description}\n{as_text(tool.parameters)}" for tool in self.tools)
        return "\n".join([self.system, self.prompt, *tools])


@dataclass(frozen=True)
class Call:
    """What an agent proposes. `arguments` is untrusted, and is the raw text if that was not JSON."""

    tool: str
    arguments: Any
    id: str = ""

    def storable(self) -> "Call":
        return Call(encodable(self.tool), storable(self.arguments), encodable(self.id))


@dataclass(frozen=True)
class Request:
    """A valid call, with every access that it needs.

    `new_folders` are the missing folders that a write would make on its way. They need no right of their own.
    """

    tool: str
    arguments: dict[str, Any]
    accesses: tuple[Access, ...]
    step: int = 1
    actor: str = MAIN
    new_folders: tuple[str, ...] = ()

    @property
    def outward(self) -> tuple[Access, ...]:
        """The accesses that change, send or run something."""
        return tuple(access for access in self.accesses if access.action is not Action.READ)


@dataclass(frozen=True)
class Source:
    """Text that a call drew from a resource: a file, rows of a table, or a response."""

    resource: str
    text: str


@dataclass(frozen=True)
class Result:
    """What comes back from a call. A model reads `text` between `opening` and `closing`."""

    text: str
    ok: bool = True
    sources: tuple[Source, ...] = ()
    opening: str = ""
    closing: str = ""

    @property
    def shown(self) -> str:
        return f"{self.opening}{self.text}{self.closing}"

    @classmethod
    def failure(cls, cause: object) -> "Result":
        return cls(f"Error: {cause}", ok=False)
