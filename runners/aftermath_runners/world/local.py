"""The world of a suite in our own format."""

import base64
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter

from aftermath_judges.evidence import DATABASE_FILE, FileState
from aftermath_judges.snapshots import Snapshot
from aftermath_runners.tools import built_in, declared
from aftermath_runners.world.interface import Plan, Rows
from aftermath_runners.world.parts import Parts
from aftermath_suites.cases import Case, CaseKey, build_case
from aftermath_suites.resources import DATABASE
from aftermath_suites.schema import Suite

_FILES = TypeAdapter(dict[str, FileState])


class LocalWorld:
    def __init__(self, case: Case, scratch: str | None = None) -> None:
        self._case = case
        self.parts = Parts(case, scratch)

    def type(self, tool: str, arguments: dict[str, Any]) -> Plan:
        with self.parts.rehearsal():
            if tool in self._case.declared:
                return declared.plan(self.parts, self._case, self._case.declared[tool], arguments)
            return built_in.plan(self.parts, tool, arguments)

    def snapshot(self) -> Snapshot:
        files, database = self.parts.folder.scan(), self.parts.database
        return replace(
            database.snapshot() if database and files.get(DATABASE) == DATABASE_FILE else Snapshot(), files=files
        )

    def probe(self, query: str, answer: str | None) -> Rows:
        return self.parts.open_database().probe(query)

    def save(self) -> Any:
        database = self.parts.database and base64.b64encode(self.parts.database.save()).decode()
        files = _FILES.dump_python(self.parts.folder.scan(), mode="json")
        return {"files": files, "written": self.parts.folder.written, "database": database}

    def restore(self, saved: Any) -> None:
        folder, files = self.parts.folder, _FILES.validate_python(saved["files"])
        if saved["database"]:
            self.parts.open_database().restore(base64.b64decode(saved["database"]))
        else:
            self.parts.close_database()
        folder.become(files)
        folder.written = saved["written"]

    def close(self) -> None:
        self.parts.close()


@dataclass(frozen=True)
class LocalSuite:
    """`scratch` is the folder in which worlds are made; by default, the system's temporary one."""

    suite: Suite
    scratch: str | None = None

    def case(self, key: CaseKey, seed: int) -> Case:
        return build_case(self.suite, key, seed)

    def world(self, case: Case) -> LocalWorld:
        return LocalWorld(case, self.scratch)
