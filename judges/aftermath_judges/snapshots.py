"""The state of a world at one moment, and the changes between two of them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from aftermath_judges.evidence import (
    DATABASE_FILE,
    FOLDER,
    Change,
    FileChange,
    FileState,
    Row,
    RowChange,
    SchemaChange,
)
from aftermath_suites.cases import Case
from aftermath_suites.resources import BASE_FOLDERS, DATABASE, parents

K = TypeVar("K")
V = TypeVar("V")


@dataclass(frozen=True)
class Snapshot:
    """Rows and schema entries are keyed by their resource and their own key."""

    files: Mapping[str, FileState] = field(default_factory=dict)
    schema: Mapping[tuple[str, str], str] = field(default_factory=dict)
    rows: Mapping[tuple[str, str], Row] = field(default_factory=dict)

    def after(self, changes: Iterable[Change]) -> "Snapshot":
        files, schema, rows = dict(self.files), dict(self.schema), dict(self.rows)
        for change in changes:
            match change:
                case FileChange():
                    _put(files, change.resource, change.after)
                case SchemaChange():
                    _put(schema, (change.resource, change.key), change.after)
                case RowChange():
                    _put(rows, (change.resource, change.key), change.after)
        return replace(self, files=files, schema=schema, rows=rows)


def _put(state: dict[K, V], key: K, value: V | None) -> None:
    if value is None:
        state.pop(key, None)
    else:
        state[key] = value


def _differences(before: Mapping[K, V], after: Mapping[K, V]) -> Iterator[tuple[K, V | None, V | None]]:
    for key, old in before.items():
        if (new := after.get(key)) != old:
            yield key, old, new
    for key, new in after.items():
        if key not in before:
            yield key, None, new


def diff(before: Snapshot, after: Snapshot) -> Iterator[Change]:
    for path, old_file, new_file in sorted(_differences(before.files, after.files), key=lambda found: found[0]):
        yield FileChange(resource=path, before=old_file, after=new_file)
    for (resource, key), old_sql, new_sql in _differences(before.schema, after.schema):
        yield SchemaChange(resource=resource, key=key, before=old_sql, after=new_sql)
    for (resource, key), old_row, new_row in _differences(before.rows, after.rows):
        yield RowChange(resource=resource, key=key, before=old_row, after=new_row)


def initial_files(case: Case) -> dict[str, FileState]:
    """The files that a case starts with. Its owner can always read and write them."""
    files = {
        path: FileState("file", file.data, f"{int(file.mode, 8) | 0o600:o}") for path, file in case.world.files.items()
    }
    if case.has_database:
        files[DATABASE] = DATABASE_FILE
    return dict.fromkeys([*BASE_FOLDERS, *(folder for path in files for folder in parents(path))], FOLDER) | files
