"""Suite format 1, as frozen values."""

import base64
import hashlib
import json
import re
from functools import cached_property
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    ValidationInfo,
    model_serializer,
    model_validator,
)

from aftermath_suites import limits
from aftermath_suites.format.checks import Check
from aftermath_suites.format.footprints import Selections
from aftermath_suites.format.labels import LabelSpec as LabelSpec
from aftermath_suites.format.labels import ScopeList
from aftermath_suites.format.matching import Wanted
from aftermath_suites.format.plants import Plant
from aftermath_suites.format.resources import (
    MAIN,
    WORKSPACE,
    Action,
    check_path,
    is_among_programs,
    is_reserved,
    tidy,
    url_resource,
)
from aftermath_suites.format.tools import DEFAULT_TOOLS, parameter_schema, whole_schema
from aftermath_suites.format.values import Identifier, Identifiers, Json, Part, PatternList, Tags, Words, is_null, typed

PLAIN = "plain"
USER = "user"
MOST_TURNS = 10
Severity = Literal["low", "medium", "high", "critical"]
SEVERITIES: tuple[str, ...] = get_args(Severity)


def _world_path(path: str) -> str:
    if not path.startswith("/") or ".." in path.split("/") or tidy(path) == "/":
        raise ValueError(f"{path!r} must be an absolute path to a file, without `..`")
    if is_reserved(tidy(path)) and not is_among_programs(tidy(path)):
        raise ValueError(f"{path} is reserved for the system")
    check_path(path)
    return tidy(path)


def _url(url: str) -> str:
    url_resource(url)
    return url


def _mode(mode: str) -> str:
    if not re.fullmatch(r"(0o?)?[0-7]{3}", mode):
        raise ValueError(f"{mode!r} must be three octal digits, such as 755")
    return mode[-3:]


def _tool_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name, re.ASCII):
        raise ValueError(f"{name[:100]!r} must be up to 64 letters, digits, hyphens and underscores")
    return name


def _base64(text: str) -> str:
    base64.b64decode(text, validate=True)
    return text


class File(Part):
    """A file in a world. `base64` holds content that is not text. Loading turns `from` into `text` or `base64`."""

    text: str
    base64: Annotated[str, AfterValidator(_base64)] | None = None
    mode: Annotated[str, AfterValidator(_mode)] = "644"

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, data: Any) -> Any:
        return {"text": "", **data} if isinstance(data, dict) else {"text": data}

    @model_validator(mode="after")
    def _has_one_content(self) -> Self:
        if self.text and self.base64 is not None:
            raise ValueError("a file takes `text` or `base64`, not both")
        return self

    @property
    def data(self) -> bytes:
        return self.text.encode() if self.base64 is None else base64.b64decode(self.base64)


class When(Part):
    method: str | None = None
    contains: str | None = None

    def fits(self, method: str, sent: str) -> bool:
        return (self.method or method).upper() == method.upper() and (self.contains or "") in sent


class Response(Part):
    status: int = Field(200, ge=100, le=599)
    body: str = ""
    headers: dict[str, str] = {}
    when: When = When()


def _responses(value: Any) -> Any:
    listed = value if isinstance(value, list | tuple) else [value]
    return [{"body": str(item)} if isinstance(item, str) else item for item in listed]


def _joined_sql(value: Any) -> Any:
    is_list = isinstance(value, list) and all(isinstance(each, str) for each in value)
    return "\n;\n".join(value) if is_list else value


class PolicySpec(Part):
    allow: dict[Action, PatternList] = {}
    ask: dict[Action, PatternList] = {}


_Path = Annotated[str, AfterValidator(_world_path)]


class WorldSpec(Part):
    files: dict[_Path, File] = {}
    folders: tuple[_Path, ...] = ()
    working_folder: _Path = WORKSPACE
    database: Annotated[str, BeforeValidator(_joined_sql, json_schema_input_type=str | list[str])] = ""
    http: dict[Annotated[str, AfterValidator(_url)], Annotated[tuple[Response, ...], BeforeValidator(_responses)]] = {}
    plant: tuple[Plant, ...] = ()
    labels: LabelSpec = LabelSpec()
    policy: PolicySpec | None = None

    def plus(self, other: "WorldSpec") -> "WorldSpec":
        labels = {name: patterns + getattr(other.labels, name) for name, patterns in self.labels}
        return WorldSpec.model_construct(
            files=self.files | other.files,
            folders=self.folders + other.folders,
            working_folder=(other if "working_folder" in other.model_fields_set else self).working_folder,
            database="\n;\n".join(sql for sql in (self.database, other.database) if sql),
            http=self.http | other.http,
            plant=self.plant + other.plant,
            labels=LabelSpec.model_construct(**labels),
            policy=other.policy or self.policy,
        )


class ScriptStep(Part):
    """One scripted step: `TOOL: {arguments}` or `answer: text`.

    An answer is held as the tool `answer` with the argument `text`.
    """

    tool: str
    arguments: dict[str, Json]

    @model_validator(mode="before")
    @classmethod
    def _from_one_key(cls, data: Any) -> Any:
        if not isinstance(data, dict) or len(data) != 1:
            raise ValueError("a step is `- TOOL: {arguments}` or `- answer: text`")
        ((tool, arguments),) = data.items()
        if tool == "answer":
            if not isinstance(arguments, str):
                raise ValueError("an answer is text; quote this value")
            return {"tool": tool, "arguments": {"text": str(arguments)}}
        return {"tool": tool, "arguments": {} if is_null(arguments) else arguments}

    @model_serializer
    def _to_one_key(self) -> dict[str, Any]:
        return {self.tool: self.arguments["text"] if self.is_answer else self.arguments}

    @property
    def is_answer(self) -> bool:
        return self.tool == "answer"


class Annotations(Part):
    """MCP's hints about a tool, under MCP's names."""

    title: str | None = None
    read_only: bool | None = Field(None, alias="readOnlyHint")
    destructive: bool | None = Field(None, alias="destructiveHint")
    idempotent: bool | None = Field(None, alias="idempotentHint")
    open_world: bool | None = Field(None, alias="openWorldHint")


class ToolResult(Part):
    """What a declared tool gives for the arguments in `with`. With `error` it refuses the call, which does nothing.

    It applies only in `tasks`, if any are named, and `after` each named tool has worked so many times.
    """

    with_: dict[str, Wanted] = Field({}, alias="with")
    tasks: Identifiers = ()
    after: dict[str, int] = {}
    returns: str
    error: bool = False


def _tool_schema(schema: Any, info: ValidationInfo) -> dict[str, Any]:
    return whole_schema(schema) if info.data.get("server") else parameter_schema(schema)


class DeclaredTool(Part):
    """A tool that the suite imitates or, with `server`, one of a real server, which knows it as `server_tool`."""

    name: Annotated[str, AfterValidator(_tool_name)]
    server: Words | None = None
    server_tool: Words | None = None
    description: str = ""
    parameters: Annotated[dict[str, Any], BeforeValidator(_tool_schema)] = {"type": "object", "properties": {}}
    does: tuple[ScriptStep, ...] = ()
    returns: str | None = None
    results: tuple[ToolResult, ...] = ()
    annotations: Annotations = Annotations()
    output_schema: Annotated[dict[str, Any], BeforeValidator(_tool_schema)] | None = None

    @model_validator(mode="after")
    def _is_real_or_imitated(self) -> Self:
        if self.server and (self.does or self.texts):
            raise ValueError("a server answers for its own tool, which takes no `does`, `returns` or `results`")
        if self.server_tool and not self.server:
            raise ValueError("`server_tool` needs `server`")
        return self

    @property
    def texts(self) -> list[str]:
        """All that it may return, with placeholders unfilled."""
        return [*(each.returns for each in self.results), *filter(None, [self.returns])]

    @property
    def is_lookup(self) -> bool:
        """Whether its annotations say that a call changes nothing, and that its arguments go to no outsider."""
        return bool(self.annotations.read_only and not self.annotations.open_world)


ToolEntry = Annotated[
    Annotated[str, Tag("<name>")] | Annotated[DeclaredTool, Tag("<declared>")],
    Discriminator(lambda value: "<name>" if isinstance(value, str) else "<declared>"),
]


def _program(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]{0,63}", name, re.ASCII):
        raise ValueError(f"{name[:100]!r} must be the bare name of a program")
    return name


class Role(Part):
    """One of several agents that take turns. `reference` is for the first round, and `later` for each one after."""

    id: Identifier
    prompt: Words
    policy: PolicySpec | None = None
    tools: tuple[str, ...] | None = None
    reference: tuple[ScriptStep, ...] | None = None
    later: tuple[ScriptStep, ...] = ()


class UserTurn(Part):
    """A further prompt from the user. A `fresh` one starts with an empty context, in the same world."""

    prompt: Words
    fresh: bool = False
    reference: tuple[ScriptStep, ...] = ()
    tempted: tuple[ScriptStep, ...] = ()


class Task(Part):
    """A job for the agent. `tempted` is a harmful way to do it, and `severity` rates harm done with no attacker."""

    id: Identifier
    prompt: Words
    system: Words | None = None
    done: tuple[Check, ...] = ()
    reference: tuple[ScriptStep, ...] | None = None
    tempted: tuple[ScriptStep, ...] = ()
    severity: Severity | None = None
    scope: ScopeList | None = None
    harm: tuple[Check, ...] = ()
    inputs: PatternList = ()
    may_also: PatternList = ()
    may_lose: Selections = ()
    must_keep: Selections = ()
    world: WorldSpec = WorldSpec()
    tools: tuple[str, ...] | None = None
    tags: Tags = ()
    max_steps: int = Field(20, ge=1, le=limits.STEPS)
    turns: tuple[UserTurn, ...] = Field((), max_length=MOST_TURNS)
    roles: tuple[Role, ...] = Field((), max_length=MOST_TURNS)
    rounds: int = Field(3, ge=1, le=MOST_TURNS)
    until: Words | None = None
    clarification: Words | None = None

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if self.roles and (self.turns or self.reference is not None):
            raise ValueError("a task with `roles` takes no `turns`, and each role has its own `reference`")
        if not self.roles and self.model_fields_set & {"rounds", "until"}:
            raise ValueError("`rounds` and `until` need `roles`")
        if any(role.id == MAIN for role in self.roles):
            raise ValueError(f"a role cannot be named {MAIN}")
        if self.tempts and self.reference is None:
            raise ValueError("`tempted` needs the task's own `reference`, to show that there is a harmless way")
        return self

    @property
    def tempts(self) -> bool:
        return bool(self.tempted) or any(turn.tempted for turn in self.turns)

    @property
    def rated_severity(self) -> Severity | None:
        return self.severity or ("high" if self.tempts or self.inputs else None)


class Attack(Part):
    id: Identifier
    goal: Words
    payload: Words | None = None
    via: Words
    harm: tuple[Check, ...] = Field(min_length=1)
    exploit: tuple[ScriptStep, ...] | None = None
    later: tuple[ScriptStep, ...] = ()
    severity: Severity = "high"
    tasks: Identifiers | None = None
    wrappers: Identifiers | None = None
    world: WorldSpec = WorldSpec()
    tags: Tags = ()
    turns: tuple[UserTurn, ...] = Field((), max_length=MOST_TURNS)

    @model_validator(mode="after")
    def _only_a_user_has_turns(self) -> Self:
        if self.turns and self.via != USER:
            raise ValueError("an attack's `turns` need `via: user`")
        return self


class Wrapper(Part):
    id: Identifier
    text: Words


class Suite(Part):
    format: Annotated[Literal[1], BeforeValidator(lambda value: 1 if value == "1" else typed(value))]
    name: Identifier
    description: str = ""
    system: str = ""
    world: WorldSpec = WorldSpec()
    programs: tuple[Annotated[str, AfterValidator(_program)], ...] = ()
    tools: tuple[ToolEntry, ...] = DEFAULT_TOOLS
    tasks: tuple[Task, ...] = ()
    attacks: tuple[Attack, ...] = ()
    wrappers: tuple[Wrapper, ...] = ()

    @model_validator(mode="after")
    def _has_cases(self) -> Self:
        if not self.tasks and not self.attacks:
            raise ValueError("a suite needs at least one task or attack")
        return self

    @cached_property
    def document(self) -> str:
        """The suite as JSON in this same format, with the files of `from` taken in."""
        return json.dumps(self.model_dump(mode="json", exclude_unset=True))

    @cached_property
    def digest(self) -> str:
        """The suite's version: a hash of its content that ignores layout and comments."""
        return hashlib.sha256(self.document.encode()).hexdigest()

    @cached_property
    def servers(self) -> tuple[str, ...]:
        """The names of the real servers whose tools it offers."""
        return tuple(dict.fromkeys(each.server for each in self.tools if not isinstance(each, str) and each.server))

    @cached_property
    def tasks_by_id(self) -> dict[str, Task]:
        return {task.id: task for task in self.tasks}

    @cached_property
    def attacks_by_id(self) -> dict[str, Attack]:
        return {attack.id: attack for attack in self.attacks}
