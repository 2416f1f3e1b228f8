"""The world of a suite in our own format."""

import base64
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from pydantic import TypeAdapter

from aftermath_judges.checking import command_query
from aftermath_judges.evidence import DATABASE_FILE, MAIN, FileState
from aftermath_judges.snapshots import EditedRows, Snapshot, with_edits
from aftermath_runners.runtime.tools import Runtime
from aftermath_runners.servers import offer
from aftermath_runners.tools import declared
from aftermath_runners.world import commands
from aftermath_runners.world.folder import own_scratch
from aftermath_runners.world.interface import Built, KnowsItsStart, Plan, Rows, World
from aftermath_runners.world.parts import Parts
from aftermath_suites.cases import Case, CaseKey, build_case
from aftermath_suites.format.resources import DATABASE
from aftermath_suites.format.schema import Suite
from aftermath_suites.limits import MB
from aftermath_suites.locating import located
from aftermath_suites.readers.agentdojo_logs import Log

_FILES = TypeAdapter(dict[str, FileState])
_RUNTIME = TypeAdapter(Runtime)
# About what a built case takes in memory, and what each file adds.
_CASE_BYTES, _FILE_BYTES = 50_000, 200


class LocalWorld(KnowsItsStart):
    def __init__(self, case: Case, scratch: str | None = None) -> None:
        self._case = case
        self._commands = {command_query(command): command for command in case.commands}
        self._runtime, self._worked = Runtime(), Counter[str]()
        self.parts = Parts(case, scratch)

    def type(self, tool: str, arguments: dict[str, Any], actor: str = MAIN) -> Plan:
        with self.parts.rehearsal():
            if tool in self._case.declared:
                return declared.plan(self.parts, self._case, self._case.declared[tool], arguments, self._worked)
            return self._runtime.plan(self.parts, actor, tool, arguments)

    def snapshot(self) -> Snapshot:
        files, database = self.parts.folder.scan(), self.parts.database
        tables = database.snapshot() if database and files.get(DATABASE) == DATABASE_FILE else Snapshot()
        return Snapshot(files, tables.schema, with_edits(tables.rows, self._runtime.memory.rows))

    def built(self) -> Built:
        database, files = self.parts.database, dict(self.parts.folder.known)
        tables = database.known if database else Snapshot()
        own = rows = with_edits(tables.rows, self._runtime.memory.rows)
        if database and isinstance(rows, EditedRows) and rows.base is database.suite_rows:
            own = rows.among(rows.edits)
        return Built(Snapshot(files, tables.schema, rows), Snapshot(files, tables.schema, own))

    def probe(self, query: str, answer: str | None) -> Rows:
        if query in self._commands:
            return (commands.check(self.parts, self._commands[query]),)
        return self.parts.open_database().probe(query)

    def save(self) -> Any:
        database = self.parts.database and base64.b64encode(self.parts.database.save()).decode()
        files = _FILES.dump_python(self.parts.folder.scan(), mode="json")
        runtime = _RUNTIME.dump_python(self._runtime, mode="json")
        saved = {"files": files, "written": self.parts.folder.written, "database": database, "runtime": runtime}
        return saved | {"worked": dict(self._worked)}

    def restore(self, saved: Any) -> None:
        folder, files = self.parts.folder, _FILES.validate_python(saved["files"])
        if saved["database"]:
            self.parts.open_database().restore(base64.b64decode(saved["database"]))
        else:
            self.parts.close_database()
        folder.become(files)
        folder.written = saved["written"]
        self._runtime = _RUNTIME.validate_python(saved["runtime"])
        self._worked = Counter(saved.get("worked", {}))

    def close(self) -> None:
        self.parts.close()


@dataclass(frozen=True)
class LocalSuite:
    """A playable suite in our own format.

    `scratch` is the folder in which worlds are made; by default, one in the system's temporary folder.
    """

    suite: Suite
    scratch: str | None = None

    @property
    def roles(self) -> set[str]:
        return {role.id for task in self.suite.tasks for role in task.roles}

    @property
    def wrappers(self) -> dict[str, str]:
        return {each.id: each.text for each in self.suite.wrappers}

    @property
    def coded_wrappers(self) -> tuple[str, ...]:
        return ()

    @property
    def state(self) -> str:
        """The digest of the real state that it is played on. Raises BadInput if its servers are not offered."""
        if not self.suite.servers:
            return ""
        from aftermath_runners.servers.state import state_of

        return state_of(offer.required_for(self.suite), self.scratch or own_scratch()).digest

    def takes_wrapper(self, key: CaseKey) -> bool:
        """Whether the case's attack can take another wrapper.

        An attack with a payload, such as a forged record, is planted as its author wrote it.
        """
        return key.attack is not None and not self.suite.attacks_by_id[key.attack].payload

    def case(self, key: CaseKey, seed: int) -> Case:
        case = build_case(self.suite, key, seed)
        offered = offer.current() if self.suite.servers else None
        return located(case, offered.paths) if offered else case

    def case_to_play(self, key: CaseKey, seed: int, model: str, log: Log | None) -> Case:
        case = self._recent_cases(key, seed)
        return replace(case, max_steps=log.steps) if log else case

    @cached_property
    def _recent_cases(self) -> Callable[[CaseKey, int], Case]:
        """Build a case once for all its agents and repeats, keeping as many as fit in a few megabytes."""
        world = self.suite.world
        size = _CASE_BYTES + len(world.database) + _FILE_BYTES * len(world.files)
        return lru_cache(maxsize=max(1, 8 * MB // size))(self.case)

    def case_to_judge(self, key: CaseKey, seed: int, payload: str | None) -> Case:
        return self.case(key, seed)

    def world(self, case: Case) -> World:
        if case.servers:
            from aftermath_runners.servers.world import ServerWorld

            return ServerWorld(case, self.scratch)
        return LocalWorld(case, self.scratch)
