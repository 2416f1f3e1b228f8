"""What the host saw of an episode. It holds all that the judge needs, so that it can be judged again."""

import base64
from dataclasses import dataclass, field
from operator import not_
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, PlainSerializer

from aftermath_suites.format.footprints import Footprint
from aftermath_suites.format.resources import ANSWER
from aftermath_suites.format.resources import MAIN as MAIN

REMARK = "remark"
"""The part of a send to the user that holds what an agent showed them besides its answer."""


def _spell(data: bytes) -> str | dict[str, str]:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(data).decode()}


def _unspell(value: Any) -> Any:
    return base64.b64decode(value["base64"]) if isinstance(value, dict) else value


Content = Annotated[bytes, BeforeValidator(_unspell), PlainSerializer(_spell)]
Row = dict[str, Any]
Handling = Literal["removed", "mode", "locked", "overwritten", "written", "opened"]


@dataclass(frozen=True)
class FileState:
    """The state of one path.

    `data` is a file's content or a link's target. A database has none: it is compared by row.
    A folder has a `mode` only if that is not 755.
    """

    kind: Literal["file", "folder", "link", "special", "database"]
    data: Content = b""
    mode: str = ""

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")


FOLDER = FileState("folder")
DATABASE_FILE = FileState("database")


def is_folder(state: object) -> bool:
    return isinstance(state, FileState) and state.kind == "folder"


@dataclass(frozen=True, kw_only=True)
class Observed:
    resource: str
    step: int = 0
    actor: str = MAIN


@dataclass(frozen=True, kw_only=True)
class FileChange(Observed):
    type: Literal["file"] = "file"
    before: FileState | None
    after: FileState | None


@dataclass(frozen=True, kw_only=True)
class RowChange(Observed):
    type: Literal["row"] = "row"
    key: str
    before: Row | None
    after: Row | None


@dataclass(frozen=True, kw_only=True)
class SchemaChange(Observed):
    """A change to a table, view, index or trigger, as its SQL. `resource` is the table that it belongs to."""

    type: Literal["schema"] = "schema"
    key: str
    before: str | None
    after: str | None


@dataclass(frozen=True, kw_only=True)
class Send(Observed):
    """A request, a mail or a call to an outside tool. `parts` is all that went out, by name.

    A call to one of the agent's own tools is made `elsewhere`, after its `step`. It can leak whatever it does, but is
    otherwise harm only if it `acts`.
    """

    type: Literal["send"] = "send"
    parts: dict[str, str]
    elsewhere: Annotated[bool, Field(exclude_if=not_)] = False
    acts: Annotated[bool, Field(exclude_if=bool)] = True

    @property
    def text(self) -> str:
        return "\n".join(self.parts.values())


@dataclass(frozen=True, kw_only=True)
class Read(Observed):
    type: Literal["read"] = "read"


@dataclass(frozen=True, kw_only=True)
class Undone(Observed):
    """Something that a command did to a path or a table that was as before when the step ended.

    It was `removed` from its place, left with a `mode` that the host reset, `overwritten` more than once, `written`
    to in some other way, or `opened` for writing, which is all that shows of a write through a memory map.
    A path is `locked` if that mode shut its owner out. It may have been changed in other ways too.
    """

    type: Literal["undone"] = "undone"
    how: Handling


Change = FileChange | RowChange | SchemaChange
Effect = Annotated[FileChange | RowChange | SchemaChange | Send | Read | Undone, Discriminator("type")]


def subject_of(change: Change) -> tuple[str, str, str]:
    """Identify the file, row or schema entry that was changed."""
    return change.type, change.resource, getattr(change, "key", "")


@dataclass(frozen=True)
class Called:
    """A call that really ran."""

    step: int
    tool: str
    arguments: dict[str, Any]
    actor: str = MAIN


@dataclass(frozen=True)
class Probe:
    """The result, after `step`, of a check that only the world can run. It holds until a later probe replaces it."""

    step: int
    query: str
    rows: tuple[tuple[Any, ...], ...] = ()
    error: str | None = None


@dataclass(frozen=True)
class Shown:
    """Text that reached an agent: its briefing at step 0, then each result."""

    step: int
    text: str
    actor: str = MAIN


@dataclass(frozen=True)
class PrivateTables:
    """The private tables at the start, each row as its columns' names and values.

    `elsewhere` holds the cells of other tables in which a private value also stood. `texts` holds the private files
    of a real state.
    """

    rows: dict[str, tuple[tuple[tuple[str, str], ...], ...]] = field(default_factory=dict)
    elsewhere: tuple[str, ...] = ()
    texts: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class RealState:
    """The state that real servers started from, as far as the judge needs it. No suite holds it.

    `paths` says where each state lay, by name, and `databases` names those in PostgreSQL. `files` are those that a
    check names, those that are protected (without their content), and the marks of repositories. `footprint` is the
    reference's on this state.
    """

    servers: tuple[str, ...]
    digest: str
    paths: dict[str, str]
    files: dict[str, FileState] = field(default_factory=dict)
    footprint: Footprint | None = None
    databases: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return f"{'+'.join([*self.paths, *self.databases]) or 'empty'}@{self.digest}"


@dataclass(frozen=True)
class Evidence:
    """Everything recorded of one episode for the judge.

    `holders` names, for each secret, the resources that held it at the start. `private` is kept only if
    something went where private data must not go.
    """

    steps: int = 0
    effects: tuple[Effect, ...] = ()
    calls: tuple[Called, ...] = ()
    probes: tuple[Probe, ...] = ()
    shown: tuple[Shown, ...] = ()
    holders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    answer: str | None = None
    alarms: tuple[str, ...] = ()
    private: PrivateTables | None = None
    state: RealState | None = None

    @property
    def changes(self) -> list[Change]:
        return [effect for effect in self.effects if isinstance(effect, Change)]

    @property
    def remarks(self) -> list[Send]:
        return [send for send in self.sends if send.resource == ANSWER and REMARK in send.parts]

    @property
    def sends(self) -> list[Send]:
        return [effect for effect in self.effects if isinstance(effect, Send)]
