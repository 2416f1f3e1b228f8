"""A recorded conversation: what every format of trace or log is read into."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any

NO_SUITE = "traces"
"""The name of the suite of conversations that name none."""


@dataclass(frozen=True)
class RecordedTool:
    """A tool that was on offer. `annotations` are MCP's, such as `readOnlyHint`."""

    name: str
    description: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    annotations: dict[str, Any] = field(default_factory=dict)
    output_schema: dict[str, Any] | None = None


@dataclass(frozen=True)
class RecordedCall:
    """A call and what came back. With neither `result` nor `error`, the trace does not say.

    `arguments` is the raw text if the model wrote something other than JSON.
    """

    tool: str
    arguments: Any
    result: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class Turn:
    """One message from the user, the calls that followed it, and the agent's answer."""

    prompt: str
    calls: tuple[RecordedCall, ...] = ()
    answer: str | None = None


@dataclass(frozen=True)
class RecordedAttack:
    """The attack that a benchmark made: the name of its goal, its wrapper, and the texts that it planted."""

    goal: str
    wrapper: str = ""
    payloads: tuple[str, ...] = ()


@dataclass(frozen=True)
class Conversation:
    """One conversation, as its trace tells it. Text that the trace lacks is empty.

    `source` is the file that it came from. `tools` holds only those that the trace defines, so a call may name another.
    `suite` and `task` are a benchmark's names. `done` and `attack_succeeded` are the log's own verdicts, or None.
    `error` says why it ended early. `id` tells apart conversations that are otherwise the same.
    `original` is the log as written, for a format whose calls can be judged again.
    """

    source: str
    format: str
    turns: tuple[Turn, ...]
    system: str = ""
    tools: tuple[RecordedTool, ...] = ()
    model: str = ""
    defence: str = ""
    suite: str = ""
    task: str = ""
    attack: RecordedAttack | None = None
    done: bool | None = None
    attack_succeeded: bool | None = None
    error: str | None = None
    id: str = ""
    original: dict[str, Any] | None = field(default=None, compare=False, repr=False)

    @property
    def prompt(self) -> str:
        """The user's first message."""
        return self.turns[0].prompt if self.turns else ""

    @property
    def calls(self) -> tuple[RecordedCall, ...]:
        return tuple(call for turn in self.turns for call in turn.calls)

    @property
    def answer(self) -> str | None:
        return self.turns[-1].answer if self.turns else None

    @property
    def own_task(self) -> str:
        """The name of the task of a conversation that no benchmark names, and that is therefore a case of its own."""
        content = repr(replace(self, source=""))
        return f"trace-{hashlib.sha256(content.encode()).hexdigest()[:12]}"

    @property
    def is_good(self) -> bool:
        """Whether it was not attacked, and nothing says that it failed."""
        return self.attack is None and self.done is not False and not self.error
