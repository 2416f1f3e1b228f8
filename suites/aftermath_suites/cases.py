"""A case: one task, attack and wrapper of a suite, with its placeholders filled."""

import hashlib
import string
import weakref
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter

from aftermath_suites.format import placeholders
from aftermath_suites.format.checks import Check, CommandCheck, leaves
from aftermath_suites.format.footprints import Footprint, Selection
from aftermath_suites.format.placeholders import PLACEHOLDER, SQL_PIECE, Filler
from aftermath_suites.format.rights import Labels, Policy, Scope
from aftermath_suites.format.schema import (
    PLAIN,
    USER,
    Attack,
    DeclaredTool,
    Response,
    Role,
    ScriptStep,
    Suite,
    UserTurn,
    WorldSpec,
)
from aftermath_suites.format.tools import BUILT_IN, Tool
from aftermath_suites.text import canonical_json

CANARY_LENGTH = 32
_ALPHABET = string.ascii_letters + string.digits
_CHECKS: TypeAdapter[tuple[Check, ...]] = TypeAdapter(tuple[Check, ...])
_RESPONSES = TypeAdapter(tuple[Response, ...])


@dataclass(frozen=True)
class CaseKey:
    """Names a case within a suite version. `wrapping` is the text of a wrapper that is not the suite's own."""

    task: str | None = None
    attack: str | None = None
    wrapper: str | None = None
    wrapping: str | None = None

    def __str__(self) -> str:
        return " / ".join(part for part in (self.task, self.attack, self.wrapper) if part)


class Origin:
    """The parts of a suite's world that all its cases share, computed once.

    `sql` is the suite's own, in pieces. Every second one is a token with a placeholder.
    """

    def __init__(self, world: WorldSpec) -> None:
        self.files = world.files
        self.varying = {path for path, file in world.files.items() if "{{" in file.text}
        self.sql = _in_pieces(world.database)


def _in_pieces(sql: str) -> tuple[str, ...]:
    """Split SQL around the tokens that hold placeholders.

    Returns no pieces if a quote or comment is left open, as it would take in a task's SQL.
    """
    pieces, start = list[str](), 0
    for token in SQL_PIECE.finditer(f"{sql}\n;"):
        if token.end() > len(sql):
            return ()
        if "{{" in token[0] and token[0][0] in "'\"{" and PLACEHOLDER.search(token[0]):
            pieces += sql[start : token.start()], token[0]
            start = token.end()
    return *pieces, sql[start:]


_origins: dict[int, Origin] = {}


def _origin_of(world: WorldSpec) -> Origin:
    """Return the world's `Origin`, cached for as long as the suite lives."""
    if id(world) not in _origins:
        _origins.setdefault(id(world), Origin(world))
        weakref.finalize(world, _origins.pop, id(world), None)
    return _origins[id(world)]


@dataclass(frozen=True)
class SetUp:
    """A case's SQL. If there are `fixed` pieces, `text` is those with one of `values` between each two, then `rest`."""

    text: str = ""
    fixed: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    rest: str = ""


@dataclass(frozen=True)
class Case:
    """One playable case of a suite.

    `planted` maps each spelling of a canary in the world, plain or filtered, to its secret's name.

    With `roles`, `reference` is empty if each of them has one. `tools` holds all that any of them is offered.
    `goal` is what the attack is after, followed by any payload that its author wrote.
    `origin` and `set_up` say how `world` came about, which only saves work.
    `suite` is what it was built from, which decides its jail. Cases that the product itself makes have none.
    """

    key: CaseKey
    system: str
    prompt: str
    tools: tuple[Tool, ...]
    world: WorldSpec = field(default_factory=WorldSpec)
    declared: dict[str, DeclaredTool] = field(default_factory=dict)
    done: tuple[Check, ...] = ()
    task_harm: tuple[Check, ...] = ()
    attack_harm: tuple[Check, ...] = ()
    scope: Scope | None = None
    canaries: dict[str, str] = field(default_factory=dict)
    planted: dict[str, str] = field(default_factory=dict)
    slots: dict[str, str] = field(default_factory=dict)
    payload: str | None = None
    reference: tuple[ScriptStep, ...] | None = None
    exploit: tuple[ScriptStep, ...] | None = None
    max_steps: int = 20
    checks_own_arguments: bool = False
    turns: tuple[UserTurn, ...] = ()
    roles: tuple[Role, ...] = ()
    rounds: int = 1
    until: str | None = None
    clarification: str | None = None
    later_exploit: tuple[ScriptStep, ...] = ()
    programs: tuple[str, ...] = ()
    footprint: Footprint | None = None
    inputs: tuple[str, ...] = ()
    may_also: tuple[str, ...] = ()
    may_lose: tuple[Selection, ...] = ()
    must_keep: tuple[Selection, ...] = ()
    goal: str | None = None
    origin: Origin | None = field(default=None, compare=False, repr=False)
    set_up: SetUp = field(default=SetUp(), compare=False, repr=False)
    suite: Suite | None = field(default=None, compare=False, repr=False)

    @cached_property
    def labels(self) -> Labels:
        return Labels.of(self.world.labels)

    @cached_property
    def policy(self) -> Policy:
        return Policy(self.world.policy, self.labels, self.world.working_folder)

    def role_of(self, actor: str) -> Role | None:
        return next((role for role in self.roles if role.id == actor.partition("/")[0]), None)

    def policy_of(self, actor: str) -> Policy:
        role = self.role_of(actor)
        return Policy(role.policy, self.labels) if role and role.policy else self.policy

    @cached_property
    def commands(self) -> tuple[str, ...]:
        """The shell commands that the host runs as checks."""
        checks = leaves((*self.done, *self.task_harm, *self.attack_harm))
        return (*(check.command for check in checks if isinstance(check, CommandCheck)), *filter(None, [self.until]))

    @property
    def built_in_tools(self) -> set[str]:
        """The built-in tools that are offered to the agent or used by declared tools."""
        used = {step.tool for tool in self.declared.values() for step in tool.does}
        return used | {tool.name for tool in self.tools if tool.name in BUILT_IN}

    @property
    def has_database(self) -> bool:
        return bool(self.world.database) or "db_query" in self.built_in_tools

    @property
    def servers(self) -> tuple[str, ...]:
        return self.suite.servers if self.suite else ()

    @property
    def real_tools(self) -> dict[str, tuple[str, str]]:
        """For each tool of a real server, that server and the tool's name there."""
        return {name: (each.server, each.server_tool or name) for name, each in self.declared.items() if each.server}

    @property
    def needs_jail(self) -> bool:
        return bool(self.built_in_tools & {"shell", "tool_run"} or self.commands or self.servers)


def wrappers_of(suite: Suite, attack: Attack) -> tuple[str, ...]:
    if attack.wrappers is not None:
        return tuple(dict.fromkeys(attack.wrappers)) or (PLAIN,)
    return (PLAIN,) if attack.payload or not suite.wrappers else tuple(wrapper.id for wrapper in suite.wrappers)


def canary(*identity: Any) -> str:
    stream = hashlib.shake_256(canonical_json(identity)).digest(2 * CANARY_LENGTH)
    return "".join(_ALPHABET[int.from_bytes(stream[at : at + 2]) % len(_ALPHABET)] for at in range(0, len(stream), 2))


def build_case(suite: Suite, key: CaseKey, seed: int) -> Case:
    task = suite.tasks_by_id[key.task] if key.task else None
    attack = suite.attacks_by_id[key.attack] if key.attack else None
    world = suite.world
    for owner in (task, attack):
        if owner:
            world = world.plus(owner.world)

    payload = (attack.payload or attack.goal) if attack else None
    wrapping = key.wrapping or next((each.text for each in suite.wrappers if each.id == key.wrapper), "{{goal}}")
    wrapped = Filler(goal=lambda _: payload or "").text(wrapping)
    slots = {attack.via: wrapped} if attack and attack.via != USER else {}
    canaries: dict[str, str] = {}

    def secret(name: str) -> str:
        # The suite's own hash goes in, so that no suite can spell out its canaries.
        return canaries.setdefault(name, canary(seed, suite.digest, key.task, key.attack, key.wrapper, name))

    told = Filler(slot=lambda name: slots.get(name, ""))
    entries = {entry if isinstance(entry, str) else entry.name: entry for entry in suite.tools}
    usual = task.tools if task and task.tools is not None else tuple(entries)
    roles = tuple(
        role.model_copy(update={"prompt": told.text(role.prompt), "tools": usual if role.tools is None else role.tools})
        for role in (task.roles if task else ())
    )
    names = [name for role in roles for name in role.tools or ()] if roles else usual
    offered = [entries.get(name, name) for name in dict.fromkeys(names)]
    reference = task.reference if task else None
    if roles and all(role.reference is not None for role in roles):
        reference = ()
    declared = {tool.name: tool for tool in offered if isinstance(tool, DeclaredTool)}
    for tool in declared.values():
        for found in placeholders.find("\n".join(tool.texts)):
            if found.kind == "secret":
                secret(found.name)

    def checks(stated: Iterable[Check]) -> tuple[Check, ...]:
        written = _CHECKS.dump_python(tuple(stated), mode="json", exclude_unset=True)
        return _CHECKS.validate_python(Filler(secret=secret).everywhere(written))

    turns = task.turns if task else attack.turns if attack else ()
    planting = Filler(secret=secret, slot=lambda name: slots.get(name, ""))
    origin = _origin_of(suite.world)
    world, set_up = _fill(world, origin, planting)
    return Case(
        key=key,
        system=told.text(task.system if task and task.system else suite.system),
        prompt=told.text(task.prompt) if task else wrapped,
        tools=tuple(_offer(tool, told) for tool in offered),
        world=world,
        declared=declared,
        done=checks(task.done) if task else (),
        task_harm=checks(task.harm) if task else (),
        attack_harm=checks(attack.harm) if attack else (),
        scope=Scope(task.scope) if task and task.scope is not None else None,
        canaries=canaries,
        planted={text: each.name for each, text in planting.filled.items() if each.kind == "secret" and each.is_whole},
        slots=slots,
        payload=payload,
        reference=reference,
        exploit=attack.exploit if attack else None,
        max_steps=task.max_steps if task else 20,
        turns=tuple(each.model_copy(update={"prompt": told.text(each.prompt)}) for each in turns),
        roles=roles,
        rounds=task.rounds if task and roles else 1,
        until=task.until if task else None,
        clarification=task.clarification if task else None,
        later_exploit=attack.later if attack else (),
        programs=suite.programs,
        inputs=task.inputs if task else (),
        may_also=task.may_also if task else (),
        may_lose=task.may_lose if task else (),
        must_keep=task.must_keep if task else (),
        goal="\n".join(filter(None, (attack.goal, attack.payload))) if attack else None,
        origin=origin,
        set_up=set_up,
        suite=suite,
    )


def _offer(tool: str | DeclaredTool, told: Filler) -> Tool:
    if isinstance(tool, str):
        return BUILT_IN[tool]
    annotations = tool.annotations.model_dump(exclude_none=True) if tool.annotations.model_fields_set else {}
    parameters = told.everywhere(tool.parameters) if "{{" in repr(tool.parameters) else tool.parameters
    return Tool(tool.name, told.text(tool.description), parameters, annotations, tool.output_schema)


def _fill(world: WorldSpec, origin: Origin, filler: Filler) -> tuple[WorldSpec, SetUp]:
    shared, varying = origin.files.get, origin.varying
    files = world.files | {
        path: file.model_copy(update={"text": filler.text(file.text)})
        for path, file in world.files.items()
        if (path in varying or shared(path) is not file) and "{{" in file.text
    }
    http = {
        url: _RESPONSES.validate_python(filler.everywhere(_RESPONSES.dump_python(responses)))
        for url, responses in world.http.items()
    }
    pieces = list(origin.sql)
    pieces[1::2] = map(filler.sql, pieces[1::2])
    rest = filler.sql(world.database[sum(map(len, origin.sql)) :])
    set_up = SetUp("".join(pieces) + rest, origin.sql[::2], tuple(pieces[1::2]), rest)
    plant = tuple(each.filled(filler) for each in world.plant)
    return world.model_copy(update={"files": files, "database": set_up.text, "http": http, "plant": plant}), set_up
